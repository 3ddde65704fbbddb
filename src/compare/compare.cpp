#include "compare/compare.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "kernels/random.hpp"
#include "medoids/cluster.hpp"
#include "metric/learn/trials.hpp"
#include "neighbors/index.hpp"
#include "scores/scoring.hpp"
#include "scores/vote.hpp"

namespace aitch {
namespace {

constexpr size_t most_rows_per_split = 2000;
constexpr size_t jackknife_groups = 10;

double nonzeros_per_row(const Survey& survey) {
  const std::vector<int64_t>& users = survey.statistics.rows_using_bin;
  return std::accumulate(users.begin(), users.end(), 0.0) / static_cast<double>(survey.positions.total());
}

bool is_better_sparse(Corpus& corpus) {
  return corpus.source().sparse() || nonzeros_per_row(corpus.survey()) < 0.1 * corpus.source().bins();
}

/// Whole on every rank, in a random order but that the labelled rows come first.
struct LabelledSample {
  Counts counts;
  std::vector<int32_t> labels;  // of those first rows
};

LabelledSample draw_sample(const Context& context, Corpus& corpus, std::span<const int32_t> labels, size_t wanted) {
  const Survey& survey = corpus.survey();
  const Range my_rows = corpus.my_rows();
  std::vector<int64_t> numbers, classes;
  for (const bool labelled : {true, false}) {
    std::vector<int64_t> pool;
    for (int64_t row = my_rows.first; row < my_rows.end; ++row) {
      const bool has_label = !labels.empty() && labels[row - my_rows.first] >= 0;
      if (has_label == labelled && !std::ranges::binary_search(survey.my_empty_rows, row)) pool.push_back(row);
    }
    const Partition owners = context.comm.partition(pool.size());
    const Range mine = owners.of(context.comm.rank());
    const uint64_t key = random_key(context.seed, "compare.sample");
    for (const int64_t place : sample_without_replacement(owners.total(), wanted - numbers.size(), key)) {
      numbers.push_back(mine.contains(place) ? pool[place - mine.first] : 0);
      if (labelled) classes.push_back(mine.contains(place) ? labels[numbers.back() - my_rows.first] : 0);
    }
  }
  context.comm.sum_in_place(numbers);
  context.comm.sum_in_place(classes);
  return {corpus.replicate(numbers).with_layout(is_better_sparse(corpus)), {classes.begin(), classes.end()}};
}

void score_agreement(const Context& context, const Counts& sample, std::span<const ComparedMetric> compared,
                     Comparison& comparison) {
  std::vector<TrialMetric> trial_metrics;
  for (const ComparedMetric& metric : compared) trial_metrics.push_back(metric.on_halves);
  const std::vector<Scorecard> cards =
      split_bin_agreement(context, sample, trial_metrics, Comparison::splits, most_rows_per_split);
  if (std::ranges::max(cards[0].by_trial.weights) == 0) return;  // too few rows have mass in both halves
  comparison.rows_per_split = std::min(sample.size(), most_rows_per_split);
  for (size_t i = 0; i < cards.size(); ++i) {
    comparison.standings[i].agreement = cards[i].mean();
    comparison.standings[i].agreement_gain = cards[i].gain_over(cards[0]);
  }
}

void score_accuracy(const Context& context, const LabelledSample& sample, std::span<const ComparedMetric> compared,
                    Comparison& comparison) {
  const auto phase = context.monitor.phase("accuracy");
  Communicator& comm = context.comm;
  const Range mine = comm.share(static_cast<int64_t>(sample.labels.size()));
  const Counts counts = sample.counts.slice(mine);
  const auto labels = std::span(sample.labels).subspan(mine.first, mine.size());
  const auto measured = [&](const std::vector<double>& values) {
    const Estimate estimate = estimate_mean(comm, values);
    return Measured{estimate.mean, estimate.error};
  };
  std::vector<double> reference;
  for (size_t i = 0; i < compared.size(); ++i) {
    Shard shard = make_shard(comm, compared[i].on_rows.distance, compared[i].on_rows.map(counts));
    const Partition positions = shard.positions;
    const SearchResult found =
        find_neighbors(QuietContext(context), std::move(shard), nullptr, {scoring_neighbors, 1, "exact"});
    std::vector<double> outcomes = vote_outcomes(comm, found.neighbors, positions, labels, labels);
    comparison.standings[i].accuracy = measured(outcomes);
    if (i == 0) reference = outcomes;
    for (size_t row = 0; row < outcomes.size(); ++row) outcomes[row] -= reference[row];
    comparison.standings[i].accuracy_gain = measured(outcomes);
    context.monitor.progress("accuracy", static_cast<double>(i + 1), static_cast<double>(compared.size()));
  }
}

/// On this rank alone: finds medoids among a draw of the points, and assigns them all. Empty if too few are distinct.
std::vector<int32_t> cluster_a_draw(const Shard& all, const Comparison& comparison, uint64_t key) {
  Communicator alone = Communicator::self();
  const std::vector<int64_t> drawn = sample_without_replacement(all.total(), comparison.rows_per_clustering, key);
  const Shard part = make_shard(alone, all.distance, all.points.take(drawn));
  try {
    const Clustering found = find_clusters(QuietContext(alone, key), part, {comparison.clusters, comparison.clusters});
    return assign_to_medoids(alone, all, part.points.take(found.medoids)).clusters;
  } catch (const InputError&) {
    return {};
  }
}

/// The standard deviation of the values, with this many in place of their number less one.
double spread(std::span<const double> values, double divisor) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / divisor);
}

