#pragma once

#include <cstring>

#include "parallel/communicator.hpp"

namespace aitch {

/// Copies of other ranks' entries of a sharded array, its *ghosts*, kept after this rank's own. The exchange is planned
/// once.
class Halo {
 public:
  /// Collective. `wanted` are the numbers of entries on other ranks, in any order and perhaps many times.
  Halo(Communicator& comm, const Partition& owners, std::span<const int64_t> wanted);

  /// This rank's entries and its ghosts, which may be more than were wanted.
  size_t size() const { return mine_.size() + ghost_runs_.total(); }
  /// Where one of this rank's entries, or a wanted one, lies among them.
  size_t place_of(int64_t number) const;
  /// Their numbers, ascending.
  std::span<const int64_t> ghosts() const { return ghosts_; }
  /// What a refresh needs room for: the ghosts, and the entries that are packed for other ranks.
  size_t copies() const { return ghosts_.size() + picked_.size(); }

  /// Collective. Brings the ghosts up to date in `values`, which has `Width` for each of size() entries.
  template <class T, size_t Width = 1>
  void refresh(std::span<T> values) const {
    constexpr size_t bytes = Width * sizeof(T);
    Buffer<std::byte> packed(picked_.size() * bytes);
    for (size_t i = 0; i < picked_.size(); ++i) std::memcpy(&packed[i * bytes], &values[picked_[i] * Width], bytes);
    carry(packed, std::as_writable_bytes(values), bytes);
  }

 private:
  void carry(std::span<const std::byte> packed, std::span<std::byte> values, size_t entry_bytes) const;

  Communicator* comm_;
  Partition owners_;
  Range mine_;
  std::vector<int64_t> ghosts_;   // ascending
  Partition ghost_runs_;          // by their owners
  std::vector<bool> takes_all_;   // for each rank, whether it copies all of this one's entries
  std::vector<uint32_t> picked_;  // the entries that the other ranks copy
  Partition picked_runs_;
  bool relayed_ = false;
};

}  // namespace aitch
