#include "stages/shard.hpp"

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
  constexpr size_t batch_keys = size_t{1} << 20;
  const Range mine = owners.of(comm.rank());
  std::vector<int64_t> found(keys.size(), -1);
  const size_t most_keys = comm.max(static_cast<int64_t>(keys.size()));
  for (size_t first = 0; first < most_keys; first += batch_keys) {
    const Range batch = batch_at(first, batch_keys, keys.size());
    std::vector<Message> questions(comm.size()), answers(comm.size());
    std::vector<int> asked(batch.size(), -1);
    for (int64_t i = batch.first; i < batch.end; ++i) {
      if (mine.contains(keys[i])) {
        found[i] = values[keys[i] - mine.first];
      } else if (keys[i] >= 0) {
        asked[i - batch.first] = owners.owner(keys[i]);
        questions[asked[i - batch.first]].put(keys[i]);
      }
    }
    questions = comm.exchange(std::move(questions));
    for (int rank = 0; rank < comm.size(); ++rank) {
      while (questions[rank].has_more()) answers[rank].put(values[questions[rank].take<int64_t>() - mine.first]);
    }
    answers = comm.exchange(std::move(answers));
    for (int64_t i = batch.first; i < batch.end; ++i) {
      if (asked[i - batch.first] >= 0) found[i] = answers[asked[i - batch.first]].take<int64_t>();
    }
  }
  return found;
}

std::vector<int64_t> to_row_numbers(Communicator& comm, const Shard& shard, std::span<const int64_t> positions) {
  const bool shifted = !shard.row_numbers.empty() && shard.row_numbers.back() != shard.mine.end - 1;
  if (!comm.any(shifted)) return {positions.begin(), positions.end()};
  return look_up(comm, shard.positions, shard.row_numbers, positions);
}

}  // namespace aitch
