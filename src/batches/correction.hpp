#pragma once

#include "batches/factors.hpp"
#include "batches/shifts.hpp"

namespace aitch {

/// The correction of a study's own batches toward each other. It keeps references to the corpus and the batches.
/// Everything but the accessors is collective.
class Correction {
 public:
  /// Fits the factors.
  Correction(const Context& context, Corpus& corpus, const Metric& metric, const Batches& batches);

  /// The rows with their factors.
  Corpus& corpus() { return corrected_ ? *corrected_ : corpus_; }
  bool has_factors() const { return corrected_.has_value(); }

  /// Fits the shifts, and applies them to the points of the corrected rows. `positions` has, for each of this rank's
  /// rows of the corpus, that of its point.
  void shift(SimilarRows& rows, std::span<const int64_t> positions);

  Anchors anchors;
  Points factors;              // of the counts; a row for each batch
  std::vector<BatchFit> fits;  // of each batch
  std::optional<Shifts> shifts;
  double mixing_before = 1, mixing_after = 1;  // of the anchors

 private:
  FactorFitter fitter_for(const Points& anchor_rows) const;
  void fit_factors(const Metric& metric);

  const Context& context_;
  Corpus& corpus_;
  const Batches& batches_;
  BatchSamples samples_;
  std::unique_ptr<RowSource> source_;
  std::optional<Corpus> corrected_;
};

}  // namespace aitch
