#pragma once

#include <memory>

#include "metric/learn/scorecard.hpp"
#include "metric/learn/split_trial.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// Which rows of a sample each trial takes: all the `judged` ones, and then a fresh draw from the `pool`.
struct TrialPlan {
  uint64_t key = 0;
  size_t trials = 0;
  size_t rows = 0;  // of one trial, at most
  Range pool;
  Range judged;        // if there are any, only their scores count
  size_t skipped = 0;  // trials that an earlier plan with this key has held

  std::vector<int64_t> rows_of(size_t trial) const;
  uint64_t key_of(size_t trial) const;
};

/// Sets up a trial on these rows of the sample, with a key for its own random choices.
using TrialMaker = std::function<std::unique_ptr<Trial>(const std::vector<int64_t>& rows, uint64_t key)>;

/// Keeps a reference to `sample`.
TrialMaker split_trials(const Counts& sample);

// These are collective. The sample is whole on every rank, and the ranks share out the work.

/// Every metric in every trial of the plan.
std::vector<Scorecard> hold_trials(Communicator& comm, const TrialPlan& plan, const TrialMaker& make_trial,
                                   std::span<const TrialMetric> trial_metrics);

/// Summed over the trials of the plan.
BinMoments measure_bins(Communicator& comm, const TrialPlan& plan, const Counts& sample, const TrialMetric& tried);

/// The split-bin agreement (see SplitTrial) of each metric, as a share from about 0 to 1, all on the same rows and
/// splits: `mean()` of a card gives it with its standard error, and `gain_over()` a paired difference. `sample` holds
/// filled rows, of which each split draws `rows_per_split`. With 20 rows or fewer every score is 0.
std::vector<Scorecard> split_bin_agreement(const Context& context, const Counts& sample,
                                           std::span<const TrialMetric> trial_metrics, size_t splits = 4,
                                           size_t rows_per_split = 2000);

}  // namespace aitch
