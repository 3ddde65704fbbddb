#include "stages/knn/sketching.hpp"

#include <numeric>

#include "kernels/random.hpp"
#include "search/sketch.hpp"
#include "stages/principal_axes.hpp"

namespace aitch {
namespace {

constexpr size_t most_bins_routed_whole = 256;
constexpr size_t trial_queries = 120;
constexpr double typical_rows_scanned = 2500;  // not known until the buckets are, and the choice is not sensitive to it

/// How each narrowing of the sketch ranks the nearest rows of some tuning queries.
std::vector<SketchTrial> run_trials(const SearchTask& task, const Sketcher& sketcher, const Truth& tuning,
                                    const Cargo& corpus, const Cargo& queries) {
  Communicator& comm = task.context.comm;
  const size_t candidates = tuning.neighbors.k(), k = task.settings.k;
  const size_t step = divide_up(tuning.positions.size(), std::clamp<size_t>(6000 / candidates, 4, trial_queries));
  std::vector<int64_t> asked, offered;
  for (size_t query = 0; query < tuning.positions.size(); query += step) {
    asked.push_back(tuning.positions[query]);
    for (const Neighbor& neighbor : tuning.neighbors[query]) offered.push_back(neighbor.position);
  }
  const auto coordinates_at = [&](const Cargo& cargo, Range mine, std::span<const int64_t> positions) {
    return replicate_made_rows(comm, mine, positions, [&](const std::vector<uint32_t>& rows) {
      return sketcher.coordinates(cargo.points.take(rows), {0, static_cast<int64_t>(rows.size())});
    });
  };
  const Points of_queries = coordinates_at(queries, task.queries.mine, asked);
  const Points of_candidates = coordinates_at(corpus, task.corpus.mine, offered);

  std::vector<SketchTrial> trials = sketch_trials(sketcher.axes(), candidates);
  const Range mine = comm.share(static_cast<int64_t>(asked.size()));
  for (int64_t query = mine.first; query < mine.end; ++query) {
    add_to_trials(trials, of_queries[query],
                  of_candidates.slice(batch_at(query * candidates, candidates, offered.size())), k);
  }
  std::vector<int64_t> counts;
  for (const SketchTrial& trial : trials)
    counts.insert(counts.end(), trial.rank_counts.begin(), trial.rank_counts.end());
  comm.sum_in_place(counts);
  for (size_t i = 0; i < trials.size(); ++i)
    std::copy_n(&counts[i * candidates], candidates, trials[i].rank_counts.begin());
  return trials;
}

/// The shortlist, in fractions of a row, that loses no more than `loss` of the true neighbours.
double shortlist_needed(const SketchTrial& trial, double loss) {
  double spare = loss * std::accumulate(trial.rank_counts.begin(), trial.rank_counts.end(), 0.0);
  size_t length = trial.rank_counts.size();
  while (length > 1 && spare >= static_cast<double>(trial.rank_counts[length - 1])) {
    spare -= static_cast<double>(trial.rank_counts[--length]);
  }
  return static_cast<double>(length) - spare / std::max(1.0, static_cast<double>(trial.rank_counts[length - 1]));
}

/// The trial with the least work, or null if whole rows need less.
const SketchTrial* best_trial(const SearchTask& task, const std::vector<SketchTrial>& trials, size_t bins) {
  const bool forced = task.settings.sketch.has_value();
  const WorkModel whole = WorkModel::dense(bins, bins);
  double least =
      forced ? INFINITY : typical_rows_scanned * whole.pair + static_cast<double>(task.settings.k) * whole.measure;
  const SketchTrial* best = nullptr;
  for (const SketchTrial& trial : trials) {
    const double shortlist = shortlist_needed(trial, (1 - task.settings.recall) / 4);
    // A trial sees only the nearest rows as rivals, so it cannot vouch for a list that holds most of them.
    if (forced ? trial.axes != trials.back().axes : shortlist > 0.6 * static_cast<double>(trial.rank_counts.size()))
      continue;
    const WorkModel model = WorkModel::dense(trial.axes, bins);
    const double work = typical_rows_scanned * model.pair + shortlist * model.measure + 2.0 * trial.axes * bins;
    if (work < least) least = work, best = &trial;
  }
  return best;
}

}  // namespace

WorkModel sketch_cargoes(const SearchTask& task, const Points& sample, const Truth& tuning, Cargo& corpus,
                         Cargo& queries) {
  const auto phase = task.context.monitor.phase("sketch");
  const std::optional<int64_t> asked = task.settings.sketch;
  const bool must_sketch = sample.sparse || sample.bins > most_bins_routed_whole;
  const bool may_scan = !sample.sparse && (asked ? *asked > 0 : sample.bins > 32);
  if (!must_sketch && !may_scan) return WorkModel::like(sample);

  const size_t usual_axes = sample.sparse ? 64 : std::clamp<size_t>(round_up(sample.bins / 4, 16), 32, 128);
  PrincipalAxes axes = principal_axes(task.context.comm, sample,
                                      {may_scan && asked ? static_cast<size_t>(*asked) : usual_axes, true, 2,
                                       random_key(task.context.seed, "knn.axes")});
  Sketcher sketcher(std::move(axes.basis), std::move(axes.centre));
  const std::vector<SketchTrial> trials =
      may_scan ? run_trials(task, sketcher, tuning, corpus, queries) : std::vector<SketchTrial>();
  const SketchTrial* best = best_trial(task, trials, sample.bins);
  if (best != nullptr) sketcher.narrow(best->axes, best->residual_weight);
  for (Cargo* cargo : {&corpus, &queries}) {
    if (cargo->sketched || (best == nullptr && !must_sketch)) continue;
    cargo->sketches = sketcher.sketch(cargo->points);
    cargo->sketched = true;
    cargo->scan_sketches = best != nullptr;
  }
  return best != nullptr ? WorkModel::dense(best->axes, sample.bins) : WorkModel::like(sample);
}

}  // namespace aitch
