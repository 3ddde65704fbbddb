#pragma once

#include <bit>

#include "core/row_source.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// An estimate of a stage's peak memory, made before any row is read.
struct MemoryNeed {
  double sharded_bytes = 0;  // over all ranks
  double fixed_bytes = 0;    // on each rank

  /// The least budget that does on this many ranks, batches in flight included.
  double budget_on(int64_t ranks) const;
  /// The fewest ranks that do with this budget, or 0 if no number does.
  int64_t ranks_within(size_t budget) const;
};

/// A graph of sparse rows with up to this many neighbours may compare all pairs, which takes longer lists.
inline constexpr size_t most_neighbors_by_pairs = 100;

/// The more sparse rows an atlas has, the more the correction for hubs reorders. So they get further spare candidates.
inline size_t further_spares(int64_t rows) { return std::bit_width(static_cast<uint64_t>(rows) >> 18); }

/// Learning holds only samples of the rows, but several numbers for each bin.
MemoryNeed learning_memory(const RowSource& corpus);

/// `components` is 0 without denoising; `queries` is null for a graph.
MemoryNeed knn_memory(const RowSource& corpus, const RowSource* queries, size_t k, size_t components = 0);
MemoryNeed cluster_memory(const RowSource& corpus, size_t clusters, size_t components = 0);
/// An atlas has two peaks: its search, and the eigenvectors of a graph in which each node lists `length` others.
MemoryNeed similarity_memory(const RowSource& corpus, size_t k, size_t components = 0);
MemoryNeed heat_memory(int64_t nodes, size_t length, size_t most_clusters);

/// Throws MemoryShortage, with the budget or the ranks that would do, if `stage` does not fit.
void require_memory(const Context& context, const MemoryNeed& need, const std::string& stage);

}  // namespace aitch
