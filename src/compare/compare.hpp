#pragma once

#include "compare/compared_metrics.hpp"
#include "metric/learn/scorecard.hpp"

namespace aitch {

/// One metric's scores, with standard errors. Each is absent where the rows or the labels are too few for it.
struct Standing {
  std::optional<Measured> agreement, agreement_gain;  // gains are paired differences from the first metric
  std::optional<Measured> accuracy, accuracy_gain;
  std::optional<Measured> ari, nmi, f_beta;
};

struct Comparison {
  static constexpr size_t splits = 3;
  static constexpr size_t clusterings = 6;

  size_t rows = 0;  // of the sample
  size_t rows_per_split = 0;
  size_t labelled_rows = 0;
  size_t clusters = 0;  // the classes in the sample
  size_t rows_per_clustering = 0;
  std::vector<Standing> standings;  // one for each metric
};

/// Collective. As many rows as these metrics can be compared on in tens of seconds of one core, by counted work.
size_t affordable_rows(Corpus& corpus, std::span<const ComparedMetric> compared);

/// Collective. Scores the metrics on one sample of up to `rows` rows, which takes labelled rows first. `labels` are
/// those of this rank's rows, empty ones too, or none at all.
Comparison compare_metrics(const Context& context, Corpus& corpus, std::span<const int32_t> labels,
                           std::span<const ComparedMetric> compared, size_t rows);

}  // namespace aitch
