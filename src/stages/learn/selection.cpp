#include "stages/learn/selection.hpp"

#include <cmath>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "learn/candidates.hpp"

namespace aitch {
namespace {

constexpr int64_t fewest_rows = 500;
constexpr int64_t fewest_bins = 16;
constexpr double prediction_tolerance = 0.01;  // a share of the prediction
constexpr double tracking_tolerance = 0.05;    // a difference of correlations
constexpr double guard_errors = 1.645;         // one-sided, at 5%
constexpr double hopeless_errors = 3;          // behind the leader, after a short round
constexpr double certain_errors = 5;           // ahead of Fisher, after a short round
constexpr int most_rounds = 5;

TrialPlan shortened(TrialPlan plan) {
  plan.trials = divide_up(plan.trials, 4);
  return plan;
}

/// The results of the rounds so far. A resumed selection starts over and finds them here.
class Journal {
 public:
  explicit Journal(const Context& context)
      : context_(context), state_(context.checkpoint.load(stage).value_or(StageState{})) {}

  std::vector<Scorecard> cards(const std::string& round, const Judge& judge, const TrialPlan& plan,
                               const std::vector<Candidate>& candidates) {
    if (!state_.reals.contains(round + "/0/diagnostics")) {
      std::vector<TrialMetric> trial_metrics;
      trial_metrics.reserve(candidates.size());
      for (const Candidate& candidate : candidates) trial_metrics.push_back(trial_metric(candidate.metric));
      size_t number = 0;
      for (Scorecard& card : hold_trials(context_.comm, plan, judge.make_trial, trial_metrics)) {
        const std::string name = fmt::format("{}/{}/", round, number++);
        for (const auto& [field, values] : tallies(card)) state_.reals[name + field] = std::move(*values);
        state_.reals[name + "diagnostics"] = {card.prediction, card.total_tracking};
      }
      finish_round(round);
    }
    std::vector<Scorecard> cards(candidates.size());
    for (size_t number = 0; number < cards.size(); ++number) {
      const std::string name = fmt::format("{}/{}/", round, number);
      for (const auto& [field, values] : tallies(cards[number])) *values = state_.reals.at(name + field);
      cards[number].prediction = state_.reals.at(name + "diagnostics")[0];
      cards[number].total_tracking = state_.reals.at(name + "diagnostics")[1];
    }
    return cards;
  }

  BinMoments moments(const TrialPlan& plan, const Counts& sample, const Metric& metric) {
    if (!state_.reals.contains("variance")) {
      BinMoments found = measure_bins(context_.comm, plan, sample, trial_metric(metric));
      state_.reals["variance"] = std::move(found.variance);
      state_.reals["covariance"] = std::move(found.covariance);
      finish_round("moments");
    }
    return {state_.reals["variance"], state_.reals["covariance"]};
  }

 private:
  static inline const Stage stage{"learn.select", 2};

  static std::array<std::pair<const char*, std::vector<double>*>, 4> tallies(Scorecard& card) {
    return {{{"row_sums", &card.by_row.sums},
             {"row_weights", &card.by_row.weights},
             {"trial_sums", &card.by_trial.sums},
             {"trial_weights", &card.by_trial.weights}}};
  }

  void finish_round(const std::string& round) {
    if (!round.starts_with("short")) context_.monitor.progress("choosing the metric", ++rounds_done_, most_rounds);
    if (context_.checkpoint.due()) context_.checkpoint.save(stage, state_);
  }

  const Context& context_;
  StageState state_;
  int rounds_done_ = 0;
};

class Selector {
 public:
  Selector(const Context& context, Corpus& corpus, const SelectionSettings& settings)
      : context_(context),
        statistics_(corpus.survey().statistics),
        sample_(draw_split_sample(context, corpus)),
        shares_(mean_shares(sample_->counts, sample_->choosing())),
        judge_(settings.criterion == Criterion::agreement ? agreement_judge(context, sample_)
               : settings.criterion == Criterion::labels  ? label_judge(context, corpus, settings.labels)
                                                          : davies_bouldin_judge(sample_, settings.clusters)),
        plan_(judge_.sample->choosing_plan(random_key(context.seed, "select.choose"), judge_.choosing_trials)),
        brisk_(settings.brisk),
        journal_(context),
        fisher_(fixed_metric("fisher", sample_->counts.bins)) {
    fisher_.name = "learned";
    result_.metric = fisher_;
    result_.rows = plan_.pool.size();
    result_.trials = plan_.trials;
  }

  void choose_weights(const Metric& fitted, bool try_as_fitted) {
    std::vector<Candidate> candidates{{"fisher", "", fisher_}};
    std::ranges::move(along_fitted_direction(fitted.lambda, shares_), std::back_inserter(candidates));
    std::ranges::move(along_idf(statistics_, shares_), std::back_inserter(candidates));
    if (try_as_fitted) candidates.push_back({"as fitted", "use the fitted parameters as they are", fitted});
    std::vector<TriedMove> dropped;
    if (brisk_) dropped = drop_hopeless(candidates);
    const std::vector<Scorecard> cards = journal_.cards("weights", judge_, plan_, candidates);
    const size_t best = weigh_against_fisher(candidates, cards);
    take(result_.moves[best], candidates[best], cards[best]);
    for (TriedMove& move : dropped) {
      move.score = cards[0].mean().value + move.gain.value;  // comparable with the scores of the whole round
      result_.moves.push_back(std::move(move));
    }
  }

  void choose_alpha() {
    try_move("alpha", with_damped_peaks(result_.metric));
    result_.selected = result_.metric;
  }

  void refine() {
    if (const std::optional<Candidate> candidate = refinement()) try_move("refinement", *candidate);
    result_.refined = result_.metric;
  }

