#pragma once

#include "metric/learn/trials.hpp"
#include "table/corpus.hpp"

namespace aitch {

/// A bounded sample that is whole on every rank. Its first rows are kept from every choice, for the guard.
struct SplitSample {
  static constexpr size_t usual_trial_rows = 2000;

  Counts counts;
  size_t trial_rows = usual_trial_rows;

  Range held_out() const { return {0, static_cast<int64_t>(std::min(trial_rows, counts.size() / 3))}; }
  Range choosing() const { return {held_out().end, static_cast<int64_t>(counts.size())}; }
  TrialPlan choosing_plan(uint64_t key, size_t trials) const { return {key, trials, trial_rows, choosing()}; }
  TrialPlan guard_plan(uint64_t key, size_t trials) const { return {key, trials, trial_rows, choosing(), held_out()}; }
};

/// A criterion of --select, ready to hold trials on its sample.
struct Judge {
  std::shared_ptr<const SplitSample> sample;
  TrialMaker make_trial;
  size_t choosing_trials = 1;
  size_t guard_trials = 1;
  double least_gain = 0;  // the share of the score that a move must add
};

// All of these are collective.

/// For a `brisk` selection, a trial has fewer rows where they are long.
std::shared_ptr<const SplitSample> draw_split_sample(const Context& context, Corpus& corpus, bool brisk);

/// Split-bin agreement. The less the halves agree, the noisier it is, and the more trials it holds.
Judge agreement_judge(const Context& context, const std::shared_ptr<const SplitSample>& sample);

/// The Davies-Bouldin index of K-medoids clusters, negated so that higher is better.
Judge davies_bouldin_judge(const std::shared_ptr<const SplitSample>& sample, size_t clusters);

/// The share of a labelled row's seven nearest labelled rows that have its label. `labels` are those of this rank's
/// rows, empty ones too, with -1 for none. Throws InputError if they are too few or all alike.
Judge label_judge(const Context& context, Corpus& corpus, std::span<const int32_t> labels);

}  // namespace aitch
