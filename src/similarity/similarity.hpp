#pragma once

#include <array>

#include "similarity/axes.hpp"

namespace aitch {

/// A row's hubness is its mean similarity to this many of the rows most like it.
inline constexpr size_t hubness_neighbors = 10;

/// The atlas's distance, which counts the hubness of both rows against them, so that hubs lose their pull.
inline float hub_corrected(float dissimilarity, float hubness, float other_hubness) {
  return std::max(0.0F, dissimilarity + (hubness + other_hubness) / 2);
}

/// What parts a row's point from its true place. They are scaled so that Similarity::dissimilarity needs no other
/// factor.
struct PointTerms {
  float filler = 0;       // the coordinate that makes the point a unit vector
  float along = 0;        // how far the point lies along the mean that its rare bins still hold
  float truly_along = 0;  // and how far it should
};

struct PlacedRows {
  Points points;
  std::vector<PointTerms> terms;
  Points leading_scores;  // the rows in a few leading directions, as unit vectors
};

inline constexpr size_t wide_axes = 128, narrow_axes = 32;

/// The atlas's similarity s: that of the centred rows, blended with two low-rank views of them. A row becomes a unit
/// *point*, whose angles put the rows in nearly the order of s, so that any search can propose neighbours; and a few
/// terms for each row turn an angle into s itself. For long, noisy rows the views stand alone, as *short vectors*.
class Similarity {
 public:
  /// `share` is that of the variance which the axes hold, and `most_excess` the largest Centring::Terms::excess.
  Similarity(Centring centring, Axes axes, double share, double most_excess);
  /// Of short vectors.
  explicit Similarity(Axes axes);
  explicit Similarity(const NamedArrays& stored);
  void store(NamedArrays& stored) const;

  bool is_short() const { return !centring_; }
  /// Of a short vector.
  size_t width() const { return wide_.size() + narrow_.size(); }
  size_t axes() const { return axes_.size(); }
  double share() const { return share_; }
  /// The weight of each view.
  double mix() const { return mix_; }
  /// What a squared chord between points counts for in 1 - s.
  double chord_scale() const { return chord_scale_; }

  /// 1 - s, from the squared chord between two points. It is the same from either end.
  float dissimilarity(double squared_chord, const PointTerms& a, const PointTerms& b) const {
    const auto squared = [](double difference) { return difference * difference; };
    return static_cast<float>(chord_scale_ * squared_chord - squared(a.filler - b.filler) - squared(a.along - b.along) +
                              squared(a.truly_along - b.truly_along));
  }

  /// Room for the points of `count` rows, which have `entries` stored values in all.
  Points make_points(size_t count, size_t entries) const;
  /// Appends the point of a unit row whose `scores` along the axes are known.
  PointTerms append(PointView row, std::span<const float> scores, Points& points) const;
  /// The points of any unit rows.
  PlacedRows place(const Points& rows) const;
  /// The two stretches of a point's values that every point has, and that can be moved without upsetting its terms.
  template <class T>
  std::array<std::span<T>, 2> dense_parts(std::span<T> point) const {
    if (!centring_) return {point};
    return {point.first(centring_->common_columns()), point.last(tail_size()).first(tail_size() - 2)};
  }
  // For short vectors: the scores of unit rows, their vectors, and the leading directions of those.
  Points scores(const Points& rows) const { return axes_.scores(rows); }
  Points short_vectors(const Points& scores) const;
  Points leading_of(const Points& short_vectors) const;

  /// Appends a row in a few leading directions, as a unit vector.
  void append_leading(std::span<const float> scores, Points& leading_scores) const;

 private:
  size_t tail_size() const { return (mix_ > 0 ? wide_.size() + narrow_.size() : 0) + 2; }

  std::optional<Centring> centring_;
  Axes axes_;
  double share_, most_excess_, mix_, chord_scale_;
  std::vector<float> wide_, narrow_;  // each view's weights on the scores
};

/// One rank's rows under a Similarity.
struct SimilarRows {
  Similarity similarity;
  Shard points;
  std::vector<PointTerms> terms;
  Points leading_scores;
};

/// Collective. Takes unit rows, and frees them as it goes.
SimilarRows fit_similarity(const Context& context, Shard rows, bool dense_if_small = false);

}  // namespace aitch
