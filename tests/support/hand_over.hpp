#pragma once

#include "parallel/context.hpp"

namespace aitch::testing_support {

/// Stops one rank's run after `last_step` steps, and hands each rank of a later run its part.
class HandOver : public Checkpoint {
 public:
  HandOver(Communicator& resuming, size_t last_step) : resuming_(resuming), last_step_(last_step) {}

  bool due() override { return ++steps_ == last_step_; }
  void save(const Stage&, const StageState& state, std::span<const std::byte> bulk) override {
    state_ = state;
    bulk_.assign(bulk.begin(), bulk.end());
    throw Error(Cause::interrupted, "stopped");
  }
  std::optional<StageState> load(const Stage&, std::span<std::byte> bulk) override {
    if (!state_) return {};
    std::copy_n(bulk_.begin() + resuming_.partition(bulk.size()).of(resuming_.rank()).first, bulk.size(), bulk.begin());
    return state_;
  }
  size_t steps() const { return steps_; }

 private:
  Communicator& resuming_;
  size_t last_step_;
  size_t steps_ = 0;
  std::optional<StageState> state_;
  std::vector<std::byte> bulk_;
};

}  // namespace aitch::testing_support
