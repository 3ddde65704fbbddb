#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <numeric>
#include "kernels/distance.hpp"

namespace aitch {

/// Denoising: a unit row F(x) becomes `F(x) basis - mean`, scaled back to length 1.
struct Projection {
  std::vector<double> basis;  // bins by components, row-major
  std::vector<double> mean;   // one a component
  size_t components() const { return mean.size(); }
};

struct Metric {
  std::string name;  // of a fixed metric, or "learned"
  Distance distance = Distance::angle;
  std::vector<double> alpha;   // angular distances only: one a bin, positive
  std::vector<double> lambda;  // likewise, and summing to 1
  double pseudocount = 0;      // Distance::aitchison only
  std::optional<Projection> projection;

  /// 0 without denoising.
  size_t components() const { return projection ? projection->components() : 0; }
};

/// What fixed metrics need to know of a corpus.
struct CorpusStatistics {
  int64_t non_zeros() const { return std::reduce(rows_using_bin.begin(), rows_using_bin.end()); }

  int64_t filled_rows = 0;
  std::vector<int64_t> rows_using_bin;
  double smallest_positive = 0;
  bool whole_counts = true;
};

/// Every name that --metric takes, synonyms included.
const std::vector<std::string>& fixed_metric_names();

/// Throws InputError for an unknown name.
Distance fixed_metric_distance(std::string_view name);

/// Whether fixed_metric reads the statistics for this name.
bool needs_statistics(std::string_view name);

/// Without a `pseudocount`, log-ratio metrics take 1 for whole counts, and else half the smallest positive value.
Metric fixed_metric(std::string_view name, size_t bins, const CorpusStatistics& statistics = {},
                    std::optional<double> pseudocount = {});

/// ln((1 + rows) / (1 + rows using the bin)) + 1
std::vector<double> inverse_document_frequency(const CorpusStatistics& statistics);

}  // namespace aitch
