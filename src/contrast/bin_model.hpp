#pragma once

#include "contrast/linear_model.hpp"

namespace aitch {

/// The fit of one bin after another, to the counts of the observations of a design. Nothing is collective.
class BinModel {
 public:
  /// `common` has the counts of some common bins, a line for each, from which the observations' sizes are found.
  BinModel(Design design, std::span<const double> totals, const Rows<double>& common, bool are_counts, uint64_t key);

  /// Whether a design has replicates of each level, and leaves something to test.
  static bool is_testable(const Design& design);

  /// Appends the bin's fit to `fits`, unless it is too rare. It uses up the `counts`.
  void fit(int32_t bin, std::span<double> counts, std::vector<double>& fits) const;

  struct Outcome {
    int32_t bin;
    double log2_change, p;
  };
  /// From the fits of all bins, in the order in which they were made.
  std::vector<Outcome> test(std::span<const double> fits) const;

 private:
  Design design_;
  LinearModel model_;
  uint64_t key_;
  std::vector<double> chances_;  // of keeping a count
  std::vector<double> sizes_;    // after that, with a mean of 1
  double least_holders_, least_count_;
};

/// Of the coefficients of several levels, the one farthest from 0.
inline double largest_change(std::span<const double> coefficients) {
  return *std::ranges::max_element(coefficients, {}, [](double change) { return std::abs(change); });
}

}  // namespace aitch
