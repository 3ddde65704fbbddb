#pragma once

#include <cmath>
#include <map>

#include "aitch/model.hpp"
#include "aitch/result.hpp"

#pragma GCC visibility push(default)

namespace aitch {

/// A bin that is higher in a cluster than in the other rows. Its level in a row is the root of its share of that row.
struct Marker {
  std::int64_t bin = -1;
  float effect = NAN;                           // Cohen's d of the level, with the two groups' variances averaged
  float rows_inside = NAN, rows_outside = NAN;  // the shares of rows that hold the bin
  float mean_inside = NAN, mean_outside = NAN;  // its mean share of a row
};

/// A square sparse matrix, as CSR.
struct SparseGraph {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<float> values;
};

/// What an atlas's report says first.
struct Overview {
  std::vector<std::string> sentences;
  std::vector<std::string> colours;               // of each cluster; they repeat if there are many
  std::vector<std::vector<std::string>> markers;  // the short names of each cluster's first few
};

/// Neighbours, clusters with their markers, and a map.
class Atlas : public SavedIndex {
 public:
  explicit Atlas(const Result& result);

  // Of this process's rows.

  Neighbors neighbors() const;
  /// 0 is the largest cluster.
  std::vector<std::int32_t> clusters() const { return part("clusters").rows<std::int32_t>("assignments"); }
  /// For each level of the tree, from coarse to fine, each row's cluster. One level is clusters().
  std::vector<std::vector<std::int32_t>> levels() const;
  /// x and y for each row.
  std::vector<float> map() const { return part("map").rows<float>("X"); }
  /// Why each row has no cluster, as a place in left_out_reasons(); -1 if it has one.
  std::vector<std::int32_t> left_out() const;
  static std::vector<std::string> left_out_reasons();

  // The same on all ranks.

  Model model() const { return Model(part("model")); }
  /// The most central row of each cluster.
  std::vector<std::int64_t> medoids() const { return part("clusters").array<std::int64_t>("medoids"); }
  /// Those of each cluster, the best first.
  std::vector<std::vector<Marker>> markers() const;
  Overview overview() const;
  /// The texts of report.html, map.svg and markers.svg, by those names. `show` names more columns to put in them.
  std::map<std::string, std::string> pages(const std::vector<std::string>& show = {}) const;
};

/// UMAP's fuzzy graph (McInnes, Healy and Melville 2018), which is what scanpy calls connectivities. Each row of
/// `distances` ascends. The result is symmetric, with weights above 0 and up to 1.
SparseGraph fuzzy_connectivities(const SparseGraph& distances);

}  // namespace aitch

#pragma GCC visibility pop
