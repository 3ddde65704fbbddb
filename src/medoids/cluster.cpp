#include "medoids/cluster.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/settings.hpp"
#include "kernels/random.hpp"
#include "medoids/medoid_search.hpp"
#include "medoids/range_search.hpp"

namespace aitch {
namespace {

constexpr double low_silhouette = 0.25;

/// Every K of a short range; of a long one, every K up to 64 past the first and then steps of a twentieth.
std::vector<size_t> counts_to_try(size_t fewest, size_t most) {
  std::vector<size_t> counts;
  for (size_t count = fewest; count < most; count += count < fewest + 64 ? 1 : count / 20) counts.push_back(count);
  counts.push_back(most);
  return counts;
}

/// A clustering in progress: first a quick search for each K of a range, then the restarts at the best K.
class ClusterRun {
 public:
  ClusterRun(const Context& context, const Shard& shard, const ClusterSettings& settings)
      : context_(context), shard_(shard), settings_(settings), search_(context, shard) {
    if (auto saved = context.checkpoint.load({"cluster"})) {
      saved_ = std::move(*saved);
      const std::vector<int64_t>& place = saved_.integers["place"];
      state_ = {saved_.integers["medoids"], saved_.integers["tried"], place[0], place[1], place[2], place[3]};
    }
  }

  size_t distinct_rows_up_to(size_t count) const { return search_.start(count, 0).medoids.size(); }

  std::vector<ClusterTrial> trace_curve(std::span<const size_t> counts) {
    const auto phase = context_.monitor.phase("range");
    std::vector<double>&losses = saved_.reals["curve losses"], &silhouettes = saved_.reals["curve silhouettes"];
    std::optional<RangeSearch> range;
    while (losses.size() < counts.size()) {
      if (!range) range.emplace(context_, shard_, search_, counts.back(), key_of(0));
      const Range some = batch_at(losses.size(), range->width(), counts.size());
      for (const ClusterTrial& trial : range->try_counts(counts.subspan(some.first, some.size()))) {
        losses.push_back(trial.loss);
        silhouettes.push_back(trial.silhouette);
      }
      context_.monitor.progress("choosing K", static_cast<double>(losses.size()), static_cast<double>(counts.size()));
      save_if_due();
    }
    std::vector<ClusterTrial> curve;
    for (size_t i = 0; i < counts.size(); ++i) curve.push_back({counts[i], losses[i], silhouettes[i]});
    return curve;
  }

  Clustering best_of_restarts(size_t clusters) {
    std::vector<double>& losses = saved_.reals["restart losses"];
    std::vector<int64_t>& found = saved_.integers["restart medoids"];
    std::optional<Assignment> best_assignment;
    while (losses.size() < settings_.restarts) {
      const std::vector<int64_t> medoids = search(clusters, losses.size());
      Assignment assignment = assign(medoids);
      losses.push_back(assignment.loss);
      found.insert(found.end(), medoids.begin(), medoids.end());
      if (std::ranges::min_element(losses) == losses.end() - 1) best_assignment = std::move(assignment);
    }
    const auto medoids_of = [&](size_t restart) {
      return std::vector<int64_t>(found.begin() + restart * clusters, found.begin() + (restart + 1) * clusters);
    };
    Clustering result{medoids_of(std::ranges::min_element(losses) - losses.begin())};
    result.assignment = best_assignment ? std::move(*best_assignment) : assign(result.medoids);
    result.restart_losses = losses;
    for (size_t restart = 0; restart < losses.size(); ++restart) result.restart_medoids.push_back(medoids_of(restart));
    return result;
  }

 private:
  uint64_t key_of(size_t restart) const { return random_key(context_.seed, "cluster.restart", restart); }

