#pragma once

#include "tree/groups.hpp"

namespace aitch {

/// Small, tight groups of nodes, of which all clusters are made.
struct Pieces : Groups {
  std::vector<double> seams;  // for each, the weight of the thickest join within it
};

/// Collective. Louvain's method at a high `resolution`, so that no piece is much over that part of the graph. A piece
/// that is an island joins no other, and takes in only those that are mostly tied to it. While the pieces have more
/// than `most_ties` between them, the resolution is lowered.
Pieces find_pieces(const Context& context, const Graph& graph, double resolution, int64_t most_ties = INT64_MAX);

/// Whether a group is apart. A large one must also be held together far more strongly than it is tied to the rest,
/// which a stretch of a long gradient is not.
inline bool is_island(double volume, double inside, double seam, double whole_volume) {
  constexpr double large_share = 0.02;
  return leaving_share(volume, inside, whole_volume) <= apart_share &&
         (volume < large_share * whole_volume || 2 * (volume - inside) <= seam);
}

}  // namespace aitch
