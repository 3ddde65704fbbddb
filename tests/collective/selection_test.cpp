#include "metric/learn/selection.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "support/all_ranks.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using testing_support::random_histograms;

/// Groups that show in every bin but the first eight, which are large and pure noise.
Counts groups_under_noise() {
  Counts counts = random_histograms({.rows = 540, .bins = 40, .groups = 30, .depth = 2000});
  const Counts noise = random_histograms({.rows = 540, .bins = 40, .groups = 1, .depth = 20000, .seed = 2});
  for (size_t row = 0; row < counts.size(); ++row) {
    std::copy_n(noise[row].values.begin(), 8, counts.values_of(row).begin());
  }
  return counts;
}

Selection select_on(const Context& context, const SelectionSettings& settings = {}) {
  const MemorySource source(groups_under_noise());
  Corpus corpus(context, source);
  Metric fitted = fixed_metric("fisher", 40);
  std::fill_n(fitted.lambda.begin(), 8, 0.1);
  return select_metric(context, corpus, fitted, settings);
}

void expect_same(const Selection& a, const Selection& b) {
  EXPECT_EQ(a.metric.alpha, b.metric.alpha);
  EXPECT_EQ(a.metric.lambda, b.metric.lambda);
  EXPECT_TRUE(std::ranges::equal(a.moves, b.moves, {}, &TriedMove::score, &TriedMove::score));
  EXPECT_EQ(a.guard.value_or(GuardResult{}).gain.error, b.guard.value_or(GuardResult{}).gain.error);
}

/// Stops the stage after every round.
struct RestlessCheckpoint : Checkpoint {
  bool due() override { return true; }
  void save(const Stage&, const StageState& state, std::span<const std::byte>) override {
    saved = state;
    throw Error(Cause::interrupted, "stopped");
  }
  std::optional<StageState> load(const Stage&, std::span<std::byte>) override { return saved; }

  std::optional<StageState> saved;
};

COLLECTIVE_TEST(Selection, TurnsAgainstNoiseAlikeOnAnyRanksAndAcrossStops) {
  Communicator world = all_ranks(), alone = Communicator::self();
  for (const bool brisk : {false, true}) {
    const Selection reference = select_on(QuietContext(alone), {.brisk = brisk});
    EXPECT_TRUE(reference.guard && reference.guard->passed);
    EXPECT_LT(2 * reference.metric.lambda[0], reference.metric.lambda[39]);

    Monitor monitor(world);
    RestlessCheckpoint checkpoint;
    std::optional<Selection> resumed;
    int stops = 0;
    while (!resumed && stops < 20) {
      try {
        resumed = select_on({world, monitor, checkpoint}, {.brisk = brisk});
      } catch (const Error&) {
        ++stops;
      }
    }
    EXPECT_GE(stops, 4);
    expect_same(resumed.value_or(Selection{}), reference);
  }
}

TEST(Selection, BriskOneMakesTheSamePlainChoice) {
  Communicator alone = Communicator::self();
  const Selection thorough = select_on(QuietContext(alone)), brisk = select_on(QuietContext(alone), {.brisk = true});
  EXPECT_EQ(brisk.metric.lambda, thorough.metric.lambda);
  ASSERT_EQ(brisk.moves.size(), thorough.moves.size());
  size_t cut_short = 0;
  for (size_t i = 0; i < brisk.moves.size(); ++i) {
    const TriedMove &early = brisk.moves[i], &late = thorough.moves[i];
    const bool same = std::abs(early.gain.value - late.gain.value) + std::abs(early.gain.error - late.gain.error) +
                          std::abs(early.prediction - late.prediction) <
                      1e-9;
    EXPECT_TRUE(same || late.verdict != Verdict::taken);
    cut_short += same ? 0 : 1;
  }
  EXPECT_GT(cut_short, 0);
}

COLLECTIVE_TEST(Selection, ByAFewLabelsIsAlikeOnAnyRanks) {
  Communicator world = all_ranks(), alone = Communicator::self();
  std::vector<int32_t> labels(540);
  for (int32_t row = 0; row < 540; ++row) labels[row] = row % 30 < 8 ? row % 30 : -1;
  const Range mine = world.share(540);
  const Selection shared =
      select_on(QuietContext(world),
                {.criterion = Criterion::labels, .labels = std::span(labels).subspan(mine.first, mine.size())});
  EXPECT_EQ(shared.rows, 96);
  EXPECT_LT(shared.metric.lambda[0], shared.metric.lambda[39]);
  expect_same(shared, select_on(QuietContext(alone), {.criterion = Criterion::labels, .labels = labels}));
}

TEST(Selection, HeldOutRowsTakeNoPartInAChoice) {
  const SplitSample sample{Counts::zeros(4500, 2)};
  std::vector<int64_t> choosing = sample.choosing_plan(1, 2).rows_of(1), guard = sample.guard_plan(2, 2).rows_of(1);
  EXPECT_EQ(choosing.size(), 2000);
  EXPECT_GE(std::ranges::min(choosing), 1500);
  std::ranges::sort(guard);
  EXPECT_EQ(guard.size(), 2000);
  EXPECT_EQ(guard[1499], 1499);
  EXPECT_EQ(std::ranges::adjacent_find(guard), guard.end());
}

COLLECTIVE_TEST(Trials, SumToWhatOneRankFindsTrialByTrial) {
  Communicator world = all_ranks();
  const Counts sample = random_histograms({.rows = 200, .bins = 30, .sparse = true});
  const Metric metric = fixed_metric("cosine", 30);
  const TrialPlan plan{.key = 5, .trials = 4, .rows = 120, .pool = {50, 200}, .judged = {0, 50}};
  double sum = 0, weight = 0;
  for (size_t trial = 0; trial < plan.trials; ++trial) {
    const TrialScores scores =
        SplitTrial(sample.take(plan.rows_of(trial)), plan.key_of(trial)).score(trial_metric(metric));
    sum = std::inner_product(scores.values.begin(), scores.values.begin() + 50, scores.weights.begin(), sum);
    weight = std::accumulate(scores.weights.begin(), scores.weights.begin() + 50, weight);
  }
  const Measured found = hold_trials(world, plan, split_trials(sample), std::array{trial_metric(metric)})[0].mean();
  EXPECT_NEAR(found.value, sum / weight, 1e-10);
  EXPECT_GT(found.error, 0);
}

}  // namespace
}  // namespace aitch
