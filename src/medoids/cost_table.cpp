#include "medoids/cost_table.hpp"

#include <array>
#include <numeric>

namespace aitch {

using kernels::block_candidates;
using kernels::highest_table_cost;
using kernels::slot_bits;

CostTable::CostTable(const CostScale& scale, std::vector<uint32_t> rows, double ceiling)
    : scale_(scale),
      rows_(std::move(rows)),
      per_cost_(static_cast<float>(highest_table_cost / std::max(ceiling, 1.0))) {}

void CostTable::append(const Points& candidates) {
  if (candidates.empty()) return;
  const size_t first = std::exchange(size_, size_ + candidates.size());
  columns_.resize(size_);
  while (blocks_.size() * block_candidates < size_) blocks_.emplace_back(rows_.size() * block_candidates, 0);
  std::vector<int32_t> costs;
  scale_.for_each_row(rows_, candidates, [&](size_t member, std::span<const int32_t> keys) {
    costs.assign(keys.begin(), keys.end());
    scale_.keys_to_costs(costs);
    for (size_t next = first, count = 0; next < size_; next += count) {
      count = std::min(size_, round_up(next + 1, block_candidates)) - next;
      kernels::coarsen_costs({&costs[next - first], count}, per_cost_,
                             &blocks_[next / block_candidates][member * block_candidates + next % block_candidates]);
    }
  });
}

CostTable::Clusters CostTable::assign(const Medoids& medoids) {
  const size_t members = rows_.size();
  constexpr uint32_t slot_mask = (1 << slot_bits) - 1, none = uint32_t{highest_table_cost} << slot_bits | slot_mask;
  Buffer<uint32_t> nearest(members, none), second(members, none);
  for (uint32_t slot = 0; slot < medoids.size(); ++slot) {
    Buffer<uint16_t>& column = columns_[medoids[slot]];
    if (column.empty()) {
      column.resize(members);
      for (size_t member = 0; member < members; ++member) column[member] = cost(member, medoids[slot]);
    }
    kernels::offer_medoid(column, slot, nearest.data(), second.data());
  }
  Clusters clusters{Buffer<kernels::Ceilings>(members), std::vector<size_t>(medoids.size())};
  for (const uint32_t choice : nearest) ++clusters.ends[choice & slot_mask];
  std::exclusive_scan(clusters.ends.begin(), clusters.ends.end(), clusters.ends.begin(), size_t{0});
  for (uint32_t member = 0; member < members; ++member) {
    clusters.members[clusters.ends[nearest[member] & slot_mask]++] = {
        member, static_cast<uint16_t>(nearest[member] >> slot_bits),
        static_cast<uint16_t>(second[member] >> slot_bits)};
  }
  return clusters;
}

std::vector<int32_t> CostTable::nearest_slots(const Medoids& medoids) {
  const Clusters clusters = assign(medoids);
  std::vector<int32_t> slots(rows_.size());
  for (size_t slot = 0, i = 0; slot < medoids.size(); ++slot) {
    for (; i < clusters.ends[slot]; ++i) slots[clusters.members[i].member] = static_cast<int32_t>(slot);
  }
  return slots;
}

std::vector<uint32_t> CostTable::price_swaps(std::span<const Medoids> sets) {
  const size_t slots = sets[0].size();
  std::vector<Clusters> assigned;
  assigned.reserve(sets.size());
  for (const Medoids& medoids : sets) assigned.push_back(assign(medoids));
  std::vector<uint32_t> totals(sets.size() * slots * size_);
  std::array<uint32_t, block_candidates> under_nearest, under_second, if_all_stay;
  for (size_t first = 0; first < size_; first += block_candidates) {  // a block stays in cache for all the sets
    const size_t count = std::min(block_candidates, size_ - first);
    for (size_t set = 0; set < sets.size(); ++set) {
      const Clusters& clusters = assigned[set];
      uint32_t* own = &totals[set * slots * size_ + first];
      if_all_stay.fill(0);
      for (size_t slot = 0, start = 0; slot < slots; start = clusters.ends[slot++]) {
        kernels::sum_under_ceilings(blocks_[first / block_candidates].data(),
                                    std::span(clusters.members).subspan(start, clusters.ends[slot] - start),
                                    under_nearest.data(), under_second.data());
        for (size_t i = 0; i < block_candidates; ++i) {
          if_all_stay[i] += under_nearest[i];
          under_second[i] -= under_nearest[i];
        }
        std::copy_n(under_second.begin(), count, own + slot * size_);
      }
      for (size_t slot = 0; slot < slots; ++slot) {
        for (size_t i = 0; i < count; ++i) own[slot * size_ + i] += if_all_stay[i];
      }
    }
  }
  return totals;
}

}  // namespace aitch
