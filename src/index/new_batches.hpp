#pragma once

#include "batches/factors.hpp"
#include "index/novelty.hpp"

namespace aitch {

/// The correction of the queries' batches toward an atlas, which stays where it is. It keeps a reference to that.
class NewBatches {
 public:
  /// Collective. The reference has anchors.
  NewBatches(const Context& context, Corpus& queries, Batches batches, const Reference& reference, Novelty& novelty);

  // Nothing else is collective.

  const Batches& batches() const { return batches_; }
  size_t count_of(BatchFit fit) const { return std::ranges::count(fits_, fit); }
  /// `batches` has the batch of each row.
  PlacedRows place(Counts rows, std::span<const int32_t> batches) const;
  /// By how much the batch's rows that have partners still fit in worse than those partners do.
  float handicap(int32_t batch) const { return handicaps_[batch]; }

 private:
  Batches batches_;
  const Reference& reference_;
  Points factors_;
  std::optional<Shifts> shifts_;
  std::vector<BatchFit> fits_;
  std::vector<float> handicaps_;
};

}  // namespace aitch
