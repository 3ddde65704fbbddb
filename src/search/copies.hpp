#pragma once

#include <map>

#include "core/neighbor.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// An atlas or an index is made of the distinct rows, so that a row counts once however often it is repeated. This is
/// the way back from those to all the filled rows. Everything is collective.
class Copies {
 public:
  /// Leaves only the first copy of each row in `shard`, with new positions. Lists may later be `longest_list` long.
  /// Given `keys` for the rows, the shard takes their order, and its row numbers no longer ascend.
  Copies(const Context& context, Shard& shard, size_t longest_list, std::optional<std::span<const uint64_t>> keys = {});

  /// For each of this rank's filled rows, its position among the distinct ones.
  const std::vector<int64_t>& distinct_positions() const { return distinct_positions_; }

  /// The row numbers of the first copies of one of this rank's distinct rows. Not collective.
  std::vector<int64_t> rows_of(const Communicator& comm, size_t distinct_row) const;

  /// Turns the lists of this rank's distinct rows into the `k` nearest row numbers of each of its filled rows: first
  /// its own copies, and then those of each neighbour.
  NeighborLists expand(const Context& context, const NeighborLists& lists, size_t k) const;

 private:
  using RowsByPosition = std::map<int64_t, std::vector<int64_t>>;
  RowsByPosition fetch_later_copies(Communicator& comm, std::span<const Neighbor> neighbors) const;

  Partition distinct_;
  std::vector<int64_t> row_numbers_, distinct_positions_;  // of this rank's filled rows
  std::vector<int64_t> first_rows_;                        // of its distinct ones
  RowsByPosition later_copies_;                            // of those that have any
};

}  // namespace aitch
