#pragma once

#include "parallel/checkpoint.hpp"
#include "parallel/monitor.hpp"
#include "store/identity.hpp"

namespace aitch {

/// Checkpoints on disk: one HDF5 file a stage, STAGE.aitch-checkpoint, replaced whole. One that is damaged is passed
/// over with a warning, since doing its stage again gives the same bits. Everything is collective.
class CheckpointStore : public Checkpoint {
 public:
  /// Keeps nothing until attach(). due() holds every `interval_seconds`.
  CheckpointStore(Communicator& comm, Monitor& monitor, double interval_seconds);

  /// Starts to keep checkpoints in `folder`, which is made if need be. Those there from other data or options are
  /// refused, or with `force` removed.
  void attach(const std::string& folder, const Identity& identity, bool force);
  /// Removes them, once the results that they led to are safe; and their folder, if aitch made it and it is empty.
  void discard();

  bool due() override;
  void save(const Stage& stage, const StageState& state, std::span<const std::byte> bulk = {}) override;
  /// With no `bulk` on any rank, gives the state alone.
  std::optional<StageState> load(const Stage& stage, std::span<std::byte> bulk = {}) override;
  void stop_if_signalled() override;

 private:
  bool attached() const { return !folder_.empty(); }
  std::string path_of(std::string stage) const;
  void make_folder();
  void vet(const std::string& path, bool force);
  bool signalled_here();
  StageState read_verified(const std::string& path, std::span<std::byte> bulk);

  Communicator& comm_;
  Monitor& monitor_;
  double interval_seconds_;
  double last_saved_;
  std::string folder_;
  Identity identity_;
  bool made_folder_ = false;  // known to the root
  bool signalled_ = false;
};

}  // namespace aitch
