#pragma once

#include <cmath>

#include "aitch/result.hpp"

#pragma GCC visibility push(default)

namespace aitch {

/// A line of overall.csv. Only the tested column has a `p`, and the last line is the residual.
struct OverallTerm {
  std::string term;
  std::int64_t df = 0;
  double r2 = NAN, f = NAN, p = NAN;
};

/// A line of bins.csv. With several levels, the change is the largest of any over the first; with a number, it is for
/// each unit of that.
struct BinChange {
  std::string group;    // "all" for the whole rows
  std::string feature;  // the bin's name, or else its number
  double log2_change = NAN, p = NAN, q = NAN;
  std::string description;  // its taxon or symbol, if it has one
};

/// A line of shares.csv.
struct ShareChange {
  std::string group;
  std::vector<double> shares;  // its mean share of a unit's rows, at each level; just one if a number was tested
  double log2_change = NAN, p = NAN, q = NAN;
};

/// What differs between the levels of a column. It is the same on all ranks.
class Contrast : public Result {
 public:
  explicit Contrast(const Result& result);

  /// Empty if a number was tested.
  std::vector<std::string> levels() const { return part("contrast").names("level_names"); }
  std::vector<OverallTerm> overall() const;
  /// Group by group, and in each the smallest p first.
  std::vector<BinChange> bins() const;
  /// Empty if there are no groups.
  std::vector<ShareChange> shares() const;
  /// The finding, as the report gives it.
  std::vector<std::string> sentences() const;
};

}  // namespace aitch

#pragma GCC visibility pop
