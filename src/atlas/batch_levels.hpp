#pragma once

#include "batches/batches.hpp"
#include "index/row_tree.hpp"

namespace aitch {

/// Fits a bin's level in a row as the sum of a term for the row's cluster and one for its batch, by least squares.
/// Clusters less their batches' terms then differ just as they do within batches. Where a batch is all one cluster that
/// no other has, the cluster gets the difference.
class BatchLevels {
 public:
  /// Collective.
  BatchLevels(Communicator& comm, const RowTree& tree, const Batches& batches);

  /// Takes the mean levels of the tree's finest clusters and then of the batches, a row for each. Gives the sum of the
  /// batches' terms over each of those clusters.
  Points parts_of_clusters(const Points& levels) const;

 private:
  Points rows_;      // of each finest cluster in each batch
  Points to_terms_;  // from the mean levels to the batches' terms
};

}  // namespace aitch
