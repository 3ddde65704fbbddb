#include "tree/typical.hpp"

#include "kernels/distance.hpp"
#include "kernels/elementwise.hpp"
#include "medoids/cluster_means.hpp"

namespace aitch {

std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const Points& points,
                                                const Groups& clusters, size_t most) {
  ClusterSums sums(clusters.count, points.bins);
  for (size_t node = 0; node < points.size(); ++node) sums.add(clusters.of_node[node], points[node]);
  Points centres = sums.means(comm);
  for (size_t cluster = 0; cluster < clusters.count; ++cluster) kernels::scale_to_length(centres.values_of(cluster));
  NeighborLists mine(clusters.count, most), all(clusters.count, most);
  for (size_t node = 0; node < points.size(); ++node) {
    const int32_t cluster = clusters.of_node[node];
    mine.offer(cluster, {distance(Distance::angle, points[node], centres[cluster], points.bins),
                         graph.mine.first + static_cast<int64_t>(node)});
  }
  const std::vector<Neighbor> offered = comm.concatenate(mine.entries());
  for (size_t i = 0; i < offered.size(); ++i) all.offer(i / most % clusters.count, offered[i]);
  std::vector<std::vector<int64_t>> nodes(clusters.count);
  for (size_t i = 0; i < all.entries().size(); ++i) {
    if (all.entries()[i].found()) nodes[i / most].push_back(all.entries()[i].position);
  }
  return nodes;
}

}  // namespace aitch
