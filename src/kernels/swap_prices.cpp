#include "kernels/swap_prices.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/swap_prices.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

void fix(std::span<const float> distances, float factor, float highest, int32_t* out) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> integers;
  for (size_t i = 0; i < distances.size(); i += Lanes(d)) {
    const auto cost = Mul(load_padded(d, &distances[i], distances.size() - i, 0.0F), Set(d, factor));
    store_part(ConvertTo(integers, IfThenElse(Lt(cost, Set(d, highest)), cost, Set(d, highest))), integers, out + i,
               distances.size() - i);
  }
}

void coarsen(std::span<const int32_t> costs, float factor, uint16_t* HWY_RESTRICT out) {
  const auto ceiling = static_cast<int32_t>(std::min(highest_table_cost / factor, 0x1p30F));
  for (size_t i = 0; i < costs.size(); ++i) {
    out[i] = static_cast<uint16_t>(
        static_cast<int32_t>(static_cast<float>(std::min(costs[i], ceiling)) * factor * 2 + 1) / 2);
  }
}

void offer(std::span<const uint16_t> costs, uint32_t slot, uint32_t* HWY_RESTRICT nearest,
           uint32_t* HWY_RESTRICT second) {
  for (size_t i = 0; i < costs.size(); ++i) {
    const uint32_t offered = uint32_t{costs[i]} << slot_bits | slot, held = nearest[i], next = second[i];
    second[i] = std::min(next, std::max(held, offered));
    nearest[i] = std::min(held, offered);
  }
}

void sum_under(const uint16_t* block, std::span<const Ceilings> members, uint32_t* HWY_RESTRICT under_nearest,
               uint32_t* HWY_RESTRICT under_second) {
  constexpr size_t run = UINT16_MAX / highest_table_cost;
  const hn::CappedTag<int16_t, block_candidates / 2> d;  // signed minima are in more instruction sets
  const hn::RebindToUnsigned<decltype(d)> unsigned_tag;
  std::fill_n(under_nearest, block_candidates, 0);
  std::fill_n(under_second, block_candidates, 0);
  HWY_ALIGN uint16_t near_sums[block_candidates], far_sums[block_candidates];
  for (size_t first = 0; first < members.size(); first += run) {
    for (size_t column = 0; column < block_candidates; column += 2 * Lanes(d)) {
      auto near0 = Zero(unsigned_tag), near1 = near0, far0 = near0, far1 = near0;
      for (const Ceilings& each : members.subspan(first, std::min(run, members.size() - first))) {
        const auto* costs = reinterpret_cast<const int16_t*>(block + each.member * block_candidates + column);
        const auto costs0 = LoadU(d, costs), costs1 = LoadU(d, costs + Lanes(d));
        const auto near = Set(d, static_cast<int16_t>(each.nearest)), far = Set(d, static_cast<int16_t>(each.second));
        near0 = Add(near0, BitCast(unsigned_tag, Min(costs0, near)));
        near1 = Add(near1, BitCast(unsigned_tag, Min(costs1, near)));
        far0 = Add(far0, BitCast(unsigned_tag, Min(costs0, far)));
        far1 = Add(far1, BitCast(unsigned_tag, Min(costs1, far)));
      }
      Store(near0, unsigned_tag, near_sums + column);
      Store(near1, unsigned_tag, near_sums + column + Lanes(d));
      Store(far0, unsigned_tag, far_sums + column);
      Store(far1, unsigned_tag, far_sums + column + Lanes(d));
    }
    for (size_t i = 0; i < block_candidates; ++i) {
      under_nearest[i] += near_sums[i];
      under_second[i] += far_sums[i];
    }
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(fix);
HWY_EXPORT(coarsen);
HWY_EXPORT(offer);
HWY_EXPORT(sum_under);

void fix_costs(std::span<const float> distances, float factor, float highest, int32_t* out) {
  HWY_DYNAMIC_DISPATCH(fix)(distances, factor, highest, out);
}

void coarsen_costs(std::span<const int32_t> costs, float factor, uint16_t* out) {
  HWY_DYNAMIC_DISPATCH(coarsen)(costs, factor, out);
}

void offer_medoid(std::span<const uint16_t> costs, uint32_t slot, uint32_t* nearest, uint32_t* second) {
  HWY_DYNAMIC_DISPATCH(offer)(costs, slot, nearest, second);
}

void sum_under_ceilings(const uint16_t* block, std::span<const Ceilings> members, uint32_t* under_nearest,
                        uint32_t* under_second) {
  HWY_DYNAMIC_DISPATCH(sum_under)(block, members, under_nearest, under_second);
}

}  // namespace aitch::kernels
#endif
