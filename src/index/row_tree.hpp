#pragma once

#include "store/bundle.hpp"

namespace aitch {

/// Throws the InputError for a part that does not hold what it should.
void require_whole(bool whole, const Bundle& part);

/// A stored atlas's tree, for some of its rows. Nothing is collective.
struct RowTree {
  /// Throws InputError if `clusters` is damaged. One from before release 0.3 has a single level.
  RowTree(const Bundle& clusters, Range rows);

  size_t chosen = 0;                           // the level of the assignments
  std::vector<std::vector<int32_t>> parents;   // for each level and cluster; 0 at the top
  std::vector<std::vector<int32_t>> clusters;  // for each level and row; -1 for a row that has none

  size_t depth() const { return parents.size(); }
  const std::vector<int32_t>& assignments() const { return clusters[chosen]; }
  /// Such as "3.1", for each level and cluster: on each level down to it, its place among its siblings by size.
  std::vector<std::vector<std::string>> paths() const;
};

}  // namespace aitch
