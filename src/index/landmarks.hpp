#pragma once

#include "index/answers.hpp"
#include "store/identity.hpp"
#include "store/raw_dataset.hpp"

namespace aitch {

/// A saved row's cluster and place in an atlas, and its distance from a query.
struct Landmark {
  float distance;
  int32_t cluster;
  float x, y;
};

/// The clusters and the map that lie beside an atlas's index. Nothing is collective.
class AtlasLandmarks {
 public:
  AtlasLandmarks(const Bundle& clusters, const Bundle& map, const Identity& of_index);

  std::string identities;

  /// Where a query belongs among its nearest rows. A copy of a row joins that row.
  Landmark place(const Answer& answer) const;
  /// The query's place in the tree, by the same vote among its nearest rows in this `cluster`.
  std::string path(const Answer& answer, int32_t cluster) const;

 private:
  std::optional<RawDataset> clusters_, levels_, places_;
  std::vector<std::vector<std::string>> paths_;
};

}  // namespace aitch
