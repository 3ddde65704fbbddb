#include "tree/pieces.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "parallel/shard.hpp"

namespace aitch {
namespace {

constexpr int most_sweeps = 6;
constexpr double lowest_resolution = 3;
constexpr int64_t settled_one_in = 50;  // nodes that still move

/// The piece that a node is in, by the number of a node that has been in it.
struct Membership {
  int64_t piece, volume;
  bool is_island;
};

/// One node's ties to the pieces round it, in the order of its edges.
class NearPieces {
 public:
  struct Near {
    Membership piece;
    float tie;
  };

  std::span<const Near> of(const Graph& graph, std::span<const Membership> members, size_t node) {
    const size_t mask = std::bit_ceil<size_t>(2 * (graph.offsets[node + 1] - graph.offsets[node]) + 1) - 1;
    slots_.assign(mask + 1, -1);
    near_.clear();
    for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const Membership& other = members[graph.ends[edge]];
      size_t slot = static_cast<uint64_t>(other.piece) * 0x9e3779b97f4a7c15 >> 40 & mask;
      while (slots_[slot] >= 0 && near_[slots_[slot]].piece.piece != other.piece) slot = (slot + 1) & mask;
      if (slots_[slot] < 0) {
        slots_[slot] = static_cast<int32_t>(near_.size());
        near_.push_back({other, 0});
      }
      near_[slots_[slot]].tie += graph.weights[edge];
      near_[slots_[slot]].piece.is_island |= other.is_island;
    }
    return near_;
  }

