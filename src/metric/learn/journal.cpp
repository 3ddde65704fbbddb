#include "metric/learn/journal.hpp"

#include <fmt/core.h>

namespace aitch {
namespace {

const Stage select_stage{"learn.select", 2};

std::array<std::pair<const char*, std::vector<double>*>, 4> tallies(Scorecard& card) {
  return {{{"row_sums", &card.by_row.sums},
           {"row_weights", &card.by_row.weights},
           {"trial_sums", &card.by_trial.sums},
           {"trial_weights", &card.by_trial.weights}}};
}

}  // namespace

Journal::Journal(const Context& context)
    : context_(context), state_(context.checkpoint.load(select_stage).value_or(StageState{})) {}

std::vector<Scorecard> Journal::cards(const std::string& round, const Judge& judge, const TrialPlan& plan,
                                      std::span<const TrialMetric> trial_metrics) {
  if (!trial_metrics.empty() && !state_.reals.contains(round + "/0/diagnostics")) {
    size_t number = 0;
    for (Scorecard& card : hold_trials(context_.comm, plan, judge.make_trial, trial_metrics)) {
      const std::string name = fmt::format("{}/{}/", round, number++);
      for (const auto& [field, values] : tallies(card)) state_.reals[name + field] = std::move(*values);
      state_.reals[name + "diagnostics"] = {card.prediction, card.total_tracking};
    }
    save_if_due();
  }
  std::vector<Scorecard> cards(trial_metrics.size());
  for (size_t number = 0; number < cards.size(); ++number) {
    const std::string name = fmt::format("{}/{}/", round, number);
    for (const auto& [field, values] : tallies(cards[number])) *values = state_.reals.at(name + field);
    cards[number].prediction = state_.reals.at(name + "diagnostics")[0];
    cards[number].total_tracking = state_.reals.at(name + "diagnostics")[1];
  }
  return cards;
}

BinMoments Journal::moments(const TrialPlan& plan, const Counts& sample, const Metric& metric) {
  if (!state_.reals.contains("variance")) {
    BinMoments found = measure_bins(context_.comm, plan, sample, trial_metric(metric));
    state_.reals["variance"] = std::move(found.variance);
    state_.reals["covariance"] = std::move(found.covariance);
    save_if_due();
  }
  return {state_.reals["variance"], state_.reals["covariance"]};
}

void Journal::save_if_due() {
  if (context_.checkpoint.due()) context_.checkpoint.save(select_stage, state_);
}

}  // namespace aitch
