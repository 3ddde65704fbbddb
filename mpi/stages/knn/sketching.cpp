#include "stages/knn/sketching.hpp"

#include <numeric>

#include "kernels/random.hpp"
#include "search/sketch.hpp"
#include "stages/principal_axes.hpp"

namespace aitch {
namespace {

constexpr size_t most_bins_routed_whole = 256;
constexpr size_t most_narrow_bins = 4096;  // beyond, rounding could carry a dot product past 16 bits
constexpr size_t trial_queries = 120;
// The truth holds only the nearest rows as rivals, so it cannot vouch for a shortlist that takes most of them.
constexpr double vouched_share = 0.6;
constexpr double typical_rows_scanned = 2500;  // not known until the buckets are, and the choice is not sensitive to it

/// How each shortening of the sketch ranks the nearest rows of some tuning queries.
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

/// One way to fill the buckets.
struct Screening {
  Scanned scans;
  WorkModel costs;
  double work;  // of a typical query
  const SketchTrial* trial = nullptr;
};

Screening screening(Scanned scans, size_t code_bins, size_t bins, double shortlist) {
  const WorkModel costs = WorkModel::dense(code_bins, bins);
  return {scans, costs, typical_rows_scanned * costs.pair + shortlist * (costs.measure + WorkModel::shortlisting)};
}

/// Whole dense rows, in 7 bits if that is less work.
Screening screening_by_rows(const SearchTask& task, const Points& sample, const Truth& tuning) {
  const size_t k = task.settings.k, bins = sample.bins;
  const Screening wide = screening(Scanned::rows, bins, bins, static_cast<double>(k));
  if (bins > most_narrow_bins || task.corpus.is_signed) return wide;

  // Rounding blurs each chord, so a shortlist must also hold the runners-up that could pass for the k-th.
  const double blur = 2 * std::sqrt(2.0 / 12) / narrow_scale;
  double listed = 0;
  for (size_t query = 0; query < tuning.positions.size(); ++query) {
    const std::span<const Neighbor> nearest = tuning.neighbors[query];
    const auto chord = [&](const Neighbor& neighbor) -> double {
      return task.corpus.distance == Distance::hellinger ? std::sqrt(neighbor.distance)
                                                         : 2 * std::sin(neighbor.distance / 2);
    };
    for (const Neighbor& neighbor : nearest) listed += chord(neighbor) <= chord(nearest[k - 1]) + blur ? 1 : 0;
  }
  listed /= static_cast<double>(tuning.positions.size());
  const Screening narrow = screening(Scanned::narrow_rows, bins / 2, bins, listed);
  return listed <= vouched_share * static_cast<double>(tuning.neighbors.k()) && narrow.work < wide.work ? narrow : wide;
}

/// The shortening of the sketch that beats `best`, or else `best`. An expert's length always does.
Screening screening_by_sketch(const SearchTask& task, const std::vector<SketchTrial>& trials, size_t bins,
                              Screening best) {
  const bool forced = task.settings.sketch.has_value();
  if (forced) best.work = INFINITY;
  for (const SketchTrial& trial : trials) {
    const double shortlist = shortlist_needed(trial, (1 - task.settings.recall) / 4);
    if (forced ? trial.axes != trials.back().axes
               : shortlist > vouched_share * static_cast<double>(trial.rank_counts.size()))
      continue;
    Screening sketched = screening(Scanned::sketches, trial.axes, bins, shortlist);
    sketched.work += 2 * static_cast<double>(trial.axes * bins);
    sketched.trial = &trial;
    if (sketched.work < best.work) best = sketched;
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
  Screening best =
      sample.sparse ? Screening{Scanned::rows, WorkModel::like(sample), 0} : screening_by_rows(task, sample, tuning);
  corpus.scans = queries.scans = best.scans;
  if (!must_sketch && !may_scan) return best.costs;

  const size_t usual_axes = sample.sparse ? 64 : std::clamp<size_t>(round_up(sample.bins / 4, 16), 32, 128);
  PrincipalAxes axes = principal_axes(task.context.comm, sample,
                                      {may_scan && asked ? static_cast<size_t>(*asked) : usual_axes, true, 2,
                                       random_key(task.context.seed, "knn.axes")});
  Sketcher sketcher(std::move(axes.basis), std::move(axes.centre));
  const std::vector<SketchTrial> trials =
      may_scan ? run_trials(task, sketcher, tuning, corpus, queries) : std::vector<SketchTrial>();
  if (may_scan) best = screening_by_sketch(task, trials, sample.bins, best);
  if (best.trial != nullptr) sketcher.shorten(best.trial->axes, best.trial->residual_weight);
  for (Cargo* cargo : {&corpus, &queries}) {
    if (cargo->sketched || (best.trial == nullptr && !must_sketch)) continue;
    cargo->sketches = sketcher.sketch(cargo->points);
    cargo->sketched = true;
    cargo->scans = best.scans;
  }
  return best.costs;
}

}  // namespace aitch
