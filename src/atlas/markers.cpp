#include "atlas/markers.hpp"

#include "atlas/batch_levels.hpp"
#include "atlas/level_sums.hpp"
#include "parallel/records.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr double least_relative_spread = 0.05;  // keeps the effect of a bin that never varies finite
constexpr size_t most_sum_bytes = size_t{160} << 20;

/// The best so far, with their scores.
using Ranking = std::vector<std::pair<double, Marker>>;

void rank_markers(const LevelSums& part, const LevelSums& whole, std::span<const int32_t> bins, bool of_words,
                  Ranking& best) {
  for (size_t column = 0; column < bins.size() && whole.rows() > part.rows(); ++column) {
    const LevelSums::Moments inside = part.moments(column), outside = whole.moments(column, &part);
    // What the batches hide is not brought out: a marker is higher in the counts as they are, too.
    const double excess = inside.level - outside.level - std::max(0.0, inside.of_batches - outside.of_batches);
    if (excess <= 0) continue;
    const double spread = std::sqrt((inside.variance() + outside.variance()) / 2);
    const double effect = excess / std::max(spread, least_relative_spread * inside.level),
                 score = effect * excess / inside.level * (of_words ? std::pow(1 - outside.holding, 3) : 1);
    if (best.size() == markers_per_cluster && score <= best.back().first) continue;
    best.insert(
        std::ranges::upper_bound(best, score, std::greater(), &Ranking::value_type::first),
        {score,
         {bins[column], static_cast<float>(effect), static_cast<float>(inside.holding),
          static_cast<float>(outside.holding), static_cast<float>(inside.share), static_cast<float>(outside.share)}});
    best.resize(std::min(best.size(), markers_per_cluster));
  }
}

/// This rank's sums of some `bins`, which are consecutive if the rows are dense, in each of `count` clusters, and after
/// those in each of the batches. Collective, as it reads the corpus.
std::vector<LevelSums> sum_levels(const Context& context, Corpus& corpus, std::span<const int32_t> clusters,
                                  size_t count, const Batches* batches, std::span<const int32_t> bins) {
  std::vector<int32_t> column_of(corpus.source().bins(), static_cast<int32_t>(bins.size()));
  for (int32_t column = 0; column < bins.size(); ++column) column_of[bins[column]] = column;
  const Metric fisher = fixed_metric("fisher", column_of.size());
  Mapper to_levels(fisher);
  Points levels(column_of.size(), corpus.source().sparse());
  std::vector sums(count + (batches != nullptr ? batches->count() : 0), LevelSums(bins.size(), levels.sparse));
  std::vector<std::pair<size_t, size_t>> waiting;  // where each row is to be added
  // Rows of one cluster are added together, while its sums are in the cache.
  const auto add_waiting = [&] {
    std::ranges::sort(waiting);
    for (const auto& [place, row] : waiting) {
      levels.sparse ? sums[place].add(levels[row], column_of.data())
                    : sums[place].add(levels.values_of(row).subspan(bins[0], bins.size()));
    }
    levels.clear();
    waiting.clear();
  };
  corpus.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const int32_t cluster = clusters[first_row - corpus.my_rows().first + i];
      if (cluster < 0) continue;
      to_levels.append(block[i], levels);
      waiting.emplace_back(cluster, levels.size() - 1);
      if (batches == nullptr) continue;
      if (!levels.sparse) to_levels.append(block[i], levels);  // adding a dense row uses it up
      waiting.emplace_back(count + batches->codes[first_row - corpus.my_rows().first + i], levels.size() - 1);
    }
    if (!levels.sparse || levels.bytes() > 4 * context.batch_bytes()) add_waiting();
  });
  add_waiting();
  return sums;
}

/// Collective. Takes each rank's sums of all the `columns`, and gives it the totals of its share of them.
std::vector<LevelSums> totals_of_share(const Context& context, std::vector<LevelSums> sums, size_t columns) {
  Communicator& comm = context.comm;
  const Partition owners = Partition::even(static_cast<int64_t>(columns), comm.size());
  const size_t step = divide_up(context.batch_bytes() / 4, columns * LevelSums::column_bytes);
  Records<size_t, std::span<const int64_t>> parts(comm);
  for (size_t first = 0; first < sums.size(); first += step) {
    for (const size_t place : numbers_in(batch_at(first, step, sums.size()))) {
      for (int rank = 0; rank < comm.size() && sums[place].rows() > 0; ++rank)
        parts.post(rank, place, sums[place].part(owners.of(rank)));
      sums[place] = LevelSums(owners.of(comm.rank()).size(), true);
    }
    parts.deliver().for_each([&](int, size_t place, std::span<const int64_t> part) { sums[place].add_part(part); });
  }
  return sums;
}

