#include "search/hashed/sketching.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "metric/principal_axes.hpp"
#include "search/bounded_search.hpp"

namespace aitch {
namespace {

constexpr size_t most_bins_routed_whole = 256;  // longer rows are routed by their sketches, to keep the centres small
constexpr size_t fewest_dense_axes = 32, most_dense_axes = 128;  // rows with no more bins than the first gain nothing
constexpr size_t sparse_axes = 64;                               // they serve only for routing
constexpr double screening_share = 0.25;     // of the neighbours that may be missed; the rest is for the buckets
constexpr size_t most_narrow_bins = 4096;    // beyond, rounding could carry a gap past 16 bits
constexpr float most_narrow_signed = 0.75F;  // a larger value would be reflected to where the usual ones lie
// The truth holds only the nearest rows as rivals, so it cannot vouch for a shortlist that takes most of them.
constexpr double vouched_share = 0.6;
constexpr double variance_for_bounds = 0.7;  // axes that hold less of it rule out too few rows to pay

/// By one query. It is not known until the buckets are, and grows with the corpus, since more rows are then nearly as
/// near.
double typical_rows_scanned(const Workload& workload) {
  constexpr double usual = 2500, growth_from = 100000;
  return usual * std::sqrt(std::max(1.0, static_cast<double>(workload.candidates) / growth_from));
}

/// How each shortening of the sketch ranks the nearest rows of some queries.
std::vector<SketchTrial> run_trials(const Workload& workload, const Sketcher& sketcher, const Truth& rivals,
                                    const EncodedRows& corpus, const EncodedRows& queries) {
  Communicator& comm = workload.context.comm;
  const size_t candidates = rivals.neighbors.k(), k = workload.settings.k;
  const std::vector<int64_t>& asked = rivals.positions;
  std::vector<int64_t> offered;
  for (const Neighbor& neighbor : rivals.neighbors.entries()) offered.push_back(neighbor.position);
  const auto coordinates_at = [&](const EncodedRows& stored, Range mine, std::span<const int64_t> positions) {
    return replicate_made_rows(comm, mine, positions, [&](const std::vector<uint32_t>& rows) {
      return sketcher.coordinates(stored.points.take(rows), {0, static_cast<int64_t>(rows.size())});
    });
  };
  const Points of_queries = coordinates_at(queries, workload.queries.mine, asked);
  const Points of_candidates = coordinates_at(corpus, workload.corpus.mine, offered);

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
struct ScanCost {
  Scanned scans;
  WorkModel costs;
  double work;  // of a typical query
  const SketchTrial* trial = nullptr;
};

ScanCost screening(const Workload& workload, Scanned scans, size_t code_bins, size_t bins, double shortlist) {
  const WorkModel costs = WorkModel::dense(code_bins, bins);
  return {scans, costs,
          typical_rows_scanned(workload) * costs.pair + shortlist * (costs.measure + WorkModel::shortlisting)};
}

/// Whole dense rows, in 7 bits if that is less work.
ScanCost screening_by_rows(const Workload& workload, const Points& sample, const Truth& rivals) {
  const size_t k = workload.settings.k, bins = sample.bins;
  const ScanCost wide = screening(workload, Scanned::rows, bins, bins, static_cast<double>(k));
  const bool is_signed = workload.corpus.is_signed;
  const auto too_large = [](float value) { return std::abs(value) > most_narrow_signed; };
  if (bins > most_narrow_bins || (is_signed && std::ranges::any_of(sample.values, too_large))) return wide;

  // Rounding blurs each chord, so a shortlist must also hold the runners-up that could pass for the k-th.
  const double blur = 2 * std::sqrt(2.0 / 12) / narrow_scale;
  double listed = 0;
  for (size_t query = 0; query < rivals.positions.size(); ++query) {
    const std::span<const Neighbor> nearest = rivals.neighbors[query];
    const double reach = chord_of(workload.corpus.distance, nearest[k - 1].distance) + blur;
    for (const Neighbor& neighbor : nearest)
      listed += chord_of(workload.corpus.distance, neighbor.distance) <= reach ? 1 : 0;
  }
  listed /= static_cast<double>(rivals.positions.size());
  const ScanCost narrow =
      screening(workload, is_signed ? Scanned::narrow_signed_rows : Scanned::narrow_rows, bins / 2, bins, listed);
  return listed <= vouched_share * static_cast<double>(rivals.neighbors.k()) && narrow.work < wide.work ? narrow : wide;
}

/// The shortening of the sketch that beats `best`, or else `best`. An expert's length always does.
ScanCost screening_by_sketch(const Workload& workload, const std::vector<SketchTrial>& trials, size_t bins,
                             ScanCost best) {
  const bool forced = workload.settings.sketch.has_value();
  if (forced) best.work = INFINITY;
  for (const SketchTrial& trial : trials) {
    const double shortlist = shortlist_needed(trial, (1 - workload.settings.recall) * screening_share);
    if (forced ? trial.axes != trials.back().axes
               : shortlist > vouched_share * static_cast<double>(trial.rank_counts.size()))
      continue;
    ScanCost sketched = screening(workload, Scanned::sketches, trial.axes, bins, shortlist);
    sketched.trial = &trial;
    if (sketched.work < best.work) best = sketched;
  }
  return best;
}

}  // namespace

Sketching::Sketching(const Workload& workload, const Points& sample)
    : workload_(workload),
      sample_(sample),
      must_sketch_(sample.sparse ? !routes_by_centroids(workload) : sample.bins > most_bins_routed_whole),
      may_scan_(!sample.sparse &&
                (workload.settings.sketch ? *workload.settings.sketch > 0 : sample.bins > fewest_dense_axes)) {
  const auto phase = workload.context.monitor.phase("sketch");
  if (!must_sketch_ && !may_scan_) return;
  const size_t usual_axes = sample.sparse
                                ? sparse_axes
                                : std::clamp<size_t>(round_up(sample.bins / 4, 16), fewest_dense_axes, most_dense_axes);
  const size_t count = may_scan_ ? workload.settings.sketch.value_or(usual_axes) : usual_axes;
  PrincipalAxes axes =
      principal_axes(workload.context.comm, sample, {count, true, 2, random_key(workload.context.seed, "knn.axes")});
  const double kept = std::accumulate(axes.spread.begin(), axes.spread.end(), 0.0);
  const bool bounds_are_tight =
      !sample.sparse && kept > variance_for_bounds * (1 - kernels::dot(axes.centre, axes.centre));
  sketcher_.emplace(std::move(axes.basis), std::move(axes.centre));
  if (bounds_are_tight) corpus_shadows_ = sketcher_->shadows(workload.corpus.points);
}

LocalSearch Sketching::quick_exact_search() const {
  if (!sketcher_ || !corpus_shadows_) return {};
  const Shard& corpus = workload_.corpus;
  return BoundedSearch{corpus.distance,   corpus.points, corpus.mine.first,
                       workload_.surplus, *sketcher_,    *corpus_shadows_};
}

void Encoder::encode(EncodedRows& rows, std::optional<Codes> shadows) const {
  rows.scans = scans;
  if (!sketcher) return;
  rows.sketches =
      Sketcher::sketches(shadows ? std::move(*shadows) : sketcher->shadows(rows.points), axes, residual_weight);
  rows.sketched = true;
}

Encoder Sketching::choose_encoder(const Truth& rivals, EncodedRows& corpus, const EncodedRows& queries) {
  const auto phase = workload_.context.monitor.phase("sketch");
  ScanCost best = sample_.sparse ? ScanCost{Scanned::rows, WorkModel::like(sample_), 0}
                                 : screening_by_rows(workload_, sample_, rivals);
  std::vector<SketchTrial> trials;
  if (sketcher_ && may_scan_) {
    trials = run_trials(workload_, *sketcher_, rivals, corpus, queries);
    best = screening_by_sketch(workload_, trials, sample_.bins, best);
  }
  Encoder encoder{best.scans, best.costs};
  if (sketcher_ && (best.trial != nullptr || must_sketch_)) {
    encoder.axes = best.trial != nullptr ? best.trial->axes : sketcher_->axes();
    encoder.residual_weight = best.trial != nullptr ? best.trial->residual_weight : 0;
    encoder.sketcher = std::move(sketcher_);
  }
  encoder.encode(corpus, std::exchange(corpus_shadows_, {}));
  return encoder;
}

}  // namespace aitch
