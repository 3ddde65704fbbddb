#pragma once

#include <vector>

namespace aitch {

/// A measured figure and its standard error.
struct Measured {
  double value = 0;
  double error = 0;
};

/// Weighted scores, totalled in groups.
struct Tally {
  std::vector<double> sums;  // of weight times score
  std::vector<double> weights;
};

/// How one metric did over some trials. Higher scores are better.
struct Scorecard {
  Tally by_row;  // of the sample
  Tally by_trial;
  double prediction = 0;      // see TrialScores; the mean over the trials
  double total_tracking = 0;  // likewise

  /// The weighted mean. Rows and trials are both random, and the error is the larger of the two that they give.
  Measured mean() const;
  /// The paired difference from another metric in the same trials.
  Measured gain_over(const Scorecard& other) const;
  /// Adds the same metric's further trials on the same sample.
  void extend(const Scorecard& later);
};

}  // namespace aitch
