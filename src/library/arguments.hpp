#pragma once

#include "aitch/session.hpp"
#include "parallel/communicator.hpp"

namespace aitch {

/// What a call was given, field by field: for the ranks to compare, and for the store to know which files it reads.
class Arguments {
 public:
  template <class... Values>
  explicit Arguments(const std::string& call, const Values&... values) : fields_{{"the call", call}} {
    (add("the arguments", values), ...);
  }

  const std::vector<std::string>& files() const { return files_; }

  /// Collective. Throws InputError unless all ranks were given the same.
  void require_agreement(Communicator& comm) const;

 private:
  template <class T>
  void add(const std::string& name, const T& value);
  template <class... Values>
  void add_fields(std::string_view names, const Values&... values);
  void add_file(const std::string& path);

  std::vector<std::pair<std::string, std::string>> fields_;
  std::vector<std::string> files_;
};

}  // namespace aitch
