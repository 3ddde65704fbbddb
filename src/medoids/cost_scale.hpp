#pragma once

#include <functional>

#include "kernels/keys.hpp"

namespace aitch {

/// How medoid search compares one rank's points with a few replicated ones. A pair's *key* is an integer that grows
/// with its distance: that of a KeyPanel or, where those will not do, the bits of the distance itself. Its *cost* is
/// the distance in fixed point, so that sums of costs are exact.
class CostScale {
 public:
  /// A key beyond all others, which stands for the second medoid when there is only one.
  static constexpr int32_t farthest_key = INT32_MAX;

  /// Keeps a reference to `points`. No distance exceeds `diameter`, and no Aitchison point's length half of it.
  CostScale(Distance kind, const Points& points, double diameter);

  const Points& points() const { return points_; }
  double distance_of(double cost) const { return cost / costs_per_unit_; }

  bool too_rough_for(double distance) const { return key_scale_.too_rough_for(distance); }
  void set_precise(bool precise) { precise_ = precise; }

  /// Calls `visit(i, keys)` for each i, with the keys between point `rows[i]` and all the `others`.
  void for_each_row(std::span<const uint32_t> rows, const Points& others,
                    const std::function<void(size_t, std::span<const int32_t>)>& visit) const;

  void keys_to_costs(std::span<int32_t> keys) const;

 private:
  KeyScale key_scale_;
  const Points& points_;
  double costs_per_unit_;
  bool precise_ = false;
  KeyedRows keyed_;
  mutable Buffer<float> distances_;
};

}  // namespace aitch
