#include "metric/learn/judge.hpp"

#include <cmath>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "medoids/cluster.hpp"

namespace aitch {
namespace {

constexpr size_t label_neighbors = 7;
constexpr int64_t fewest_labelled_rows = 30;

double nonzeros_per_row(const CorpusStatistics& statistics) {
  return static_cast<double>(statistics.non_zeros()) / static_cast<double>(statistics.filled_rows);
}

/// Up to 8,000, and fewer where rows are so long that they would pass 64 MB.
size_t sample_rows(const Survey& survey) {
  const int64_t per_row = survey.stored_values / survey.statistics.filled_rows + 1;
  return std::clamp<size_t>((size_t{1} << 23) / per_row, 1500, 8000);
}

std::shared_ptr<const SplitSample> make_sample(Counts counts, const CorpusStatistics& statistics,
                                               size_t trial_rows = SplitSample::usual_trial_rows) {
  if (!counts.sparse && nonzeros_per_row(statistics) < 0.1 * static_cast<double>(counts.bins)) {
    counts = counts.with_layout(true);
  }
  return std::make_shared<const SplitSample>(SplitSample{std::move(counts), trial_rows});
}

class LabelTrial : public Trial {
 public:
  LabelTrial(Counts rows, std::vector<int64_t> labels) : rows_(std::move(rows)), labels_(std::move(labels)) {}

  std::vector<int32_t> search(const TrialMetric& tried, Slice slice) const override {
    return nearest_within(tried.map(rows_), tried.distance, label_neighbors, slice.of(rows_.size())).members;
  }

  TrialScores tally(const TrialMetric& /*tried*/, std::span<const int32_t> members) const override {
    const NearestLists lists{label_neighbors, {members.begin(), members.end()}};
    TrialScores scores{{}, std::vector(labels_.size(), 1.0)};
    for (size_t row = 0; row < labels_.size(); ++row) {
      const auto alike = std::ranges::count(lists.of(row), labels_[row], [&](int32_t other) { return labels_[other]; });
      scores.values.push_back(static_cast<double>(alike) / label_neighbors);
    }
    return scores;
  }

 private:
  Counts rows_;
  std::vector<int64_t> labels_;
};

class DaviesBouldinTrial : public Trial {
 public:
  DaviesBouldinTrial(Counts rows, size_t clusters, uint64_t key)
      : rows_(std::move(rows)), clusters_(clusters), key_(key) {}

  TrialScores tally(const TrialMetric& tried, std::span<const int32_t> /*members*/) const override {
    Communicator alone = Communicator::self();
    const QuietContext context(alone, key_);
    const Shard shard = make_shard(alone, tried.distance, tried.map(rows_));
    try {
      const double index = find_clusters(context, shard, {clusters_, clusters_}).assignment.davies_bouldin;
      return {std::vector(rows_.size(), -std::min(index, 1e6)), std::vector(rows_.size(), 1.0)};
    } catch (const InputError&) {
      throw InputError(
          fmt::format("`select` davies-bouldin needs {} distinct rows in a sample of {}; lower `select_clusters`, or "
                      "use `select` agreement",
                      clusters_, rows_.size()));
    }
  }

