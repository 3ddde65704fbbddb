#pragma once

#include "table/row_column.hpp"

/// How closely clusters go with something else that is known of the rows. A *strength* is the share of one's variation
/// that the other explains, less what chance would: 0 for no link, and 1 for a perfect one. Sums are whole numbers, so
/// the ranks do not matter. Rows in cluster -1 or with a missing value are left out.
namespace aitch {

/// From this strength on, the clusters are said to follow a column.
inline constexpr double following_strength = 0.6;

/// The rows of each cluster in each category.
class CrossTable {
 public:
  /// Collective.
  CrossTable(Communicator& comm, std::span<const int32_t> clusters, size_t count, const RowColumn& column);

  std::span<const int64_t> of_cluster(size_t cluster) const { return {&rows_[cluster * width_], width_}; }
  const std::vector<int64_t>& category_sizes() const { return category_sizes_; }
  /// Goodman and Kruskal's tau, in the direction in which it is larger: batches may split clusters, or lie within them.
  double strength() const;
  /// The share of rows that have their cluster's commonest category.
  double purity() const;
  /// The share of rows that are in their category's commonest cluster.
  double cohesion() const;

 private:
  size_t width_;
  std::vector<int64_t> rows_, cluster_sizes_, category_sizes_;
};

struct Trend {
  double strength = 0;        // the correlation ratio
  double deviation = 0;       // of all the values
  std::vector<double> means;  // of each cluster; NaN if it has no value
};

/// Collective.
Trend trend_over_clusters(Communicator& comm, std::span<const int32_t> clusters, size_t count,
                          std::span<const double> values);

}  // namespace aitch
