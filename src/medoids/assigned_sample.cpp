#include "medoids/assigned_sample.hpp"

#include "kernels/select.hpp"

namespace aitch {
namespace {

/// What a candidate at `cost` saves one member: whichever medoid leaves, and in addition if it is the member's own.
struct Savings {
  int32_t anyway, if_own_leaves;
};

Savings savings_of(int32_t cost, const AssignedSample::Choice& nearest, const AssignedSample::Choice& second) {
  return {std::max(0, nearest.cost - cost), second.cost - std::min(std::max(cost, nearest.cost), second.cost)};
}

void offer(AssignedSample::Choice& nearest, AssignedSample::Choice& second, int32_t key, int32_t slot) {
  if (second.before(key, slot)) return;
  second = {key, slot};
  if (!nearest.before(key, slot)) std::swap(nearest, second);
}

}  // namespace

AssignedSample::AssignedSample(const CostScale& scale, std::vector<uint32_t> rows, Points medoids)
    : scale_(scale),
      rows_(std::move(rows)),
      medoids_(std::move(medoids)),
      nearest_(rows_.size()),
      second_(rows_.size()) {
  assign_all();
}

int64_t AssignedSample::total_cost() const {
  int64_t total = 0;
  for (const Choice& choice : nearest_) total += choice.cost;
  return total;
}

void AssignedSample::assign_all() {
  removal_costs_.assign(medoids_.size(), 0);
  const std::vector<uint32_t> all = numbers_in({0, static_cast<int64_t>(rows_.size())});
  reassign(all);
  reprice(all);
}

void AssignedSample::reassign(std::span<const uint32_t> members) {
  std::vector<uint32_t> rows;
  rows.reserve(members.size());
  for (const uint32_t member : members) rows.push_back(rows_[member]);
  std::vector<int32_t> others;
  scale_.for_each_row(rows, medoids_, [&](size_t i, std::span<const int32_t> keys) {
    const auto slot = static_cast<int32_t>(kernels::place_of_minimum(keys));
    others.assign(keys.begin(), keys.end());
    others[slot] = CostScale::farthest_key;
    const auto next = static_cast<int32_t>(kernels::place_of_minimum(others));
    nearest_[members[i]] = {keys[slot], slot};
    second_[members[i]] = keys.size() == 1 ? Choice() : Choice{keys[next], next};
  });
}

void AssignedSample::reprice(std::span<const uint32_t> members) {
  std::vector<int32_t> costs;
  costs.reserve(2 * members.size());
  for (const uint32_t member : members) costs.insert(costs.end(), {nearest_[member].key, second_[member].key});
  scale_.keys_to_costs(costs);
  for (size_t i = 0; i < members.size(); ++i) {
    nearest_[members[i]].cost = costs[2 * i];
    second_[members[i]].cost = std::max(costs[2 * i], costs[2 * i + 1]);
    removal_costs_[nearest_[members[i]].slot] += second_[members[i]].cost - costs[2 * i];
  }
}

std::vector<int64_t> AssignedSample::price_swaps(const Points& candidates) const {
  const size_t count = candidates.size();
  std::vector<int64_t> changes(medoids_.size() * count), saved_anyway(count);
  std::vector<int32_t> places(count), costs(count);
  scale_.for_each_row(rows_, candidates, [&](size_t member, std::span<const int32_t> keys) {
    const Choice nearest = nearest_[member], second = second_[member];
    const size_t found = kernels::collect_at_most(keys, second.key, places.data());
    for (size_t i = 0; i < found; ++i) costs[i] = keys[places[i]];
    scale_.keys_to_costs({costs.data(), found});
    int64_t* own = &changes[nearest.slot * count];
    for (size_t i = 0; i < found; ++i) {
      const Savings savings = savings_of(costs[i], nearest, second);
      saved_anyway[places[i]] += savings.anyway;
      own[places[i]] -= savings.if_own_leaves;
    }
  });
  for (size_t slot = 0; slot < medoids_.size(); ++slot) {
    for (size_t i = 0; i < count; ++i) changes[slot * count + i] += removal_costs_[slot] - saved_anyway[i];
  }
  return changes;
}

Rows<int32_t> AssignedSample::keys_to(const Points& candidates) const {
  Rows<int32_t> all(rows_.size(), false);
  all.values.resize(rows_.size() * candidates.size());
  scale_.for_each_row(rows_, candidates, [&](size_t member, std::span<const int32_t> keys) {
    for (size_t i = 0; i < keys.size(); ++i) all.values[i * all.bins + member] = keys[i];
  });
  return all;
}

std::vector<uint32_t> AssignedSample::within_second(std::span<const int32_t> keys) const {
  std::vector<uint32_t> members;
  for (uint32_t member = 0; member < keys.size(); ++member) {
    if (keys[member] <= second_[member].key) members.push_back(member);
  }
  return members;
}

std::vector<int64_t> AssignedSample::price_swaps(std::span<const int32_t> keys) const {
  const std::vector<uint32_t> members = within_second(keys);
  std::vector<int32_t> costs(members.size());
  for (size_t i = 0; i < members.size(); ++i) costs[i] = keys[members[i]];
  scale_.keys_to_costs(costs);
  std::vector<int64_t> changes = removal_costs_;
  int64_t saved_anyway = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const Savings savings = savings_of(costs[i], nearest_[members[i]], second_[members[i]]);
    saved_anyway += savings.anyway;
    changes[nearest_[members[i]].slot] -= savings.if_own_leaves;
  }
  for (int64_t& change : changes) change -= saved_anyway;
  return changes;
}