 private:
  Counts rows_;
  size_t clusters_;
  uint64_t key_;
};

}  // namespace

std::shared_ptr<const SplitSample> draw_split_sample(const Context& context, Corpus& corpus, bool brisk) {
  constexpr size_t brisk_trial_values = 800'000, fewest_trial_rows = 500;
  const Survey& survey = corpus.survey();
  const auto affordable = static_cast<size_t>(brisk_trial_values / nonzeros_per_row(survey.statistics));
  const size_t trial_rows = std::clamp(brisk ? affordable : SIZE_MAX, fewest_trial_rows, SplitSample::usual_trial_rows);
  const size_t rows = std::min(sample_rows(survey), 4 * trial_rows);
  return make_sample(corpus.sample(rows, random_key(context.seed, "select.sample")).counts, survey.statistics,
                     trial_rows);
}

Judge agreement_judge(const Context& context, const std::shared_ptr<const SplitSample>& sample) {
  constexpr double fewest_trials = 3, most_trials = 16;
  constexpr double shared_neighbors_wanted = 10'000;  // which puts the error of a gain near 0.5% of the score
  constexpr double values_per_row_afforded = 3200;    // over all trials

  const Counts& counts = sample->counts;
  const Metric fisher = fixed_metric("fisher", counts.bins);
  const TrialPlan pilot = sample->choosing_plan(random_key(context.seed, "select.pilot"), 1);
  const Scorecard card = hold_trials(context.comm, pilot, split_trials(counts), std::array{trial_metric(fisher)})[0];
  const auto rows = static_cast<double>(std::min(pilot.rows, pilot.pool.size()));
  const double shared = std::max(1.0, card.mean().value * SplitTrial::neighbors * rows);
  const double afforded = values_per_row_afforded * static_cast<double>(counts.size()) / counts.values.size();
  const auto trials = static_cast<size_t>(
      std::clamp(std::round(std::min(shared_neighbors_wanted / shared, afforded)), fewest_trials, most_trials));
  return {sample, split_trials(counts), trials, 2 * trials, 0.01};
}

Judge davies_bouldin_judge(const std::shared_ptr<const SplitSample>& sample, size_t clusters) {
  const auto make_trial = [sample, clusters](const std::vector<int64_t>& rows, uint64_t key) {
    return std::make_unique<DaviesBouldinTrial>(sample->counts.take(rows), clusters, key);
  };
  return {sample, make_trial, 4, 8, 0.01};
}

Judge label_judge(const Context& context, Corpus& corpus, std::span<const int32_t> labels) {
  const Survey& survey = corpus.survey();
  const Range my_rows = corpus.my_rows();
  std::vector<int64_t> labelled;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int64_t row = my_rows.first + static_cast<int64_t>(i);
    if (labels[i] >= 0 && !std::ranges::binary_search(survey.my_empty_rows, row)) labelled.push_back(row);
  }
  const Partition owners = context.comm.partition(labelled.size());
  if (owners.total() < fewest_labelled_rows) {
    throw InputError(
        fmt::format("`select` labels needs {} labelled rows, and {} has {}; give more with `labels` or "
                    "`labels_file`, or use `select` agreement",
                    fewest_labelled_rows, corpus.source().name(), owners.total()));
  }

  const Range mine = owners.of(context.comm.rank());
  std::vector<int64_t> numbers =
      sample_without_replacement(owners.total(), sample_rows(survey), random_key(context.seed, "select.labelled"));
  std::vector<int64_t> classes(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const bool held_here = mine.contains(numbers[i]);
    numbers[i] = held_here ? labelled[numbers[i] - mine.first] : 0;
    if (held_here) classes[i] = labels[numbers[i] - my_rows.first];
  }
  context.comm.sum_in_place(numbers);
  context.comm.sum_in_place(classes);
  if (std::ranges::min(classes) == std::ranges::max(classes)) {
    throw InputError(
        fmt::format("`select` labels needs two classes, and the labelled rows of {} are all of one; label "
                    "others too, or use `select` agreement",
                    corpus.source().name()));
  }

  const auto sample = make_sample(corpus.replicate(numbers), survey.statistics);
  const auto make_trial = [sample, classes](const std::vector<int64_t>& rows, uint64_t /*key*/) {
    std::vector<int64_t> taken;
    taken.reserve(rows.size());
    for (const int64_t row : rows) taken.push_back(classes[row]);
    return std::make_unique<LabelTrial>(sample->counts.take(rows), std::move(taken));
  };
  return {sample, make_trial, divide_up(sample->choosing().size(), sample->trial_rows), 1, 0};
}

}  // namespace aitch
