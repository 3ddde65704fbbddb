#include "core/neighbor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

#include "core/hash.hpp"

namespace aitch {
namespace {

void sort_neighbors(std::span<Neighbor> neighbors) {
  if (std::is_sorted(neighbors.begin(), neighbors.end())) return;
  const auto fits_a_word = [](const Neighbor& one) {
    return !std::signbit(one.distance) && one.position <= UINT32_MAX;
  };
  if (!std::ranges::all_of(neighbors, fits_a_word)) return std::sort(neighbors.begin(), neighbors.end());
  // The bits of floats that are not negative rise as the floats do.
  thread_local std::vector<uint64_t> words;
  thread_local const hwy::Sorter sorter;
  words.resize(neighbors.size());
  std::ranges::transform(neighbors, words.begin(), [](const Neighbor& one) {
    return uint64_t{std::bit_cast<uint32_t>(one.distance)} << 32 | static_cast<uint64_t>(one.position);
  });
  sorter(words.data(), words.size(), hwy::SortAscending());
  std::ranges::transform(words, neighbors.begin(), [](uint64_t word) {
    return Neighbor(std::bit_cast<float>(static_cast<uint32_t>(word >> 32)), static_cast<uint32_t>(word));
  });
}

/// Keeps the first entry of each row.
void drop_repeats(std::vector<Neighbor>& neighbors) {
  thread_local std::vector<int64_t> seen;
  seen.assign(std::bit_ceil(2 * neighbors.size()), -1);
  std::erase_if(neighbors, [](const Neighbor& one) {
    size_t slot = mix(one.position) & (seen.size() - 1);
    while (seen[slot] >= 0 && seen[slot] != one.position) slot = (slot + 1) & (seen.size() - 1);
    return std::exchange(seen[slot], one.position) >= 0;
  });
}

}  // namespace

void NeighborLists::merge(size_t query, std::span<const Neighbor> neighbors, bool distinct) {
  const std::span<Neighbor> list(&entries_[query * k_], k_);
  if (distinct && !list[0].found() && neighbors.size() >= k_ && std::is_sorted(neighbors.begin(), neighbors.end())) {
    std::copy_n(neighbors.data(), k_, list.data());
    return;
  }
  thread_local std::vector<Neighbor> offered, merged;
  offered.assign(neighbors.begin(), neighbors.end());
  std::erase_if(offered, [&](const Neighbor& one) { return !(one < list.back()); });
  sort_neighbors(offered);
  if (list[0].found()) {
    merged.clear();
    std::set_union(list.begin(), std::ranges::partition_point(list, &Neighbor::found), offered.begin(), offered.end(),
                   std::back_inserter(merged));
    offered.swap(merged);
  }
  if (!distinct || list[0].found()) drop_repeats(offered);
  std::copy_n(offered.begin(), std::min(k_, offered.size()), list.begin());
}

}  // namespace aitch
