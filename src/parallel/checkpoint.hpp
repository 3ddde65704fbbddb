#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace aitch {

/// Names a stage's checkpoint. Raise the version when the meaning of its state changes: a checkpoint of another version
/// is passed over, and that stage alone is done again.
struct Stage {
  std::string name;
  int64_t version = 1;
};

/// The small state of a stage, the same on every rank.
struct StageState {
  std::map<std::string, std::vector<double>> reals;
  std::map<std::string, std::vector<int64_t>> integers;
  std::map<std::string, std::string> texts;
};

/// The hook through which a stage saves and resumes. This base class keeps nothing. Everything is collective.
///
///     if (auto state = checkpoint.load({"fit"})) resume_from(*state);
///     while (more) { step(); if (checkpoint.due()) checkpoint.save({"fit"}, current_state()); }
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;

  /// Whether to save now, because enough time has passed or a signal came. Costs one small allreduce.
  virtual bool due() { return false; }

  /// Replaces what was saved under `stage`. The ranks' `bulk` parts, joined in rank order, must not depend on the
  /// number of ranks. If a signal has come, throws an Error with Cause::interrupted once all is saved.
  virtual void save(const Stage& /*stage*/, const StageState& /*state*/, std::span<const std::byte> /*bulk*/ = {}) {}

  /// What was last saved under `stage`, if anything. Fills `bulk` with this rank's part, by its size and rank order.
  virtual std::optional<StageState> load(const Stage& /*stage*/, std::span<std::byte> /*bulk*/ = {}) { return {}; }

  /// For work that has nothing new to save: throws as save() does if a signal has come.
  virtual void stop_if_signalled() {}
};

/// Another checkpoint with a prefix to its stages' names, for a stage that one job runs several times.
class PrefixedCheckpoint : public Checkpoint {
 public:
  PrefixedCheckpoint(Checkpoint& outer, std::string prefix) : outer_(outer), prefix_(std::move(prefix)) {}

  bool due() override { return outer_.due(); }
  void save(const Stage& stage, const StageState& state, std::span<const std::byte> bulk = {}) override {
    outer_.save({prefix_ + stage.name, stage.version}, state, bulk);
  }
  std::optional<StageState> load(const Stage& stage, std::span<std::byte> bulk = {}) override {
    return outer_.load({prefix_ + stage.name, stage.version}, bulk);
  }
  void stop_if_signalled() override { outer_.stop_if_signalled(); }

 private:
  Checkpoint& outer_;
  std::string prefix_;
};

}  // namespace aitch
