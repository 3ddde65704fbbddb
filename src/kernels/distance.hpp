#pragma once

#include "core/rows.hpp"

namespace aitch {

/// How two points are compared. What the points are for each is said at Mapper.
enum class Distance { angle, hellinger, euclidean, total_variation, chi2, jensen_shannon, aitchison };

/// Whether the points are unit vectors.
inline bool is_angular(Distance kind) { return kind == Distance::angle || kind == Distance::hellinger; }

/// Whether the distance grows with the chord between points of length 1 or less, so that gaps can screen for it.
inline bool follows_chord(Distance kind) { return is_angular(kind) || kind == Distance::euclidean; }

/// The distance as results store it. Equal points give exactly 0. Both have one layout and `bins` bins.
float distance(Distance kind, PointView a, PointView b, size_t bins);

/// The same from `a` to each of the `points` that are `chosen`, and several times as quick for short dense ones.
void distances(Distance kind, PointView a, const Points& points, std::span<const uint32_t> chosen,
               std::span<float> out);

/// The rough distances that gaps stand for, in a kind that follows the chord; they are typically within 3e-5.
void distances_from_gaps(Distance kind, std::span<const int32_t> gaps, std::span<float> out);

}  // namespace aitch
