#pragma once

#include "parallel/context.hpp"
#include "stages/shard.hpp"

namespace aitch {

/// What parts a row's point from its true place. They are scaled so that Likeness::unlikeness needs no other factor.
struct PointTerms {
  float filler;       // the coordinate that makes the point a unit vector
  float along;        // how far the point lies along the mean that its rare bins still hold
  float truly_along;  // and how far it should
};

/// The atlas's similarity s: that of the centred rows, blended with two low-rank views of them. The rows become unit
/// points whose angles put them in nearly the order of s, so that any search can propose neighbours; and a few terms
/// for each row turn an angle into s itself.
struct Likeness {
  Shard points;
  std::vector<PointTerms> terms;
  double chord_scale = 1;
  Points outline;  // each row in a few leading directions, as a unit vector

  size_t axes = 0;
  double share = 0;  // of the variance, which the axes hold
  double mix = 0;    // the weight of each view

  /// 1 - s, from the squared chord between two points. It is the same from either end.
  float unlikeness(double squared_chord, const PointTerms& a, const PointTerms& b) const {
    const auto squared = [](double difference) { return difference * difference; };
    return static_cast<float>(chord_scale * squared_chord - squared(a.filler - b.filler) - squared(a.along - b.along) +
                              squared(a.truly_along - b.truly_along));
  }
};

/// Collective. Takes unit rows, and frees them as it goes.
Likeness make_likeness(const Context& context, Shard rows);

}  // namespace aitch