void AssignedSample::swap(size_t slot, PointView candidate, std::span<const int32_t> keys) {
  if (medoids_.sparse) {
    Points medoids(medoids_.bins, true);
    for (size_t i = 0; i < medoids_.size(); ++i) medoids.append(i == slot ? candidate : medoids_[i]);
    medoids_ = std::move(medoids);
  } else {
    std::ranges::copy(candidate.values, medoids_.values_of(slot).begin());
  }

  std::vector<uint32_t> changed, to_reassign;
  for (uint32_t member = 0; member < keys.size(); ++member) {
    Choice &nearest = nearest_[member], &second = second_[member];
    const bool lost = nearest.slot == slot || second.slot == slot;
    if (!lost && keys[member] > second.key) continue;
    changed.push_back(member);
    removal_costs_[nearest.slot] -= second.cost - nearest.cost;
    if (lost && keys[member] >= second.key) {
      to_reassign.push_back(member);  // some third medoid may now be among its two
      continue;
    }
    if (nearest.slot == slot) nearest = second;
    if (lost) second = {};
    offer(nearest, second, keys[member], static_cast<int32_t>(slot));
  }
  reassign(to_reassign);
  reprice(changed);
}

std::vector<int64_t> AssignedSample::price_in_turn(const Points& candidates, std::span<const int32_t> slots) const {
  const size_t count = slots.size();
  std::vector<size_t> turn_of(medoids_.size(), count);
  for (size_t turn = 0; turn < count; ++turn) turn_of[slots[turn]] = turn;
  std::vector<int64_t> changes(count);
  std::vector<int32_t> costs(count + 1), turns(count + 1);  // of each new choice of one member
  scale_.for_each_row(rows_, candidates, [&](size_t member, std::span<const int32_t> keys) {
    const Choice nearest = nearest_[member], second = second_[member];
    const size_t nearest_leaves = turn_of[nearest.slot];
    const size_t second_leaves = medoids_.size() > 1 ? turn_of[second.slot] : 0;
    int32_t held = nearest.key, best_new = CostScale::farthest_key;
    size_t moves = 0;
    for (size_t turn = 0; turn < count; ++turn) {
      best_new = std::min(best_new, keys[turn]);
      const int32_t fallback = turn < second_leaves ? second.key : CostScale::farthest_key;
      const int32_t key = std::min(best_new, turn < nearest_leaves ? nearest.key : fallback);
      costs[moves] = key;
      turns[moves] = static_cast<int32_t>(turn);
      moves += static_cast<size_t>(key != std::exchange(held, key));
    }
    scale_.keys_to_costs({costs.data(), moves});
    for (size_t i = 0; i < moves; ++i) changes[turns[i]] += costs[i] - (i == 0 ? nearest.cost : costs[i - 1]);
  });
  return changes;
}

void AssignedSample::swap_all(const Points& candidates, std::span<const int32_t> slots) {
  std::vector<uint32_t> sources = numbers_in({0, std::ssize(medoids_)});
  for (size_t i = 0; i < slots.size(); ++i) sources[slots[i]] = static_cast<uint32_t>(medoids_.size() + i);
  medoids_.append(candidates);
  medoids_ = medoids_.take(sources);
  assign_all();
}

}  // namespace aitch