/// Means over the clusterings. The error has two parts: which medoids were found, and which rows were scored, the
/// second by a jackknife over groups of rows.
void summarize_clusterings(std::span<const int32_t> labels, std::span<const int64_t> assignments, Standing& standing) {
  constexpr double runs = Comparison::clusterings, groups = jackknife_groups;
  std::vector<std::vector<ClusterScores>> scores;  // for each clustering: without each group, and last with all rows
  for (size_t first = 0; first < assignments.size(); first += labels.size()) {
    const std::vector<int32_t> clusters(&assignments[first], &assignments[first] + labels.size());
    const std::vector<Overlap> all = count_overlaps(labels, clusters);
    scores.emplace_back();
    for (size_t group = 0; group < jackknife_groups; ++group) {
      std::vector<Overlap> rest = all;
      for (size_t row = group; row < labels.size(); row += jackknife_groups) {
        rest.push_back({labels[row], clusters[row], -1});
      }
      rest = merge_overlaps(std::move(rest));
      std::erase_if(rest, [](const Overlap& overlap) { return overlap.rows == 0; });
      scores.back().push_back(score_overlaps(rest));
    }
    scores.back().push_back(score_overlaps(all));
  }
  const auto summarize = [&](double ClusterScores::*score) {
    std::vector<double> by_run, by_group(jackknife_groups);
    for (const std::vector<ClusterScores>& run : scores) {
      by_run.push_back(run.back().*score);
      for (size_t group = 0; group < jackknife_groups; ++group) by_group[group] += run[group].*score / runs;
    }
    return Measured{std::accumulate(by_run.begin(), by_run.end(), 0.0) / runs,
                    std::hypot(spread(by_run, runs * (runs - 1)), spread(by_group, groups / (groups - 1)))};
  };
  standing.ari = summarize(&ClusterScores::ari);
  standing.nmi = summarize(&ClusterScores::nmi);
  standing.f_beta = summarize(&ClusterScores::f_beta);
}

void score_clusterings(const Context& context, const LabelledSample& sample, std::span<const ComparedMetric> compared,
                       Comparison& comparison) {
  const auto phase = context.monitor.phase("cluster");
  Communicator& comm = context.comm;
  Communicator alone = Communicator::self();
  const size_t rows = sample.labels.size(), per_metric = Comparison::clusterings * rows;
  const Counts counts = sample.counts.slice({0, static_cast<int64_t>(rows)});
  std::vector<int64_t> assignments(compared.size() * per_metric);
  for (size_t i = 0; i < compared.size(); ++i) {
    std::optional<Shard> all;
    for (size_t run = 0; run < Comparison::clusterings; ++run) {
      // Dealt in turn, so that a slow metric's runs go to different ranks.
      if ((i * Comparison::clusterings + run) % comm.size() != comm.rank()) continue;
      if (!all) all = make_shard(alone, compared[i].on_rows.distance, compared[i].on_rows.map(counts));
      std::vector<int32_t> clusters = cluster_a_draw(*all, comparison, random_key(context.seed, "compare.draw", run));
      clusters.resize(rows, -1);
      std::ranges::copy(clusters, &assignments[i * per_metric + run * rows]);
    }
    context.monitor.progress("clustering", static_cast<double>(i + 1), static_cast<double>(compared.size()));
  }
  comm.sum_in_place(assignments);
  for (size_t i = 0; i < compared.size(); ++i) {
    const auto own = std::span(assignments).subspan(i * per_metric, per_metric);
    if (std::ranges::min(own) >= 0) summarize_clusterings(sample.labels, own, comparison.standings[i]);
  }
}

}  // namespace

size_t affordable_rows(Corpus& corpus, std::span<const ComparedMetric> compared) {
  constexpr double work_per_pass = 2.5e9;  // the scores make about five passes over the pairs; a unit is a nanosecond
  const bool sparse = is_better_sparse(corpus);
  const double values = sparse ? nonzeros_per_row(corpus.survey()) : static_cast<double>(corpus.source().bins());
  double per_pair = 0;
  for (const ComparedMetric& metric : compared) {
    const Distance kind = metric.on_rows.distance;
    const double per_value = kind == Distance::jensen_shannon ? 4 : 0.25;
    per_pair += follows_chord(kind) ? 4 + (sparse ? 0.08 : 0.02) * values
                                    : 15 + values * (sparse ? 2 * per_value + 5 : per_value);
  }
  const double held = (size_t{1} << 23) / values;
  return static_cast<size_t>(std::clamp(std::min(std::sqrt(work_per_pass / per_pair), held), 300.0, 5000.0)) / 100 *
         100;
}

Comparison compare_metrics(const Context& context, Corpus& corpus, std::span<const int32_t> labels,
                           std::span<const ComparedMetric> compared, size_t rows) {
  const LabelledSample sample = draw_sample(context, corpus, labels, rows);
  Comparison comparison{.rows = sample.counts.size(), .standings = std::vector<Standing>(compared.size())};
  score_agreement(context, sample.counts, compared, comparison);

  const size_t labelled = sample.labels.size(), classes = std::set(sample.labels.begin(), sample.labels.end()).size();
  if (labelled <= scoring_neighbors || classes < 2) return comparison;
  comparison.labelled_rows = labelled;
  score_accuracy(context, sample, compared, comparison);

  const size_t drawn = std::min(4 * labelled / 5, std::max({labelled / 3, 5 * classes, size_t{300}}));
  if (classes >= std::min(drawn, max_clusters)) return comparison;
  comparison.clusters = classes;
  comparison.rows_per_clustering = drawn;
  score_clusterings(context, sample, compared, comparison);
  return comparison;
}

}  // namespace aitch