 private:
  std::vector<int32_t> slots_;
  std::vector<Near> near_;
};

double inside_of(const Graph& graph, size_t node) {
  return static_cast<double>(graph.degrees[node]) - std::accumulate(graph.weights.begin() + graph.offsets[node],
                                                                    graph.weights.begin() + graph.offsets[node + 1],
                                                                    0.0);
}

/// The piece in which a node adds most to modularity.
int64_t best_piece(std::span<const NearPieces::Near> near, Membership own, int64_t degree, double price) {
  own.volume -= degree;
  double staying = -price * static_cast<double>(own.volume), most = -INFINITY;
  int64_t best = own.piece;
  float all_ties = 0;
  for (const NearPieces::Near& one : near) all_ties += one.tie;
  for (const auto& [other, tie] : near) {
    const double gain = tie - price * static_cast<double>(other.volume);
    if (other.piece == own.piece) {
      staying += tie;
    } else if (gain > most && (!other.is_island || 2 * tie > all_ties)) {
      std::tie(most, best) = std::pair(gain, other.piece);
    }
  }
  return most > staying ? best : own.piece;
}

/// Collective. Each node's piece, from 0, and who owns which piece. Half of the nodes move at a time, or neighbours
/// would swap pieces for ever.
std::pair<std::vector<int64_t>, Partition> move_nodes(const Context& context, const Graph& graph,
                                                      std::span<const double> seams, double resolution) {
  Communicator& comm = context.comm;
  const size_t count = graph.mine.size();
  const auto whole = static_cast<double>(graph.volume);
  std::vector<int64_t> pieces(count), volumes = graph.degrees, own_volumes(count);
  std::iota(pieces.begin(), pieces.end(), graph.mine.first);
  std::vector<bool> stays(count);
  for (size_t node = 0; node < seams.size(); ++node)
    stays[node] = is_island(static_cast<double>(graph.degrees[node]), inside_of(graph, node), seams[node], whole);
  std::vector<Membership> members(graph.halo->size());
  NearPieces near;
  for (int64_t half = 0, moved = 0; half < int64_t{2} * most_sweeps; ++half) {
    fetch<int64_t>(comm, graph.owners, volumes, pieces, own_volumes);
    for (size_t node = 0; node < count; ++node) members[node] = {pieces[node], own_volumes[node], stays[node]};
    graph.halo->refresh<Membership>(members);
    const uint64_t key = random_key(context.seed, "atlas.pieces", half / 2);
    Records<int64_t, int64_t> changes(comm);
    for (size_t node = 0; node < count; ++node) {
      if (stays[node] || mix(key + graph.mine.first + node) % 2 != half % 2) continue;
      const int64_t degree = graph.degrees[node], from = pieces[node];
      pieces[node] = best_piece(near.of(graph, members, node), members[node], degree,
                                resolution * static_cast<double>(degree) / whole);
      if (pieces[node] == from) continue;
      ++moved;
      changes.post(graph.owners.owner(from), from, -degree);
      changes.post(graph.owners.owner(pieces[node]), pieces[node], degree);
    }
    changes.deliver().for_each(
        [&](int, int64_t piece, int64_t change) { volumes[piece - graph.mine.first] += change; });
    if (half % 2 == 1 && comm.sum(std::exchange(moved, 0)) * settled_one_in < graph.total()) break;
  }
  const Partition owners = comm.partition(count - std::ranges::count(volumes, 0));
  int64_t next = owners.of(comm.rank()).first;
  for (int64_t& volume : volumes) volume = volume > 0 ? next++ : -1;
  return {look_up(comm, graph.owners, volumes, pieces), owners};
}

/// Collective. The graph of the pieces.
Graph coarsened(Communicator& comm, const Graph& graph, const std::vector<int64_t>& pieces, const Partition& owners) {
  Records<Tie> homeward(comm);
  for (const Tie& tie : ties_between(graph, pieces)) homeward.post(owners.owner(tie.from), tie);
  std::vector<Tie> ties;
  homeward.deliver().for_each([&](int, const Tie& tie) { ties.push_back(tie); });
  return {comm, owners, std::move(ties)};
}

/// Collective. A piece of single nodes is taken for a clique, cut in half. In one that is made of pieces, the mean join
/// between those counts too.
std::vector<double> seams_of(Communicator& comm, const Graph& fine, std::span<const double> fine_seams,
                             std::span<const int64_t> pieces, const Graph& coarse, bool of_single_nodes) {
  std::vector<double> seams(coarse.mine.size()), joins(seams.size()), members(seams.size());
  for (size_t piece = 0; piece < seams.size(); ++piece) joins[piece] = inside_of(coarse, piece);
  if (of_single_nodes) {
    for (double& join : joins) join /= 4;
    return joins;
  }
  Records<int64_t, double, double> homeward(comm);
  for (size_t node = 0; node < pieces.size(); ++node)
    homeward.post(coarse.owners.owner(pieces[node]), pieces[node], inside_of(fine, node), fine_seams[node]);
  homeward.deliver().for_each([&](int, int64_t number, double inside, double seam) {
    const size_t piece = number - coarse.mine.first;
    seams[piece] = std::max(seams[piece], seam);
    joins[piece] -= inside;
    ++members[piece];
  });
  for (size_t piece = 0; piece < seams.size(); ++piece)
    seams[piece] = std::max(seams[piece], joins[piece] / 2 / std::max(members[piece] - 1, 1.0));
  return seams;
}

}  // namespace

Pieces find_pieces(const Context& context, const Graph& graph, double resolution, int64_t most_ties) {
  const auto phase = context.monitor.phase("pieces");
  Communicator& comm = context.comm;
  std::optional<Graph> coarse;
  std::vector<int64_t> of_node;
  std::vector<double> seams;
  for (bool shrinks = true; shrinks;) {
    const Graph& fine = coarse ? *coarse : graph;
    const auto [pieces, owners] = move_nodes(context, fine, seams, resolution);
    of_node = coarse ? look_up(comm, fine.owners, pieces, of_node) : pieces;
    shrinks = 10 * owners.total() < 9 * fine.total();
    Graph next = coarsened(comm, fine, pieces, owners);
    seams = seams_of(comm, fine, seams, pieces, next, !coarse);
    if (!shrinks && resolution > lowest_resolution && comm.sum(std::ssize(next.ends)) > most_ties) {
      resolution *= 0.7;
      shrinks = true;
    }
    coarse = std::move(next);
    context.checkpoint.stop_if_signalled();
  }
  return {{static_cast<size_t>(coarse->total()), {of_node.begin(), of_node.end()}}, comm.concatenate(seams)};
}

}  // namespace aitch
