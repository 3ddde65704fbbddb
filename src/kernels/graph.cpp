#include "kernels/graph.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/graph.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using StripTag = hn::CappedTag<float, 16>;
constexpr size_t strip_lanes = hn::MaxLanes(StripTag());

template <size_t Width>
void advance_strip(const Edges& edges, const float* HWY_RESTRICT current, float* HWY_RESTRICT previous, float a,
                   float b, float c) {
  using Tag = hn::CappedTag<float, std::min<size_t>(Width, 16)>;
  constexpr size_t lanes = hn::MaxLanes(Tag()), vectors = Width / lanes;
  const Tag d;
  const int32_t* ends = edges.ends.data();
  const float* weights = edges.weights.data();
  constexpr int64_t ahead = 2048 / std::max<int64_t>(Width, 16);  // edges whose far strips are on their way
  const int64_t last = edges.offsets.back() - 1;
  const auto add_edge = [&](hn::Vec<Tag>* sums, int64_t edge) HWY_ATTR {
    const float* later = current + static_cast<size_t>(ends[std::min(edge + ahead, last)]) * Width;
    for (size_t i = 0; i < Width; i += 16) __builtin_prefetch(later + i);
    const auto weight = Set(d, weights[edge]);
    const float* strip = current + static_cast<size_t>(ends[edge]) * Width;
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; ++i) sums[i] = MulAdd(weight, Load(d, strip + i * lanes), sums[i]);
  };
  for (size_t node = 0; node < edges.nodes(); ++node) {
    hn::Vec<Tag> even[vectors], odd[vectors];
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; ++i) even[i] = odd[i] = Zero(d);
    int64_t edge = edges.offsets[node];
    const int64_t end = edges.offsets[node + 1];
    for (; edge + 4 <= end; edge += 4) {
      add_edge(even, edge);
      add_edge(odd, edge + 1);
      add_edge(even, edge + 2);
      add_edge(odd, edge + 3);
    }
    for (; edge < end; ++edge) add_edge(even, edge);
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; ++i) {
      const size_t at = node * Width + i * lanes;
      const auto own = MulAdd(Set(d, b), Load(d, current + at), Mul(Set(d, c), Load(d, previous + at)));
      Store(MulAdd(Set(d, a), Add(even[i], odd[i]), own), d, previous + at);
    }
  }
}

void advance(const Edges& edges, size_t width, const float* current, float* previous, float a, float b, float c) {
  if (width == wide_strip) return advance_strip<wide_strip>(edges, current, previous, a, b, c);
  if (width == half_strip) return advance_strip<half_strip>(edges, current, previous, a, b, c);
  advance_strip<narrow_strip>(edges, current, previous, a, b, c);
}

void sum_forces(const Edges& edges, std::span<const Place> places, const Repellers& repellers,
                std::span<Place> forces) {
  const StripTag d;
  const auto one = Set(d, 1.0F), softening = Set(d, repulsion_softening), push = Set(d, repellers.weight);
  // The far places of many nodes are fetched ahead by plain loads, which on most processors beat gathers.
  constexpr size_t together = 64;
  Buffer<Place> far;
  int64_t first_edge = 0;
  // Other ranks' places have just arrived, and reach the cache far sooner in order.
  for (size_t ghost = edges.nodes(); ghost < places.size(); ghost += 64 / sizeof(Place))
    __builtin_prefetch(&places[ghost], 0, 2);
  for (size_t node = 0; node < edges.nodes(); ++node) {
    if (node % together == 0) {
      first_edge = edges.offsets[node];
      const size_t count = edges.offsets[std::min(node + together, edges.nodes())] - first_edge;
      far.resize(std::max(far.size(), count + strip_lanes), Place());
      for (size_t i = 0; i < count; ++i) far[i] = places[edges.ends[first_edge + i]];
    }
    const auto x = Set(d, places[node].x), y = Set(d, places[node].y);
    auto along_x = Zero(d), along_y = Zero(d);
    for (int64_t edge = edges.offsets[node], end = edges.offsets[node + 1]; edge < end; edge += strip_lanes) {
      hn::Vec<StripTag> far_x, far_y;
      LoadInterleaved2(d, &far[edge - first_edge].x, far_x, far_y);
      const auto dx = Sub(far_x, x), dy = Sub(far_y, y);
      const auto pull =
          Div(load_padded(d, &edges.weights[edge], end - edge, 0.0F), MulAdd(dx, dx, MulAdd(dy, dy, one)));
      along_x = MulAdd(pull, dx, along_x);
      along_y = MulAdd(pull, dy, along_y);
    }
    for (size_t i = repellers.firsts[node], end = i + repellers_per_node; i < end; i += strip_lanes) {
      const auto dx = Sub(x, LoadU(d, &repellers.x[i])), dy = Sub(y, LoadU(d, &repellers.y[i]));
      const auto square = MulAdd(dx, dx, Mul(dy, dy));
      const auto strength = Div(push, Mul(Add(square, softening), Add(square, one)));
      along_x = MulAdd(strength, dx, along_x);
      along_y = MulAdd(strength, dy, along_y);
    }
    forces[node] = {GetLane(SumOfLanes(d, along_x)), GetLane(SumOfLanes(d, along_y))};
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(advance);
HWY_EXPORT(sum_forces);

void advance_recurrence(const Edges& edges, size_t width, const float* current, float* previous, float a, float b,
                        float c) {
  HWY_DYNAMIC_DISPATCH(advance)(edges, width, current, previous, a, b, c);
}

void layout_forces(const Edges& edges, std::span<const Place> places, const Repellers& repellers,
                   std::span<Place> forces) {
  HWY_DYNAMIC_DISPATCH(sum_forces)(edges, places, repellers, forces);
}

}  // namespace aitch::kernels
#endif
