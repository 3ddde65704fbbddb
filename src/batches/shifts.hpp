#pragma once

#include "batches/matching.hpp"
#include "core/named_arrays.hpp"
#include "similarity/similarity.hpp"

namespace aitch {

/// How far each batch's points are moved, in each of some overlapping regions of the data. A point keeps its length,
/// and moves only in its Similarity::dense_parts. Nothing is collective.
class Shifts {
 public:
  /// None yet, in regions that suit so many rows and batches. They are found among the anchors' `leading_scores`.
  Shifts(const Points& leading_scores, size_t width, int64_t rows, size_t batches, uint64_t seed);
  explicit Shifts(const NamedArrays& stored);
  void store(NamedArrays& stored) const;

  /// How many values of a point can move.
  static size_t width_of(const Similarity& similarity, PointView point);

  /// Adds the next batch, from the `matches` of its `sample`, which is this `share` of it. Unless the batch is
  /// `known_to_differ`, it stays where it is if noise could account for its shifts.
  void fit(const Similarity& similarity, const PlacedRows& sample, double share, const Points& anchors,
           const Matches& matches, bool known_to_differ);
  /// Collective. Joins the batches that the ranks have added.
  void gather(Communicator& comm) { shifts_ = comm.concatenate_rows(shifts_); }

  bool moves(size_t batch) const;
  void apply(const Similarity& similarity, size_t batch, PointView leading_scores, std::span<float> point) const;

 private:
  /// How much a row belongs to each region; it sums to 1.
  std::vector<float> memberships(PointView leading_scores) const;

  Points centres_;
  Points shifts_;  // for each batch, a row for each region
};

}  // namespace aitch
