#include "graph/graph.hpp"

#include <numeric>

#include "parallel/distributor.hpp"
#include "parallel/records.hpp"
#include "search/hashed/cell_training.hpp"

namespace aitch {
namespace {

constexpr int weight_bits = 12;  // an edge is packed as its far node, then its weight

/// Collective. Each node's own edges and those that lead to it, packed, in no order and perhaps twice.
Buffer<int64_t> edges_from_both_ends(Communicator& comm, const Partition& owners, std::span<const int64_t> neighbors,
                                     size_t length, std::vector<int64_t>& starts) {
  const Range mine = owners.of(comm.rank());
  const auto packed = [&](int64_t node, size_t entry) {
    return node << weight_bits | static_cast<int64_t>(length - entry % length);
  };
  const auto owner_of = [&](size_t entry) { return mine.first + static_cast<int64_t>(entry / length); };
  Records<int64_t, int64_t> leaving(comm);
  starts.assign(mine.size() + 1, static_cast<int64_t>(length));
  for (size_t entry = 0; entry < neighbors.size(); ++entry) {
    if (neighbors[entry] < 0) {
      --starts[entry / length];
    } else if (mine.contains(neighbors[entry])) {
      ++starts[neighbors[entry] - mine.first];
    } else {
      leaving.post(owners.owner(neighbors[entry]), neighbors[entry], packed(owner_of(entry), entry));
    }
  }
  std::vector<std::pair<int64_t, int64_t>> arrived;
  leaving.deliver().for_each([&](int, int64_t node, int64_t edge) {
    arrived.emplace_back(node, edge);
    ++starts[node - mine.first];
  });

  starts.back() = 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<int64_t> edges(starts.back());
  const auto add = [&](int64_t node, int64_t edge) { edges[--starts[node - mine.first]] = edge; };
  for (const auto& [node, edge] : arrived) add(node, edge);
  for (size_t entry = 0; entry < neighbors.size(); ++entry) {
    if (neighbors[entry] >= 0) add(owner_of(entry), packed(neighbors[entry], entry));
    if (mine.contains(neighbors[entry])) add(neighbors[entry], packed(owner_of(entry), entry));
  }
  return edges;
}

}  // namespace

void merge_repeats(std::vector<Tie>& ties) {
  const auto ends = [](const Tie& tie) { return std::pair(tie.from, tie.to); };
  if (!std::ranges::is_sorted(ties, {}, ends))
    std::ranges::stable_sort(ties, {}, ends);  // each rank sends a sorted run
  size_t kept = 0;
  for (const Tie tie : ties) {
    if (kept > 0 && ties[kept - 1].from == tie.from && ties[kept - 1].to == tie.to) {
      ties[kept - 1].weight += tie.weight;
    } else {
      ties[kept++] = tie;
    }
  }
  ties.resize(kept);
}

Partition node_owners(int64_t nodes, int ranks) {
  std::vector<int64_t> cuts = Partition::even(static_cast<int64_t>(divide_up(nodes, node_block)), ranks).cuts();
  for (int64_t& cut : cuts) cut = std::min(nodes, cut * static_cast<int64_t>(node_block));
  return Partition(std::move(cuts));
}

size_t graph_neighbors(int64_t nodes, size_t k) {
  // Weights fall to 0 along a list, so it takes a longer one to carry what k equal edges would. In a small study it
  // must stay shorter than the groups are large.
  constexpr size_t fewest = 5, most = 200, one_in = 4;
  return std::min<size_t>(std::clamp(std::min<size_t>(k * 5 / 3, nodes / one_in), fewest, most), nodes - 1);
}

size_t neighbors_before_gap(std::span<const Neighbor> nearest) {
  constexpr size_t fewest = 7;  // fewer are often near-copies, and no group
  const float whole = nearest.back().distance - nearest.front().distance;
  for (size_t count = fewest; count < nearest.size(); ++count) {
    if (2 * (nearest[count].distance - nearest[count - 1].distance) > whole) return count;
  }
  return nearest.size();
}

std::vector<int64_t> number_nodes(const Context& context, Points leading_scores) {
  constexpr size_t rows_per_cell = 256, most_cells = 8192;
  const auto phase = context.monitor.phase("order");
  const Partition positions = context.comm.partition(leading_scores.size());
  const EncodedRows rows = encode_rows(std::move(leading_scores), positions.of(context.comm.rank()));
  const size_t cells = std::min(positions.total() / rows_per_cell, most_cells);
  if (cells < 2) return rows.positions;
  const std::unique_ptr<Router> router = train_cells(context, rows, cells);
  return make_inverted_lists(context.comm, rows.route(*router, rows.order), router->buckets()).ids;
}

std::vector<int64_t> arrange_by_node(Communicator& comm, const Partition& owners, std::span<const int64_t> nodes,
                                     std::span<const int64_t> values, size_t width) {
  const Distributor routes = Distributor::to_owners(comm, owners, nodes);
  const Buffer<int64_t> arrived_nodes = routes.send<int64_t>(nodes), arrived = routes.send<int64_t>(values, width);
  std::vector<int64_t> arranged(arrived.size());
  for (size_t i = 0; i < arrived_nodes.size(); ++i) {
    std::copy_n(&arrived[i * width], width, &arranged[(arrived_nodes[i] - owners.of(comm.rank()).first) * width]);
  }
  return arranged;
}

Graph::Graph(Communicator& comm, Partition partition, std::span<const int64_t> neighbors, size_t length)
    : owners(std::move(partition)), mine(owners.of(comm.rank())), degrees(mine.size()), length(length) {
  std::vector<int64_t> starts;
  Buffer<int64_t> edges = edges_from_both_ends(comm, owners, neighbors, length, starts);
  size_t count = 0;
  weights.reserve(edges.size());
  for (size_t node = 0; node < mine.size(); ++node) {
    const std::span<int64_t> own(&edges[starts[node]], starts[node + 1] - starts[node]);
    std::ranges::sort(own);
    int64_t previous = -1;
    for (const int64_t edge : own) {
      const int64_t end = edge >> weight_bits, weight = edge & ((1 << weight_bits) - 1);
      degrees[node] += weight;
      if (std::exchange(previous, end) == end) {
        weights.back() += static_cast<float>(weight);
        continue;
      }
      edges[count++] = end;
      weights.push_back(static_cast<float>(weight));
    }
    offsets.push_back(static_cast<int64_t>(count));
  }
  connect(comm, std::span(edges).first(count));
}

Graph::Graph(Communicator& comm, Partition partition, std::span<const Tie> ties)
    : owners(std::move(partition)), mine(owners.of(comm.rank())), degrees(mine.size()) {
  std::vector<int64_t> far_nodes;
  offsets.assign(mine.size() + 1, 0);
  for (const auto& [from, to, weight] : ties) {
    degrees[from - mine.first] += weight;
    if (from == to) continue;
    ++offsets[from - mine.first + 1];
    far_nodes.push_back(to);
    weights.push_back(static_cast<float>(weight));
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  connect(comm, far_nodes);
}

void Graph::connect(Communicator& comm, std::span<const int64_t> far_nodes) {
  std::vector<int64_t> ghosts;
  std::ranges::copy_if(far_nodes, std::back_inserter(ghosts), [&](int64_t node) { return !mine.contains(node); });
  halo.emplace(comm, owners, ghosts);
  checked_cast<int32_t>(halo->size());
  ends.resize(far_nodes.size());
  for (size_t edge = 0; edge < ends.size(); ++edge) ends[edge] = static_cast<int32_t>(halo->place_of(far_nodes[edge]));
  volume = comm.sum(std::accumulate(degrees.begin(), degrees.end(), int64_t{0}));
}

}  // namespace aitch
