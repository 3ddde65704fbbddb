#pragma once

#include "io/identity.hpp"
#include "runtime/checkpoint.hpp"

namespace aitch {

class CheckpointStore : public Checkpoint {
 public:
  /// Collective. Starts to keep checkpoints in `folder`.
  void attach(const std::string& /*folder*/, const Identity& /*identity*/, bool /*force*/) {}
  /// Collective. Removes them, once the results that they led to are safe.
  void discard() {}
};

}  // namespace aitch
