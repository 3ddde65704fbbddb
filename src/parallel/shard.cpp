#include "parallel/shard.hpp"

#include <numeric>

namespace aitch {

Shard make_shard(Communicator& comm, Distance distance, Points points) {
  Shard shard{distance, std::move(points)};
  shard.positions = comm.partition(shard.points.size());
  shard.mine = shard.positions.of(comm.rank());
  shard.row_numbers.resize(shard.mine.size());
  std::iota(shard.row_numbers.begin(), shard.row_numbers.end(), shard.mine.first);
  return shard;
}

std::vector<int64_t> look_up(Communicator& comm, const Partition& owners, std::span<const int64_t> values,
                             std::span<const int64_t> keys) {
  std::vector<int64_t> found(keys.size(), -1);
  fetch(comm, owners, values, keys, std::span(found));
  return found;
}

std::vector<int64_t> to_row_numbers(Communicator& comm, const Shard& shard, std::vector<int64_t> positions) {
  const bool shifted = !shard.row_numbers.empty() && shard.row_numbers.back() != shard.mine.end - 1;
  if (!comm.any(shifted)) return positions;
  return look_up(comm, shard.positions, shard.row_numbers, positions);
}

}  // namespace aitch