/// Takes the sums of the batches, which come last, and gives each cluster its part of them.
void share_out_batches(const BatchLevels& model, size_t clusters, size_t columns, std::vector<LevelSums>& sums) {
  Points levels = Points::zeros(sums.size(), columns);
  for (size_t place = 0; place < sums.size(); ++place) {
    for (size_t column = 0; column < columns; ++column)
      levels.values_of(place)[column] = static_cast<float>(sums[place].moments(column).level);
  }
  const Points parts = model.parts_of_clusters(levels);
  sums.erase(sums.begin() + static_cast<int64_t>(clusters), sums.end());
  for (size_t cluster = 0; cluster < clusters; ++cluster)
    sums[cluster].of_batches.assign(parts[cluster].values.begin(), parts[cluster].values.end());
}

/// Collective. The best of all the ranks' rankings, for each cluster.
std::vector<std::vector<Marker>> merged(Communicator& comm, std::span<const Ranking> rankings) {
  const Partition owners = Partition::even(std::ssize(rankings), comm.size());
  const Range mine = owners.of(comm.rank());
  Records<int64_t, double, Marker> offers(comm);
  for (int64_t cluster = 0; cluster < std::ssize(rankings); ++cluster) {
    for (const auto& [score, marker] : rankings[cluster]) offers.post(owners.owner(cluster), cluster, score, marker);
  }
  std::vector<Ranking> offered(mine.size());
  offers.deliver().for_each([&](int, int64_t cluster, double score, const Marker& marker) {
    offered[cluster - mine.first].emplace_back(score, marker);
  });
  std::vector<Marker> best;  // padded with markers of no bin
  for (Ranking& ranking : offered) {
    std::ranges::sort(ranking, {}, [](const auto& one) { return std::pair(-one.first, one.second.bin); });
    ranking.resize(markers_per_cluster);
    std::ranges::transform(ranking, std::back_inserter(best), &Ranking::value_type::second);
  }
  best = comm.concatenate(best, owners.times(markers_per_cluster));
  std::vector<std::vector<Marker>> markers(rankings.size());
  for (size_t i = 0; i < best.size(); ++i) {
    if (best[i].bin >= 0) markers[i / markers_per_cluster].push_back(best[i]);
  }
  return markers;
}

}  // namespace

std::vector<LevelMarkers> find_markers(const Context& context, Corpus& corpus, const RowTree& tree,
                                       const Batches* batches, bool of_words) {
  const auto phase = context.monitor.phase("markers");
  const std::vector<int64_t>& users = corpus.survey().statistics.rows_using_bin;
  const bool sparse = corpus.source().sparse();
  std::vector<int32_t> used;
  for (int32_t bin = 0; bin < std::ssize(users); ++bin) {
    if (users[bin] > 0 || !sparse) used.push_back(bin);
  }
  std::vector<std::vector<Ranking>> against_all, against_siblings;
  const size_t leaves = tree.parents.back().size();
  std::optional<BatchLevels> model;
  if (batches != nullptr) model.emplace(context.comm, tree, *batches);
  size_t held = batches != nullptr ? 2 + leaves + 2 * batches->count() : 2;
  for (const std::vector<int32_t>& level : tree.parents) {
    against_siblings.push_back(against_all.emplace_back(level.size()));
    held += level.size();
  }

  // If the sums of all bins do not fit at once, the rows are read again for each band of them.
  const size_t together = divide_up(std::min(context.memory_bytes / 4, most_sum_bytes), held * LevelSums::column_bytes);
  for (size_t first = 0; first < used.size(); first += together) {
    const std::span<const int32_t> band = std::span(used).subspan(first, std::min(together, used.size() - first));
    std::vector<LevelSums> sums =
        totals_of_share(context, sum_levels(context, corpus, tree.clusters.back(), leaves, batches, band), band.size());
    const Range mine = context.comm.share(std::ssize(band));
    const std::span<const int32_t> bins = band.subspan(mine.first, mine.size());
    if (bins.empty()) continue;
    if (model) share_out_batches(*model, leaves, bins.size(), sums);
    LevelSums all(bins.size(), true);
    for (const LevelSums& one : sums) all.add(one);
    for (size_t level = tree.depth(); level-- > 0;) {
      const std::vector<int32_t>& parents = tree.parents[level];
      std::vector above(level == 0 ? 1 : tree.parents[level - 1].size(), LevelSums(bins.size(), true));
      for (size_t cluster = 0; cluster < sums.size(); ++cluster) above[parents[cluster]].add(sums[cluster]);
      for (size_t cluster = 0; cluster < sums.size(); ++cluster) {
        rank_markers(sums[cluster], all, bins, of_words, against_all[level][cluster]);
        rank_markers(sums[cluster], above[parents[cluster]], bins, of_words, against_siblings[level][cluster]);
      }
      sums = std::move(above);
    }
  }
  std::vector<LevelMarkers> levels;
  for (size_t level = 0; level < tree.depth(); ++level)
    levels.push_back({merged(context.comm, against_all[level]), merged(context.comm, against_siblings[level])});
  return levels;
}

}  // namespace aitch
