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
constexpr int64_t most_copied_nodes = 8192;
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

/// Which piece each node is in, and the pieces' volumes. A small graph's are on every rank, so that one collective call
/// does the work of six.
class Ledger {
 public:
  /// Collective. `stays` marks the islands among this rank's nodes.
  Ledger(Communicator& comm, const Graph& graph, const std::vector<uint8_t>& stays)
      : comm_(comm),
        graph_(graph),
        is_copied_(graph.total() <= most_copied_nodes),
        held_(is_copied_ ? Range{0, graph.total()} : graph.mine),
        pieces_(held_.size()),
        volumes_(is_copied_ ? comm.concatenate(graph.degrees, graph.owners) : graph.degrees),
        stays_(is_copied_ ? comm.concatenate(stays, graph.owners) : stays) {
    std::iota(pieces_.begin(), pieces_.end(), held_.first);
  }

  /// Collective. Those of this rank's nodes and the halo's.
  void read(std::span<Membership> members) const {
    if (is_copied_) {
      const auto of = [&](int64_t node) {
        return Membership{pieces_[node], volumes_[pieces_[node]], stays_[node] != 0};
      };
      for (size_t node = 0; node < graph_.mine.size(); ++node)
        members[node] = of(graph_.mine.first + static_cast<int64_t>(node));
      std::ranges::transform(graph_.halo->ghosts(), members.begin() + std::ssize(graph_.degrees), of);
      return;
    }
    std::vector<int64_t> volumes(pieces_.size());
    fetch<int64_t>(comm_, graph_.owners, volumes_, pieces_, volumes);
    for (size_t node = 0; node < pieces_.size(); ++node)
      members[node] = {pieces_[node], volumes[node], stays_[node] != 0};
    graph_.halo->refresh<Membership>(members);
  }

  /// Collective. Some of this rank's nodes go to other pieces. Returns how many did on all ranks.
  int64_t enter(std::span<const std::pair<size_t, int64_t>> moves) {
    if (is_copied_) {
      std::vector<int64_t> changes(2 * held_.size() + 1);  // of the pieces, of the volumes, and their number
      for (const auto& [node, to] : moves) {
        const int64_t from = pieces_[graph_.mine.first + node];
        changes[graph_.mine.first + node] = to - from;
        changes[held_.end + from] -= graph_.degrees[node];
        changes[held_.end + to] += graph_.degrees[node];
      }
      changes.back() = std::ssize(moves);
      comm_.sum_in_place(changes);
      for (int64_t node = 0; node < held_.end; ++node) {
        pieces_[node] += changes[node];
        volumes_[node] += changes[held_.end + node];
      }
      return changes.back();
    }
    Records<int64_t, int64_t> changes(comm_);
    for (const auto& [node, to] : moves) {
      const int64_t from = std::exchange(pieces_[node], to);
      changes.post(graph_.owners.owner(from), from, -graph_.degrees[node]);
      changes.post(graph_.owners.owner(to), to, graph_.degrees[node]);
    }
    changes.deliver().for_each([&](int, int64_t piece, int64_t change) { volumes_[piece - held_.first] += change; });
    return comm_.sum(std::ssize(moves));
  }

  /// Collective. The piece of each of this rank's nodes, numbered from 0, and who owns which piece.
  std::pair<std::vector<int64_t>, Partition> close() && {
    const int64_t used = std::ssize(volumes_) - std::ranges::count(volumes_, 0);
    const Partition owners = is_copied_ ? Partition::even(used, comm_.size()) : comm_.partition(used);
    int64_t next = is_copied_ ? 0 : owners.of(comm_.rank()).first;
    for (int64_t& volume : volumes_) volume = volume > 0 ? next++ : -1;
    if (!is_copied_) return {look_up(comm_, graph_.owners, volumes_, pieces_), owners};
    std::vector<int64_t> mine;
    for (int64_t node = graph_.mine.first; node < graph_.mine.end; ++node) mine.push_back(volumes_[pieces_[node]]);
    return {mine, owners};
  }

 private:
  Communicator& comm_;
  const Graph& graph_;
  bool is_copied_;
  Range held_;
  std::vector<int64_t> pieces_, volumes_;
  std::vector<uint8_t> stays_;
};

/// Collective. Each node's piece, from 0, and who owns which piece. Half of the nodes move at a time, or neighbours
/// would swap pieces for ever.
std::pair<std::vector<int64_t>, Partition> move_nodes(const Context& context, const Graph& graph,
                                                      std::span<const double> seams, double resolution) {
  const auto whole = static_cast<double>(graph.volume);
  std::vector<uint8_t> stays(graph.mine.size());
  for (size_t node = 0; node < seams.size(); ++node)
    stays[node] =
        is_island(static_cast<double>(graph.degrees[node]), inside_of(graph, node), seams[node], whole) ? 1 : 0;
  Ledger ledger(context.comm, graph, stays);
  std::vector<Membership> members(graph.halo->size());
  NearPieces near;
  for (int64_t half = 0, moved = 0; half < int64_t{2} * most_sweeps; ++half) {
    ledger.read(members);
    const uint64_t key = random_key(context.seed, "atlas.pieces", half / 2);
    std::vector<std::pair<size_t, int64_t>> moves;
    for (size_t node = 0; node < stays.size(); ++node) {
      if (stays[node] != 0 || mix(key + graph.mine.first + node) % 2 != half % 2) continue;
      const int64_t degree = graph.degrees[node];
      const int64_t best = best_piece(near.of(graph, members, node), members[node], degree,
                                      resolution * static_cast<double>(degree) / whole);
      if (best != members[node].piece) moves.emplace_back(node, best);
    }
    moved += ledger.enter(moves);
    if (half % 2 == 1 && std::exchange(moved, 0) * settled_one_in < graph.total()) break;
  }
  return std::move(ledger).close();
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
    Graph next(comm, owners, ties_between(comm, fine, pieces, owners));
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
