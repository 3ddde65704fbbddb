#pragma once

#include "parallel/checkpoint.hpp"
#include "parallel/communicator.hpp"
#include "parallel/monitor.hpp"

namespace aitch {

/// What every stage is given. Of these, only the seed may affect a result.
struct Context {
  Communicator& comm;
  Monitor& monitor;
  Checkpoint& checkpoint;
  uint64_t seed = 0;
  size_t memory_bytes = size_t{1} << 32;  // the budget of one rank

  /// The size of one batch of rows in flight; a stage holds a few at a time.
  size_t batch_bytes() const { return std::clamp<size_t>(memory_bytes / 64, size_t{1} << 16, size_t{16} << 20); }
};

/// A context that prints and saves nothing: for one stage run inside another, and for tests.
class QuietContext {
 public:
  explicit QuietContext(Communicator& comm, uint64_t seed = 0, size_t memory_bytes = size_t{1} << 32)
      : monitor_(comm), context_{comm, monitor_, checkpoint_, seed, memory_bytes} {}
  explicit QuietContext(const Context& outer) : QuietContext(outer.comm, outer.seed, outer.memory_bytes) {}
  QuietContext(const QuietContext&) = delete;
  QuietContext& operator=(const QuietContext&) = delete;

  operator const Context&() const { return context_; }

 private:
  Monitor monitor_;
  Checkpoint checkpoint_;
  Context context_;
};

}  // namespace aitch
