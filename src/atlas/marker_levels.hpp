#pragma once

#include "table/corpus.hpp"

namespace aitch {

/// What one pass over the counts finds for the report. A bin's level in a row is the root of its share of that row.
struct MarkerLevels {
  std::vector<double> totals;  // of this rank's rows
  Points sampled;  // for each of this rank's even share of the bins, a sparse row with its levels in the whole sample
  /// Clusters by summed bins, the same on all ranks: the share of rows that hold the bin, and its mean level.
  std::vector<std::vector<double>> holding, mean;
};

/// Collective. `bins` are distinct, and the first `summed` of them are summed over each of the first `count` clusters.
/// `sample` has ascending local numbers of filled rows.
MarkerLevels measure_markers(Communicator& comm, Corpus& corpus, std::span<const int32_t> clusters, size_t count,
                             std::span<const int64_t> bins, size_t summed, std::span<const size_t> sample);

}  // namespace aitch
