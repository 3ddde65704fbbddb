#pragma once

#include "scores/scoring.hpp"
#include "table/corpus.hpp"

namespace aitch {

struct PairedAccuracy {
  Estimate first, second;
  Estimate difference;  // first minus second, row by row
};

/// Collective. Leave-one-out 7-NN accuracy under two metrics, by exact search within one bounded sample of the labelled
/// rows. `labels` are those of all this rank's rows. The counts are 0 if too few rows are labelled.
PairedAccuracy paired_accuracy(const Context& context, Corpus& corpus, std::span<const int32_t> labels,
                               const Metric& first, const Metric& second);

}  // namespace aitch
