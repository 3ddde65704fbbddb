#pragma once

#include "medoids/cost_scale.hpp"

namespace aitch {

/// The rows of one rank on which medoids are judged, each with its two nearest medoids. That is enough to price the
/// swap of a candidate for every medoid at once (Schubert and Rousseeuw 2021). A medoid's *slot* is its place in the
/// list. The state follows from the medoids alone, not from the swaps that led to them.
class AssignedSample {
 public:
  struct Choice {
    int32_t key = CostScale::farthest_key;
    int32_t slot = INT32_MAX;
    int32_t cost = 0;
    bool before(int32_t other_key, int32_t other_slot) const {
      return key != other_key ? key < other_key : slot < other_slot;
    }
  };

  /// `rows` are points of `scale`, which it keeps a reference to.
  AssignedSample(const CostScale& scale, std::vector<uint32_t> rows, Points medoids);

  const CostScale& scale() const { return scale_; }
  std::span<const uint32_t> rows() const { return rows_; }
  const Points& medoids() const { return medoids_; }
  const Choice& nearest(size_t member) const { return nearest_[member]; }
  const Choice& second(size_t member) const { return second_[member]; }
  /// This rank's part.
  int64_t total_cost() const;

  /// This rank's part of the change in total cost if candidate c took slot s, at `s * candidates.size() + c`.
  std::vector<int64_t> price_swaps(const Points& candidates) const;

  /// The keys between each candidate and all the members, one candidate a row.
  Rows<int32_t> keys_to(const Points& candidates) const;

  /// price_swaps for one candidate, given its row of keys_to.
  std::vector<int64_t> price_swaps(std::span<const int32_t> keys) const;

  void swap(size_t slot, PointView candidate, std::span<const int32_t> keys);

  /// Candidate i is to take `slots[i]`, after those before it have taken theirs; the slots differ. Returns this rank's
  /// part of the change that each makes. Their running sums are upper bounds, as a third medoid is never considered.
  std::vector<int64_t> price_in_turn(const Points& candidates, std::span<const int32_t> slots) const;

  /// Candidate i takes `slots[i]`.
  void swap_all(const Points& candidates, std::span<const int32_t> slots);

 private:
  void assign_all();
  /// Finds the two nearest medoids of these members afresh.
  void reassign(std::span<const uint32_t> members);
  void reprice(std::span<const uint32_t> members);
  std::vector<uint32_t> within_second(std::span<const int32_t> keys) const;

  const CostScale& scale_;
  std::vector<uint32_t> rows_;
  Points medoids_;
  std::vector<Choice> nearest_, second_;
  std::vector<int64_t> removal_costs_;  // of each slot, with no replacement
};

}  // namespace aitch
