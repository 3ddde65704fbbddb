#include "classify/training_set.hpp"

#include "kernels/random.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

void append(TrainingSet& set, PointView point, int32_t label, bool validating) {
  set.points.append(point);
  set.labels.push_back(label);
  set.validating.push_back(validating ? 1 : 0);
}

}  // namespace

bool is_validation_row(uint64_t seed, int64_t row_number) {
  return row_lottery(random_key(seed, "classify.validation"), row_number) < 0.2;
}

TrainingSet make_training_set(Communicator& comm, const Shard& shard, std::span<const int32_t> labels, size_t classes,
                              uint64_t seed) {
  const Partition before = comm.partition(std::ranges::count_if(labels, [](int32_t label) { return label >= 0; }));
  TrainingSet set{classes, Points(shard.points.bins, shard.points.sparse)};
  set.points.reserve(shard.points.values.size());

  // A block goes to the rank that holds its first row, so each rank sends away less than one block.
  Records<PointView, int32_t, bool> outgoing(comm);
  int64_t number = before.of(comm.rank()).first;
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0) continue;
    const int owner = before.owner(number - number % static_cast<int64_t>(TrainingSet::block_rows));
    const bool validating = is_validation_row(seed, shard.row_numbers[row]);
    ++number;
    if (owner == comm.rank()) {
      append(set, shard.points[row], labels[row], validating);
    } else {
      outgoing.post(owner, shard.points[row], labels[row], validating);
    }
  }
  outgoing.deliver().for_each(
      [&](int, PointView point, int32_t label, bool validating) { append(set, point, label, validating); });
  set.mine = comm.partition(set.labels.size()).of(comm.rank());
  set.total = before.total();
  return set;
}

TrainingSet sample_training_set(Communicator& comm, const TrainingSet& set, size_t count, uint64_t seed) {
  const std::vector<int64_t> wanted = sample_without_replacement(set.total, count, random_key(seed, "classify.sample"));
  TrainingSet sample{set.classes, replicate_rows(comm, set.points, set.mine, wanted)};
  std::vector<int64_t> tags(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const int64_t row = wanted[i] - set.mine.first;
    if (set.mine.contains(wanted[i])) tags[i] = 2 * set.labels[row] + set.validating[row];
  }
  comm.sum_in_place(tags);
  for (const int64_t tag : tags) {
    sample.labels.push_back(static_cast<int32_t>(tag / 2));
    sample.validating.push_back(static_cast<uint8_t>(tag % 2));
  }
  sample.total = static_cast<int64_t>(wanted.size());
  sample.mine = {0, sample.total};
  return sample;
}

}  // namespace aitch
