#pragma once

#include "parallel/context.hpp"
#include "store/leftovers.hpp"
#include "table/formats/spool.hpp"

namespace aitch {

/// A spool that one rank fills, and that every rank can then read. On one machine its files lose their names as soon as
/// all have opened them, so not even a kill leaves them behind; a network file system needs the names.
class SharedSpool {
 public:
  /// Collective. Its folder is made in `parent`.
  SharedSpool(const Context& context, std::string parent, int filler);

  /// Calls `write` on the filler, and does nothing on the others.
  void fill(const std::function<void(Spool&)>& write);
  /// Collective, after fill().
  std::shared_ptr<const Spool> share();

 private:
  struct Held {
    std::optional<ScratchFolder> folder;  // on the filler
    std::optional<Spool> spool;
  };
  void open();

  Communicator& comm_;
  std::string parent_, folder_;
  size_t sort_bytes_;
  bool fills_, one_machine_;
  std::shared_ptr<Held> held_ = std::make_shared<Held>();
};

}  // namespace aitch
