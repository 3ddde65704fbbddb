#pragma once

#include <cstdint>
#include <span>

#include "core/buffer.hpp"

/// Sweeps over one rank's part of a sparse graph. Each node's terms are summed in the order of its edges.
namespace aitch::kernels {

/// The edges of node i are `offsets[i]` up to `offsets[i + 1]`, and their `ends` index the arrays that are swept.
struct Edges {
  std::span<const int64_t> offsets;
  std::span<const int32_t> ends;
  std::span<const float> weights;

  size_t nodes() const { return offsets.size() - 1; }
};

/// Vectors are multiplied a *strip* at a time, which is quickest if a node's entries fill two cache lines. A column's
/// bits do not depend on the width.
inline constexpr size_t wide_strip = 32, half_strip = 16, narrow_strip = 4;

/// One step of a three-term recurrence, on strips of one of those widths: `previous = a (edges * current) + b current +
/// c previous`.
void advance_recurrence(const Edges& edges, size_t width, const float* current, float* previous, float a, float b,
                        float c);

/// A place on a map, or a force on one.
struct Place {
  float x = 0, y = 0;
};

/// Each node is pushed by this many consecutive ones of the repelling places.
inline constexpr size_t repellers_per_node = 32;
/// Added to a squared distance, so that the push between near places stays bounded.
inline constexpr float repulsion_softening = 0.05F;

struct Repellers {
  std::span<const float> x, y;
  std::span<const uint32_t> firsts;  // for each node
  float weight;
};

/// The forces of UMAP's objective with the kernel 1 / (1 + d^2). An edge pulls by `weight d / (1 + d^2)`, and a
/// repeller pushes by `weight d / ((softening + d^2) (1 + d^2))`.
void layout_forces(const Edges& edges, std::span<const Place> places, const Repellers& repellers,
                   std::span<Place> forces);

}  // namespace aitch::kernels
