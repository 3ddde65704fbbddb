#pragma once

#include <cstdint>
#include <span>

/// The inner loops of CostScale and CostTable.
namespace aitch::kernels {

/// Costs have 12 bits, so that 16 of them add up in 16.
inline constexpr uint16_t highest_table_cost = (1 << 12) - 1;
/// A block holds, for each member in turn, its costs to this many candidates.
inline constexpr size_t block_candidates = 64;
inline constexpr int slot_bits = 8;

/// `out = distances * factor`, cut to a whole number. NaN, and anything larger, give `highest`.
void fix_costs(std::span<const float> distances, float factor, float highest, int32_t* out);

/// `out = costs * factor`, rounded, and at most highest_table_cost.
void coarsen_costs(std::span<const int32_t> costs, float factor, uint16_t* out);

/// Offers one medoid to every member. `nearest` and `second` hold a cost above a slot.
void offer_medoid(std::span<const uint16_t> costs, uint32_t slot, uint32_t* nearest, uint32_t* second);

/// A member, and its costs to its two nearest medoids.
struct Ceilings {
  uint32_t member;
  uint16_t nearest, second;
};

/// For each candidate of the block, the sums of these members' costs if none may exceed the one ceiling or the other.
void sum_under_ceilings(const uint16_t* block, std::span<const Ceilings> members, uint32_t* under_nearest,
                        uint32_t* under_second);

}  // namespace aitch::kernels