  void guard() {
    if (result_.metric.alpha == fisher_.alpha && result_.metric.lambda == fisher_.lambda) return;
    const TrialPlan plan = judge_.sample->guard_plan(random_key(context_.seed, "select.guard"), judge_.guard_trials);
    const auto gains = [&](const char* round, const TrialPlan& held, double errors) {
      const std::vector<Scorecard> cards =
          journal_.cards(round, judge_, held, {{.metric = fisher_}, {.metric = result_.metric}});
      const Measured gain = cards[1].gain_over(cards[0]);
      const bool passed = gain.value > errors * gain.error;
      result_.guard = {held.judged.size(), cards[0].mean().value, cards[1].mean().value, gain, passed};
      return passed;
    };
    if (brisk_ && gains("short guard", shortened(plan), certain_errors)) return;
    if (!gains("guard", plan, guard_errors)) result_.metric = fisher_;
  }

  Selection finish() { return std::move(result_); }

 private:
  /// Holds a short round, and takes out the candidates that fall far behind the best move. Fisher, the first, stays.
  std::vector<TriedMove> drop_hopeless(std::vector<Candidate>& candidates) {
    const std::vector<Scorecard> cards = journal_.cards("short weights", judge_, shortened(plan_), candidates);
    const size_t leader = weigh_against_fisher(candidates, cards);
    std::vector<TriedMove> moves = std::exchange(result_.moves, {}), dropped;
    std::vector<Candidate> hopeful;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Measured lag = cards[leader].gain_over(cards[i]);
      if (i > 0 && lag.value > hopeless_errors * lag.error) {
        dropped.push_back(std::move(moves[i]));
      } else {
        hopeful.push_back(std::move(candidates[i]));
      }
    }
    candidates = std::move(hopeful);
    return dropped;
  }

  /// Records the first moves, and returns the best that could be taken: 0, which is Fisher, if there is none.
  size_t weigh_against_fisher(const std::vector<Candidate>& candidates, const std::vector<Scorecard>& cards) {
    card_ = cards[0];
    fisher_tracking_ = card_.total_tracking;
    size_t best = 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const TriedMove& move = weigh("weights", candidates[i], cards[i]);
      if (move.verdict == Verdict::outscored && move.score > result_.moves[best].score) best = i;
    }
    return best;
  }

  std::optional<Candidate> refinement() {
    if (too_small_to_select(statistics_)) return {};  // labels may judge a corpus that small
    const size_t trials = std::max<size_t>(judge_.choosing_trials, 4);
    const TrialPlan plan = sample_->choosing_plan(random_key(context_.seed, "select.reliability"), trials);
    const BinMoments moments = journal_.moments(plan, sample_->counts, result_.metric);
    const std::vector<double> reliability = bin_reliability(moments, sample_->counts, sample_->choosing());
    return reliability.empty() ? std::nullopt : with_reliable_bins(result_.metric, reliability, shares_);
  }

  /// Records a move from the present metric. One that could be taken counts as outscored until it is.
  TriedMove& weigh(const char* step, const Candidate& candidate, const Scorecard& card) {
    const Measured gain = card.gain_over(card_);
    Verdict verdict = Verdict::outscored;
    if (gain.value <= std::max(gain.error, judge_.least_gain * std::abs(card_.mean().value))) {
      verdict = Verdict::no_clear_gain;
    } else if (card.total_tracking > std::max(fisher_tracking_, 0.0) + tracking_tolerance) {
      verdict = Verdict::follows_totals;
    } else if (card.prediction < card_.prediction - prediction_tolerance * std::abs(card_.prediction)) {
      verdict = Verdict::predicts_worse;
    }
    result_.moves.push_back({step, candidate.name, candidate.meaning, card.mean().value, gain, card.prediction,
                             card.total_tracking, verdict});
    return result_.moves.back();
  }

  void take(TriedMove& move, const Candidate& candidate, const Scorecard& card) {
    move.verdict = Verdict::taken;
    result_.metric.alpha = candidate.metric.alpha;
    result_.metric.lambda = candidate.metric.lambda;
    card_ = card;
  }

  void try_move(const char* step, const Candidate& candidate) {
    const Scorecard card = journal_.cards(step, judge_, plan_, {candidate})[0];
    TriedMove& move = weigh(step, candidate, card);
    if (move.verdict == Verdict::outscored) take(move, candidate, card);
  }

  const Context& context_;
  const CorpusStatistics& statistics_;
  std::shared_ptr<const SplitSample> sample_;
  std::vector<double> shares_;
  Judge judge_;
  TrialPlan plan_;
  bool brisk_;
  Journal journal_;
  Metric fisher_;
  double fisher_tracking_ = 0;
  Scorecard card_;  // of result_.metric
  Selection result_;
};

}  // namespace

std::optional<std::string> too_small_to_select(const CorpusStatistics& statistics) {
  if (statistics.filled_rows < fewest_rows) {
    return fmt::format("there are too few rows to learn from ({}; it takes {})", statistics.filled_rows, fewest_rows);
  }
  const int64_t used = std::ranges::count_if(statistics.rows_using_bin, [](int64_t users) { return users > 0; });
  if (used < fewest_bins) {
    return fmt::format("there are too few bins in use to learn from ({}; it takes {})", used, fewest_bins);
  }
  return {};
}

Selection select_metric(const Context& context, Corpus& corpus, const Metric& fitted,
                        const SelectionSettings& settings) {
  const auto phase = context.monitor.phase("select");
  const WorkScope repeated(context.comm, Work::repeated);
  Selector selector(context, corpus, settings);
  selector.choose_weights(fitted, settings.try_as_fitted);
  selector.choose_alpha();
  selector.refine();
  selector.guard();
  return selector.finish();
}

}  // namespace aitch