  /// The medoids of one restart, ascending.
  std::vector<int64_t> search(size_t clusters, size_t restart) {
    const auto phase = context_.monitor.phase("search");
    if (state_.medoids.empty()) state_ = search_.start(clusters, key_of(restart));
    const auto after_round = [&] {
      const double within = 1 - std::pow(0.93, static_cast<double>(6 * state_.level + state_.round));
      context_.monitor.progress("clustering", static_cast<double>(restart) + within,
                                static_cast<double>(settings_.restarts));
      save_if_due();
    };
    if (settings_.algorithm == "alternate") {
      search_.alternate(state_, after_round);
    } else {
      search_.swap(state_, key_of(restart), false, after_round);
    }
    std::vector<int64_t> medoids = std::exchange(state_, {}).medoids;
    std::ranges::sort(medoids);
    return medoids;
  }

  Assignment assign(std::span<const int64_t> medoids) const {
    const auto phase = context_.monitor.phase("assign");
    return assign_to_medoids(context_.comm, shard_, replicate_rows(context_.comm, shard_, medoids), medoids);
  }

  void save_if_due() {
    if (!context_.checkpoint.due()) return;
    saved_.integers["medoids"] = state_.medoids;
    saved_.integers["tried"] = state_.tried;
    saved_.integers["place"] = {state_.level, state_.round, state_.precise, state_.gained};
    context_.checkpoint.save({"cluster"}, saved_);
  }

  const Context& context_;
  const Shard& shard_;
  const ClusterSettings& settings_;
  MedoidSearch search_;
  StageState saved_;
  SearchState state_;
};

void warn_of_weak_choice(Monitor& monitor, std::span<const ClusterTrial> curve, const ClusterTrial& chosen) {
  if (chosen.silhouette < low_silhouette) {
    monitor.warn(fmt::format(
        "the best medoid silhouette is low ({:.2f}), as it often is with many bins even where groups are real, so "
        "K = {} is a rough choice; give `clusters`, or let aitch atlas choose",
        chosen.silhouette, chosen.clusters));
  }
  if (&chosen == &curve.front() || &chosen == &curve.back()) {
    monitor.warn(fmt::format("the silhouette is best at an end of the range {}:{}, so a better K may lie outside it",
                             curve.front().clusters, curve.back().clusters));
  }
}

}  // namespace

void ClusterSettings::validate() const {
  require_between("clusters", clusters, 1, max_clusters);
  require_between("most_clusters", most_clusters, static_cast<double>(clusters), max_clusters);
  require_one_of("algorithm", algorithm, cluster_algorithms);
  require_between("restarts", restarts, 1, 1000);
}

void check_cluster_count(size_t clusters, int64_t rows) {
  if (static_cast<int64_t>(clusters) <= rows) return;
  throw InputError(fmt::format("{} clusters were asked for, but there are only {} non-empty rows; lower `clusters`",
                               clusters, rows));
}

Clustering find_clusters(const Context& context, const Shard& shard, const ClusterSettings& settings) {
  settings.validate();
  check_cluster_count(settings.clusters, shard.total());
  const size_t wanted = settings.most_clusters.value_or(settings.clusters);
  const auto phase = context.monitor.phase("cluster");
  ClusterRun run(context, shard, settings);
  const size_t most = run.distinct_rows_up_to(wanted);
  if (most < settings.clusters) {
    throw InputError(fmt::format("{} clusters were asked for, but only {} of the {} rows {} distinct; lower `clusters`",
                                 settings.clusters, most, shard.total(), most == 1 ? "is" : "are"));
  }
  if (most < wanted)
    context.monitor.warn(fmt::format("only {0} rows are distinct, so the range of K ends at {0}", most));
  if (most == settings.clusters) return run.best_of_restarts(most);

  std::vector<ClusterTrial> curve = run.trace_curve(counts_to_try(settings.clusters, most));
  const ClusterTrial& chosen = *std::ranges::max_element(curve, {}, &ClusterTrial::silhouette);
  warn_of_weak_choice(context.monitor, curve, chosen);
  Clustering result = run.best_of_restarts(chosen.clusters);
  result.curve = std::move(curve);
  return result;
}

}  // namespace aitch
