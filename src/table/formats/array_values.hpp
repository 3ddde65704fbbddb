#pragma once

#include <memory>
#include <string>

namespace aitch {

/// The items of an .npy file, one after another. Everything throws InputError.
class ArrayValues {
 public:
  explicit ArrayValues(const std::string& path);

  int64_t size() const;
  double next();
  std::string next_text();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace aitch
