#include "atlas/settings.hpp"

#include "core/settings.hpp"
#include "tree/clusters.hpp"

namespace aitch {

void AtlasSettings::validate() const {
  require_between("k", search.k, 1, max_atlas_neighbors);
  search.validate();
  require_between("clusters", clusters, 1, max_clusters_in_tree);
  require_between("resolution", resolution, 0.001, 1000);
  require_one_of("vectors", vectors, {"auto", "whole", "short"});
}

}  // namespace aitch
