#include "medoids/joint_swaps.hpp"

#include <numeric>
#include <set>

#include "medoids/candidates.hpp"
#include "parallel/profile.hpp"

namespace aitch {
namespace {

/// A swap that would lower the cost, if it were the only one.
struct Offer {
  int64_t change, position;
  int32_t slot;
  auto operator<=>(const Offer&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Collective. The best first.
std::vector<Offer> find_offers(Communicator& comm, const Shard& shard, const AssignedSample& sample,
                               std::span<const int64_t> candidates) {
  constexpr size_t most_per_candidate = 8;  // many want the same few slots, those of the least useful medoids
  std::vector<Offer> offers, own;
  const size_t step = batch_size_for(candidates.size());
  for (size_t first = 0; first < candidates.size(); first += step) {
    const std::span<const int64_t> batch = candidates.subspan(first, std::min(step, candidates.size() - first));
    std::vector<int64_t> changes = sample.price_swaps(replicate_candidates(comm, shard, batch));
    comm.sum_in_place(changes);
    const WorkScope scope(comm, Work::repeated);
    for (size_t i = 0; i < batch.size(); ++i) {
      own.clear();
      for (int32_t slot = 0; slot < sample.medoids().size(); ++slot) {
        if (const int64_t change = changes[slot * batch.size() + i]; change < 0)
          own.push_back({change, batch[i], slot});
      }
      std::ranges::sort(own);
      std::copy_n(own.begin(), std::min(own.size(), most_per_candidate), std::back_inserter(offers));
    }
  }
  std::ranges::sort(offers);
  return offers;
}

/// Collective. Makes the best offers that share no slot and no candidate, but for those that the others spoil.
int64_t accept_offers(Communicator& comm, const Shard& shard, AssignedSample& sample, std::span<int64_t> medoids,
                      std::span<const Offer> offers) {
  std::vector<int64_t> entering;
  std::vector<int32_t> slots;
  std::vector<bool> taken(medoids.size());
  for (const Offer& offer : offers) {
    if (taken[offer.slot] || std::ranges::find(entering, offer.position) != entering.end()) continue;
    taken[offer.slot] = true;
    entering.push_back(offer.position);
    slots.push_back(offer.slot);
  }
  Points points = replicate_candidates(comm, shard, entering);
  std::vector<int64_t> changes = sample.price_in_turn(points, slots);
  comm.sum_in_place(changes);

  std::vector<size_t> kept;
  for (size_t i = 0; i < changes.size(); ++i) {
    if (changes[i] >= 0) continue;
    entering[kept.size()] = entering[i];
    slots[kept.size()] = slots[i];
    kept.push_back(i);
  }
  if (kept.empty()) return 0;
  points = points.take(kept);
  slots.resize(kept.size());
  changes.resize(kept.size());
  if (kept.back() >= kept.size()) {  // a price counted on a swap that is now left out
    changes = sample.price_in_turn(points, slots);
    comm.sum_in_place(changes);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  const size_t made = std::ranges::min_element(changes) - changes.begin() + 1;
  sample.swap_all(points, std::span(slots).first(made));
  for (size_t i = 0; i < made; ++i) medoids[slots[i]] = entering[i];
  return -changes[made - 1];
}

}  // namespace

int64_t swap_jointly(Communicator& comm, const Shard& shard, AssignedSample& sample, std::span<int64_t> medoids,
                     std::vector<int64_t> candidates) {
  constexpr size_t most_passes = 4, runners_up = 64;  // the best of those left over get another chance, at new prices
  int64_t gained = 0;
  for (size_t pass = 0; pass < most_passes; ++pass) {
    const std::vector<Offer> offers = find_offers(comm, shard, sample, candidates);
    if (offers.empty()) break;
    gained += accept_offers(comm, shard, sample, medoids, offers);
    std::set<int64_t> passed_over(medoids.begin(), medoids.end());
    candidates.clear();
    for (const Offer& offer : offers) {
      if (candidates.size() < runners_up && passed_over.insert(offer.position).second)
        candidates.push_back(offer.position);
    }
  }
  return gained;
}

}  // namespace aitch
