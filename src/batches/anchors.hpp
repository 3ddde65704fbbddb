#pragma once

#include "batches/batches.hpp"

namespace aitch {

class Bundle;

/// Which batch each anchor is of. The anchors of a large batch are a *block* of their own; the others share the last.
struct AnchorLayout {
  std::vector<int32_t> batches;
  std::vector<int64_t> block_ends;
};

/// A bounded sample of a study, whole on every rank. An atlas saves it, so that queries can be set against counts.
struct Anchors {
  AnchorLayout layout;
  std::vector<int64_t> rows;
  Counts counts;               // sparse, and as they were given
  std::vector<float> factors;  // one for each count; none if the atlas was not corrected

  Anchors() = default;
  /// Collective. From all the rows, as one batch.
  Anchors(const Context& context, Corpus& corpus);
  /// Collective. The first rows in the samples of the largest batches.
  Anchors(Corpus& corpus, const Batches& batches, const BatchSamples& samples);
  /// From an index with so many bins.
  Anchors(const Bundle& index, size_t bins);

  size_t size() const { return rows.size(); }
  /// `of_batches` has a row of factors for each batch.
  void take_factors(const Points& of_batches);
  Counts corrected() const;
  /// Leaves only these anchors, whose places ascend.
  void keep(std::span<const uint32_t> places);

  /// Collective. The result must outlive the commit.
  [[nodiscard]] std::vector<float> add_to(BundleWriter& writer) const;
};

}  // namespace aitch
