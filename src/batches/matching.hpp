#pragma once

#include "batches/anchors.hpp"
#include "kernels/panel.hpp"

namespace aitch {

/// What a batch of queries is called.
inline constexpr int32_t new_batch = -1;

/// Factors are fitted to rows that were matched in so many directions.
inline constexpr size_t matching_axes = 48;

/// A batch is moved only if its squared gap from its partners is this many times what noise would give.
inline constexpr double beyond_noise = 1.3;

struct Matches {
  struct Pair {
    uint32_t row, anchor;
  };
  std::vector<Pair> pairs;
  double step = 0;  // the part of the way to its partners that the batch is to go, as they are coming to meet it
};

/// Pairs the rows of a batch with their mutual neighbours in each block of the anchors (after Haghverdi and others,
/// 2018). Nothing is collective.
class Matcher {
 public:
  struct Shape {
    float unevenness = 0;  // 1 if all the variance is in one direction, and least for a ball of noise
    float variance = 0;

    bool operator<(const Shape& other) const {
      return std::pair(unevenness, variance) < std::pair(other.unevenness, other.variance);
    }
  };

  /// The `points` have length 1.
  Matcher(Points points, const AnchorLayout& layout);

  const Points& points() const { return points_; }
  /// No row is paired with an anchor of its own batch, nor with one of a batch that is `apart`.
  Matches match(const Points& rows, int32_t batch, std::span<const int32_t> apart = {}) const;

 private:
  bool is_another_kind(const Points& rows, std::span<const Matches::Pair> pairs, std::span<const uint32_t> block) const;

  Points points_;
  AnchorLayout layout_;
  Panel panel_;
  std::vector<float> near_own_;  // each anchor's squared chord to its nearest in its own block, on average
  Shape clearest_;               // of the blocks
};

/// The share of the points' neighbours that are from other batches, over the share that chance would give.
double mixing_of(const Points& points, std::span<const int32_t> batches);

}  // namespace aitch
