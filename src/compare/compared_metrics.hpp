#pragma once

#include "metric/learn/trial.hpp"
#include "table/corpus.hpp"

namespace aitch {

/// One row of a comparison.
struct ComparedMetric {
  std::string name;
  TrialMetric on_rows;
  /// For split-bin agreement. A projection is fitted afresh within each half: one that had seen both would carry each
  /// row's noise from one half to the other.
  TrialMetric on_halves;
};

ComparedMetric compared_metric(std::string name, Metric metric, uint64_t seed);

/// Collective. The usual single-cell recipe: log1p of counts per 10,000, up to 50 principal components, and cosine.
ComparedMetric single_cell_recipe(const Context& context, Corpus& corpus);

}  // namespace aitch
