#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

namespace aitch {
class Message;
}  // namespace aitch

#pragma GCC visibility push(default)

namespace aitch {

/// How ranks reach each other: the few primitives from which aitch builds all else. Threads and MPI each have one, and
/// a caller may give a Session its own. They are collective, and are called only when there are several ranks. The
/// sizes of all but transfer() fit an int.
class Transport {
 public:
  enum class Reduction { wrapping_sum, minimum };

  Transport(int rank, int size) : rank(rank), size(size) {}
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  const int rank;
  const int size;

  virtual void all_reduce(std::span<int64_t> values, Reduction reduction) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// Rank r has filled `all` from `cuts[r]` up to `cuts[r + 1]`, and gets the rest.
  virtual void all_gather(std::span<std::byte> all, std::span<const int64_t> cuts) = 0;
  /// One number from each rank to each rank.
  virtual void all_to_all(std::span<const int64_t> sent, std::span<int64_t> received) = 0;
  /// `outgoing[r]` fills rank r's `incoming[rank]`, which has its size. A rank's own entries are empty.
  virtual void transfer(std::span<const std::span<const std::byte>> outgoing,
                        std::span<const std::span<std::byte>> incoming, size_t round_bytes) = 0;
  /// How many ranks share this rank's memory.
  virtual int ranks_on_node() = 0;

  /// Only for ranks that are all in one process: swaps `messages[r]` with rank r, without copying.
  virtual void swap_messages(std::vector<Message>& /*messages*/) {}

  // Not collective.

  virtual int ranks_in_process() const { return 1; }

  /// After an error: whether all other ranks ask this too, within a few seconds. If not, they would wait for ever.
  virtual bool all_have_failed() const { return true; }
  /// Readies an HDF5 file-access list for a file that all ranks write. Returns whether opening and closing that file
  /// are then collective.
  virtual bool share_hdf5_access(int64_t /*property_list*/) const { return false; }
  /// A clock, which a simulated cluster keeps for itself.
  virtual double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
};

}  // namespace aitch

#pragma GCC visibility pop
