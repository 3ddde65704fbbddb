#pragma once

#include "metric/learn/judge.hpp"

namespace aitch {

/// The results of a selection's rounds so far, with their checkpoint. A resumed selection starts over and finds them
/// here. Everything is collective.
class Journal {
 public:
  explicit Journal(const Context& context);

  std::vector<Scorecard> cards(const std::string& round, const Judge& judge, const TrialPlan& plan,
                               std::span<const TrialMetric> trial_metrics);
  BinMoments moments(const TrialPlan& plan, const Counts& sample, const Metric& metric);

 private:
  void save_if_due();

  const Context& context_;
  StageState state_;
};

}  // namespace aitch
