#include "metric/learn/selection.hpp"

#include <cmath>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "metric/learn/candidates.hpp"
#include "metric/learn/journal.hpp"

namespace aitch {
namespace {

constexpr int64_t fewest_rows = 500;
constexpr int64_t fewest_bins = 16;
constexpr double prediction_tolerance = 0.01;  // a share of the prediction
constexpr double tracking_tolerance = 0.05;    // a difference of correlations
constexpr double guard_errors = 1.645;         // one-sided, at 5%
constexpr double hopeless_errors = 3;          // behind the leader, after the early trials
constexpr double certain_errors = 5;           // ahead of Fisher, after the early trials
constexpr int most_rounds = 5;

bool leads(const Scorecard& card, const Scorecard& other, double errors) {
  const Measured gain = card.gain_over(other);
  return gain.value > errors * gain.error;
}

/// How one candidate did in a round.
struct Showing {
  Scorecard early;  // in its first quarter, if the selection is brisk
  Scorecard last;   // in all the trials that it took part in
  bool finished = true;
};

class Selector {
 public:
  Selector(const Context& context, Corpus& corpus, const SelectionSettings& settings)
      : context_(context),
        statistics_(corpus.survey().statistics),
        sample_(draw_split_sample(context, corpus, settings.brisk)),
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
    const auto hopeful = [&](const std::vector<Scorecard>& early, size_t i) {
      return i == 0 || std::ranges::none_of(early, [&](const Scorecard& rival) {
               return verdict_on(rival, early[0], early[0].total_tracking) == Verdict::outscored &&
                      leads(rival, early[i], hopeless_errors);
             });
    };
    const std::vector<Showing> showings = hold("weights", plan_, candidates, hopeful);
    present_ = showings[0];
    fisher_tracking_ = present_.last.total_tracking;

    size_t best = 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const TriedMove& move = weigh("weights", candidates[i], showings[i]);
      if (showings[i].finished && move.verdict == Verdict::outscored && move.score > result_.moves[best].score)
        best = i;
    }
    take(result_.moves[best], candidates[best], showings[best]);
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
    const std::vector<Showing> showings =
        hold("guard", plan, {{.metric = fisher_}, {.metric = result_.metric}},
             [](const std::vector<Scorecard>& early, size_t) { return !leads(early[1], early[0], certain_errors); });
    const Scorecard &fisher = showings[0].last, &candidate = showings[1].last;
    const bool passed = leads(candidate, fisher, guard_errors);
    result_.guard = {plan.judged.size(), fisher.mean().value, candidate.mean().value, candidate.gain_over(fisher),
                     passed};
    if (!passed) result_.metric = fisher_;
  }

  Selection finish() { return std::move(result_); }

 private:
  /// Holds a round. In a brisk selection, candidate i goes past the first quarter only if `goes_on(early cards, i)`.
  std::vector<Showing> hold(const std::string& round, TrialPlan plan, const std::vector<Candidate>& candidates,
                            const std::function<bool(const std::vector<Scorecard>&, size_t)>& goes_on) {
    std::vector<Showing> showings;
    std::vector<TrialMetric> field;
    field.reserve(candidates.size());
    for (const Candidate& candidate : candidates) field.push_back(trial_metric(candidate.metric));
    if (!brisk_ || plan.trials < 2) {
      for (const Scorecard& card : journal_.cards(round, judge_, plan, field)) showings.push_back({{}, card});
    } else {
      const size_t trials = std::exchange(plan.trials, divide_up(plan.trials, 4));
      const std::vector<Scorecard> early = journal_.cards("early " + round, judge_, plan, field);
      field.clear();
      for (size_t i = 0; i < early.size(); ++i) {
        showings.push_back({early[i], early[i], goes_on(early, i)});
        if (showings[i].finished) field.push_back(trial_metric(candidates[i].metric));
      }
      plan.skipped = std::exchange(plan.trials, trials - plan.trials);
      const std::vector<Scorecard> later = journal_.cards(round, judge_, plan, field);
      for (size_t i = 0, next = 0; i < showings.size(); ++i) {
        if (showings[i].finished) showings[i].last.extend(later[next++]);
      }
    }
    report_round();
    return showings;
  }

  void report_round() { context_.monitor.progress("choosing the metric", ++rounds_done_, most_rounds); }

  std::optional<Candidate> refinement() {
    if (too_small_to_select(statistics_)) return {};  // labels may judge a corpus that small
    const size_t trials = std::max<size_t>(judge_.choosing_trials, 4);
    const TrialPlan plan = sample_->choosing_plan(random_key(context_.seed, "select.reliability"), trials);
    const BinMoments moments = journal_.moments(plan, sample_->counts, result_.metric);
    report_round();
    const std::vector<double> reliability = bin_reliability(moments, sample_->counts, sample_->choosing());
    return reliability.empty() ? std::nullopt : with_reliable_bins(result_.metric, reliability, shares_);
  }

  Verdict verdict_on(const Scorecard& card, const Scorecard& present, double fisher_tracking) const {
    const Measured gain = card.gain_over(present);
    if (gain.value <= std::max(gain.error, judge_.least_gain * std::abs(present.mean().value))) {
      return Verdict::no_clear_gain;
    }
    if (card.total_tracking > std::max(fisher_tracking, 0.0) + tracking_tolerance) return Verdict::follows_totals;
    const bool worse = card.prediction < present.prediction - prediction_tolerance * std::abs(present.prediction);
    return worse ? Verdict::predicts_worse : Verdict::outscored;
  }

  /// Records a move from the present metric. One that could be taken counts as outscored until it is.
  TriedMove& weigh(const char* step, const Candidate& candidate, const Showing& showing) {
    const Scorecard &card = showing.last, &present = showing.finished ? present_.last : present_.early;
    const double luck = present.mean().value - present_.last.mean().value;  // of the early trials, or 0
    result_.moves.push_back({step, candidate.name, candidate.meaning, card.mean().value - luck, card.gain_over(present),
                             card.prediction, card.total_tracking, verdict_on(card, present, fisher_tracking_)});
    return result_.moves.back();
  }

  void take(TriedMove& move, const Candidate& candidate, const Showing& showing) {
    move.verdict = Verdict::taken;
    result_.metric.alpha = candidate.metric.alpha;
    result_.metric.lambda = candidate.metric.lambda;
    present_ = showing;
  }

  void try_move(const char* step, const Candidate& candidate) {
    const Showing showing = hold(step, plan_, {candidate}, [&](const std::vector<Scorecard>& early, size_t) {
      return !leads(present_.early, early[0], hopeless_errors);
    })[0];
    TriedMove& move = weigh(step, candidate, showing);
    if (move.verdict == Verdict::outscored) take(move, candidate, showing);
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
  Showing present_;  // of result_.metric
  int rounds_done_ = 0;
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
