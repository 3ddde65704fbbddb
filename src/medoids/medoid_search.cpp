#include "medoids/medoid_search.hpp"

#include <numbers>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "medoids/candidates.hpp"
#include "medoids/joint_swaps.hpp"
#include "medoids/pooled_search.hpp"

namespace aitch {
namespace {

constexpr int64_t full_search_rows = 3200;  // up to here, trying every row as a medoid is affordable
constexpr size_t batch_candidates = 256;    // of a sweep over all rows
constexpr size_t finalists = 32;            // of a batch, whose keys to all members are held
constexpr size_t fewest_useful_swaps = 4;   // from a group of finalists; with fewer, the later groups are dropped
constexpr int64_t most_sweeps = 50, most_alternations = 100;  // backstops: both searches end by themselves
constexpr int64_t usual_epoch_rounds = 3, most_rounds = 15;
constexpr double least_epoch_gain = 0.001;
constexpr size_t alternate_candidates = 32;

double diameter_of(Communicator& comm, const Shard& shard) {
  if (shard.distance != Distance::aitchison) return shard.distance == Distance::hellinger ? 4 : std::numbers::pi;
  float squares = 1e-30F;
  for (size_t row = 0; row < shard.points.size(); ++row) {
    squares = std::max(squares, kernels::dot(shard.points[row].values, shard.points[row].values));
  }
  return 2 * std::sqrt(comm.max_real(squares));
}

/// The sizes of the samples, of which the last is everyone.
std::vector<size_t> sample_sizes(size_t rows, size_t clusters) {
  constexpr size_t fewest = 4000, per_cluster = 30;  // enough that most swaps are made on the first, cheap sample
  constexpr size_t growth = 12;                      // so all the earlier samples cost little beside the last
  std::vector<size_t> sizes;
  for (size_t size = std::max(fewest, per_cluster * clusters); 2 * size < rows; size *= growth) sizes.push_back(size);
  sizes.push_back(rows);
  return sizes;
}

}  // namespace

MedoidSearch::MedoidSearch(const Context& context, const Shard& shard)
    : context_(context), shard_(shard), scale_(shard.distance, shard.points, diameter_of(context.comm, shard)) {
  digests_.reserve(shard.points.size());
  for (size_t row = 0; row < shard.points.size(); ++row) digests_.push_back(digest(shard.points[row]).low);
}

SearchState MedoidSearch::start(size_t clusters, uint64_t key) const {
  return {distinct_rows(context_.comm, shard_, digests_, clusters, key)};
}

size_t MedoidSearch::quick_sample_size(size_t rows, size_t clusters) { return sample_sizes(rows, clusters)[0]; }

AssignedSample MedoidSearch::assign(std::vector<uint32_t> rows, Points medoids, bool precise) {
  scale_.set_precise(precise);
  return {scale_, std::move(rows), std::move(medoids)};
}

AssignedSample MedoidSearch::assign_sample(const SearchState& state, size_t members, uint64_t key) {
  return assign(sampled_rows(shard_, members, key), replicate_candidates(context_.comm, shard_, state.medoids),
                state.precise != 0);
}

double MedoidSearch::mean_distance(const AssignedSample& sample) const {
  std::array<int64_t, 2> sums{sample.total_cost(), std::ssize(sample.rows())};
  context_.comm.sum_in_place(sums);
  return scale_.distance_of(static_cast<double>(sums[0]) / static_cast<double>(sums[1]));
}

int64_t MedoidSearch::try_candidates(AssignedSample& sample, SearchState& state,
                                     std::span<const int64_t> positions) const {
  Communicator& comm = context_.comm;
  const Points candidates = replicate_candidates(comm, shard_, positions);
  const size_t count = positions.size(), clusters = state.medoids.size();
  std::vector<int64_t> changes = sample.price_swaps(candidates);
  comm.sum_in_place(changes);
  std::vector<int64_t> best(changes.begin(), changes.begin() + count);
  for (size_t slot = 1; slot < clusters; ++slot) {
    for (size_t i = 0; i < count; ++i) best[i] = std::min(best[i], changes[slot * count + i]);
  }
  std::vector<uint32_t> promising;
  for (uint32_t i = 0; i < count; ++i) {
    if (best[i] < 0) promising.push_back(i);
  }
  std::ranges::stable_sort(promising, {}, [&](uint32_t i) { return best[i]; });

  // Every swap changes the prices, so the finalists are priced again one by one. Those that wait are dropped once a
  // group of finalists gains little. Most make no swap, so where ranks are many, one allreduce prices the next few.
  const size_t lookahead = divide_up(comm.size(), 4);
  int64_t gained = 0;
  for (size_t first = 0; first < promising.size(); first += finalists) {
    const std::span<const uint32_t> group(&promising[first], std::min(finalists, promising.size() - first));
    const Rows<int32_t> keys = sample.keys_to(candidates.take(group));
    size_t swaps = 0;
    for (size_t next = 0; next < group.size();) {
      changes.clear();
      const Range ahead = batch_at(next, lookahead, group.size());
      for (int64_t i = ahead.first; i < ahead.end; ++i)
        std::ranges::copy(sample.price_swaps(keys[i].values), std::back_inserter(changes));
      comm.sum_in_place(changes);
      for (auto own = changes.begin(); own != changes.end(); own += clusters) {
        const size_t i = next++, slot = std::min_element(own, own + clusters) - own;
        if (own[slot] >= 0 || std::ranges::count(state.medoids, positions[group[i]]) > 0) continue;
        sample.swap(slot, candidates[group[i]], keys[i].values);
        state.medoids[slot] = positions[group[i]];
        gained -= own[slot];
        ++swaps;
        break;
      }
    }
    if (swaps < fewest_useful_swaps) break;
  }
  return gained;
}

bool MedoidSearch::sweep_all_rows(AssignedSample& sample, SearchState& state, uint64_t key) const {
  const std::vector<int64_t> order = sample_without_replacement(shard_.total(), shard_.total(), mix(key, state.round));
  int64_t gained = 0;
  for (size_t first = 0; first < order.size(); first += batch_candidates) {
    gained += try_candidates(sample, state, {&order[first], std::min(batch_candidates, order.size() - first)});
  }
  return gained > 0 && state.round < most_sweeps;
}

bool MedoidSearch::try_promising_rows(AssignedSample& sample, SearchState& state, uint64_t key,
                                      int64_t epoch_rounds) const {
  Communicator& comm = context_.comm;
  const size_t clusters = state.medoids.size();
  constexpr size_t usual_central = 200, fewest_outlying = 28;  // with few clusters, a round then fills about one batch
  const size_t per_cluster = std::max<size_t>(2, usual_central / clusters);
  const size_t outlying = fewest_outlying + clusters * per_cluster / 8;
  std::vector<int64_t> positions =
      outlying_rows(comm, shard_, sample, outlying, mix(mix(key, state.level), state.round));
  const std::vector<int64_t> central = central_rows(comm, shard_, sample, per_cluster, state.tried);
  std::ranges::copy_if(central, std::back_inserter(positions), [](int64_t position) { return position >= 0; });
  state.tried.insert(state.tried.end(), positions.begin(), positions.end());
  std::ranges::sort(state.tried);

  int64_t gained = 0;
  if (state.level > 0) {  // past the first sample, few swaps spoil one another
    gained = swap_jointly(comm, shard_, sample, state.medoids, positions);
  } else {
    const size_t step = batch_size_for(positions.size());
    for (size_t first = 0; first < positions.size(); first += step) {
      gained += try_candidates(sample, state, {&positions[first], std::min(step, positions.size() - first)});
    }
  }

  // Clusters shift, so rows that were tried a few rounds ago deserve another try. The search ends when such an epoch
  // gains next to nothing.
  state.gained += gained;
  if ((state.round + 1) % epoch_rounds != 0) return true;
  state.tried.clear();
  const double gain =
      static_cast<double>(std::exchange(state.gained, 0)) / static_cast<double>(comm.sum(sample.total_cost()) + 1);
  return gain > least_epoch_gain && state.round + 1 < most_rounds;
}

void MedoidSearch::swap(SearchState& state, uint64_t key, bool quick, const AfterRound& after_round) {
  const bool full = !quick && shard_.total() <= full_search_rows;
  std::vector<size_t> sizes = sample_sizes(shard_.total(), state.medoids.size());
  if (quick) sizes.resize(1);
  if (full) sizes = {sizes.back(), sizes.back()};
  const size_t clusters = state.medoids.size();
  const bool pooled = !quick && !full && suits_pooled_search(clusters, shard_.points.bins);
  if (pooled && sizes.size() == 1) sizes.push_back(sizes[0]);
  if (pooled && state.level == 0 && state.precise == 0) {
    scale_.set_precise(false);
    const std::vector<int64_t> starting_rows = start(pooled_starting_rows(clusters), key).medoids;
    state = {pooled_search(context_.comm, shard_, scale_, starting_rows, clusters, key)};
    state.precise = scale_.too_rough_for(mean_distance(assign_sample(state, sizes[0], key))) ? 1 : 0;
    state.level = 1 - state.precise;  // rows too alike for keys start again, with exact distances
    after_round();
  }
  while (state.level < sizes.size()) {
    AssignedSample sample = assign_sample(state, sizes[state.level], key);
    const bool last_level = state.level + 1 == sizes.size();
    // A pooled search that saw every row leaves little to find but outlying groups.
    const int64_t epoch_rounds =
        pooled && state.precise == 0 && shard_.total() <= pooled_members ? 1 : usual_epoch_rounds;
    for (bool more = true; more;) {
      more = full && last_level ? sweep_all_rows(sample, state, key)
                                : try_promising_rows(sample, state, key, epoch_rounds);
      ++state.round;
      if (!more) {
        const bool again = state.precise == 0 && scale_.too_rough_for(mean_distance(sample));
        state = {std::move(state.medoids), {}, state.level + (again ? 0 : 1), 0, again ? 1 : state.precise};
      }
      after_round();
    }
  }
}

void MedoidSearch::alternate(SearchState& state, const AfterRound& after_round) {
  Communicator& comm = context_.comm;
  const size_t clusters = state.medoids.size(), width = alternate_candidates + 1;
  while (state.level == 0) {
    const AssignedSample sample = assign_sample(state, shard_.total(), 0);
    const std::vector<int64_t> central = central_rows(comm, shard_, sample, alternate_candidates, {});
    std::vector<std::vector<uint32_t>> members(clusters);
    for (size_t member = 0; member < sample.rows().size(); ++member)
      members[sample.nearest(member).slot].push_back(sample.rows()[member]);

    // The present medoid comes first among its cluster's candidates, so it wins ties, and fills in for missing ones.
    std::vector<int64_t> positions;
    for (size_t slot = 0; slot < clusters; ++slot) {
      for (size_t i = 0; i < width; ++i) {
        const int64_t other = i == 0 ? -1 : central[(i - 1) * clusters + slot];
        positions.push_back(other < 0 ? state.medoids[slot] : other);
      }
    }
    std::vector<int64_t> totals(positions.size());
    std::vector<int32_t> costs;
    constexpr size_t clusters_at_once = 16;
    for (size_t first = 0; first < clusters; first += clusters_at_once) {
      const Range some = batch_at(first, clusters_at_once, clusters);
      const Points candidates =
          replicate_rows(comm, shard_, std::span(positions).subspan(first * width, some.size() * width));
      for (size_t slot = first; slot < some.end; ++slot) {
        const Points own = candidates.slice(batch_at((slot - first) * width, width, candidates.size()));
        scale_.for_each_row(members[slot], own, [&](size_t, std::span<const int32_t> keys) {
          costs.assign(keys.begin(), keys.end());
          scale_.keys_to_costs(costs);
          for (size_t i = 0; i < width; ++i) totals[slot * width + i] += costs[i];
        });
      }
    }
    comm.sum_in_place(totals);

    const std::vector<int64_t> before = state.medoids;
    for (size_t slot = 0; slot < clusters; ++slot) {
      const int64_t winner =
          positions[std::min_element(&totals[slot * width], &totals[slot * width] + width) - totals.data()];
      if (std::ranges::find(before, winner) == before.end()) state.medoids[slot] = winner;
    }
    if (state.medoids == before || ++state.round == most_alternations) state.level = 1;
    after_round();
  }
}

}  // namespace aitch
