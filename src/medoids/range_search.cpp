#include "medoids/range_search.hpp"

#include "kernels/random.hpp"
#include "medoids/candidates.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {

RangeSearch::RangeSearch(const Context& context, const Shard& shard, MedoidSearch& search, size_t most_clusters,
                         uint64_t key)
    : comm_(context.comm), shard_(shard), search_(search), key_(key) {
  constexpr size_t judges = 20000;
  constexpr size_t batches_for_copy = 4;  // what a stage may hold
  judges_ = sampled_rows(shard, judges, random_key(context.seed, "cluster.quality"));

  // With the rows that the searches start from, the sample has enough distinct ones.
  std::vector<uint32_t> rows = sampled_rows(shard, MedoidSearch::quick_sample_size(shard.total(), most_clusters), key);
  for (const int64_t position : search.start(most_clusters, key).medoids) {
    if (shard.mine.contains(position)) rows.push_back(static_cast<uint32_t>(position - shard.mine.first));
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  Points points = shard.points.take(rows);
  std::vector<int64_t> positions(rows.begin(), rows.end());
  for (int64_t& position : positions) position += shard.mine.first;

  const int64_t bytes = comm_.sum(static_cast<int64_t>(points.bytes()));
  is_copied_ = comm_.size() > 1 && !comm_.any(bytes > batches_for_copy * context.batch_bytes());
  if (is_copied_) {
    points = comm_.concatenate_rows(points);
    positions = comm_.concatenate(positions);
  }
  const Context& team = team_.emplace(is_copied_ ? alone_ : comm_, context.seed, context.memory_bytes);
  sample_ = make_shard(team.comm, shard.distance, std::move(points));
  sample_.row_numbers = std::move(positions);
  sample_search_.emplace(team, sample_);
}

std::vector<ClusterTrial> RangeSearch::try_counts(std::span<const size_t> counts) {
  std::vector<int64_t> found;  // for each K: whether it needed precise distances, and then its medoids
  for (size_t i = 0; i < counts.size(); ++i) {
    const size_t first = found.size();
    found.resize(first + 1 + counts[i]);
    if (is_copied_ && i % comm_.size() != comm_.rank()) continue;
    SearchState state = sample_search_->start(counts[i], key_);
    sample_search_->swap(state, key_, true, [] {});
    if (is_copied_ || comm_.is_root()) found[first] = state.precise;
    for (size_t slot = 0; slot < counts[i]; ++slot) {
      const int64_t medoid = state.medoids[slot];
      if (sample_.mine.contains(medoid)) found[first + 1 + slot] = sample_.row_numbers[medoid - sample_.mine.first];
    }
  }
  comm_.sum_in_place(found);

  enum Sum : size_t { members, costs, others, silhouettes, sums_per_count };
  ExactSums sums(counts.size() * sums_per_count);
  auto next = found.begin();
  for (size_t i = 0; i < counts.size(); next += 1 + counts[i++]) {
    std::vector<int64_t> medoids(next + 1, next + 1 + counts[i]);
    std::ranges::sort(medoids);
    Points points;
    if (is_copied_) {
      std::vector<size_t> places;
      places.reserve(medoids.size());
      for (const int64_t medoid : medoids)
        places.push_back(std::ranges::lower_bound(sample_.row_numbers, medoid) - sample_.row_numbers.begin());
      points = sample_.points.take(places);
    } else {
      points = replicate_candidates(comm_, shard_, medoids);
    }
    const AssignedSample sample = search_.assign(judges_, std::move(points), *next != 0);
    for (size_t member = 0; member < judges_.size(); ++member) {
      const double near = sample.nearest(member).cost, far = sample.second(member).cost;
      const double other = std::ranges::binary_search(medoids, shard_.mine.first + judges_[member]) ? 0 : 1;
      sums.add(std::array{1.0, near, other, far > 0 && medoids.size() > 1 ? other * (1 - near / far) : 0},
               i * sums_per_count);
    }
  }
  const std::vector<double> totals = sums.totals(comm_);
  std::vector<ClusterTrial> trials;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double* own = &totals[i * sums_per_count];
    trials.push_back({counts[i], search_.scale().distance_of(own[costs] / own[members]),
                      own[silhouettes] / std::max(own[others], 1.0)});
  }
  return trials;
}

}  // namespace aitch
