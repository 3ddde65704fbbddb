#pragma once

#include <array>

#include "metric/learn/trial.hpp"

namespace aitch {

/// For each bin, over the rows of a trial, in square roots of shares.
struct BinMoments {
  std::vector<double> variance;
  std::vector<double> covariance;  // with the mean of the neighbours that the other half of the bins finds
};

/// Split-bin agreement. The bins are dealt at random into two halves, and each half finds every row's nearest rows on
/// its own. A row scores the share of neighbours that both found, less what chance would give lists with such hubs.
/// Its weight is 4 m (1 - m), with m of its mass in one half: a lopsided split says little about it.
class SplitTrial : public Trial {
 public:
  static constexpr size_t neighbors = 10;

  /// `rows` are filled, and `key` decides the split.
  SplitTrial(const Counts& rows, uint64_t key);

  std::vector<int32_t> search(const TrialMetric& tried, Slice slice) const override;
  TrialScores tally(const TrialMetric& tried, std::span<const int32_t> members) const override;

  /// With the nearest fiftieth of the rows as neighbours, in the same two steps.
  std::vector<int32_t> search_widely(const TrialMetric& tried, Slice slice = {}) const;
  BinMoments moments(std::span<const int32_t> members) const;

 private:
  struct Half {
    std::vector<int32_t> bins;  // ascending
    Counts counts;              // of the members, with the other half's bins emptied
    Points roots;               // square roots of shares of the whole row, in this half's bins alone
  };

  bool playable() const { return members_.size() > 2 * neighbors; }
  Points narrowed(const Points& points, const Half& half) const;
  /// The lists of one half, and then those of the other.
  std::vector<int32_t> nearest(const TrialMetric& tried, size_t count, Slice slice) const;
  std::array<NearestLists, 2> lists_of_halves(std::span<const int32_t> members) const;

  std::vector<int32_t> place_in_half_;  // of each bin
  std::array<Half, 2> halves_;
  std::vector<size_t> members_;     // the rows with mass in both halves
  std::vector<double> log_totals_;  // of the members
  std::vector<double> weights_;     // of all rows
};

}  // namespace aitch
