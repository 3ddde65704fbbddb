#pragma once

#include <array>
#include <cstddef>

namespace aitch::report {

/// Six of Okabe and Ito's colours. Each later one is the farthest from those before it, for normal sight and for the
/// three kinds of dichromacy at once. Past these, colours return with another shape.
inline constexpr std::array palette{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
                                    "#443311", "#221188", "#cccc77", "#660044", "#9977ff", "#ee2255",
                                    "#aaddbb", "#990088", "#445500", "#eebbdd"};

/// SVG paths round the origin, about 2 wide: a disc, a triangle, a cross and a square.
inline constexpr std::array shapes{"M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0z", "M0-1.4l1.35 2.35h-2.7z",
                                   "M-.4-1.3h.8v.9h.9v.8h-.9v.9h-.8v-.9h-.9v-.8h.9z", "M-.9-.9h1.8v1.8h-1.8z"};

/// From low to high. It darkens steadily, so it needs no colour vision.
inline constexpr std::array ramp{"#f3dc6b", "#7cc47f", "#2a9598", "#34588f", "#3a0b57"};

constexpr const char* cluster_colour(size_t cluster) { return palette[cluster % palette.size()]; }
constexpr size_t cluster_shape(size_t cluster) { return cluster / palette.size() % shapes.size(); }

}  // namespace aitch::report
