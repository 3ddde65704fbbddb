#include "graph/layout.hpp"

#include <cmath>
#include <numeric>

#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "metric/principal_axes.hpp"
#include "parallel/shard.hpp"

namespace aitch {
namespace {

const Stage layout_stage{"atlas.layout"};
constexpr size_t starting_clusters = 15;
constexpr size_t rows_for_start = 2048;
constexpr float starting_spread = 2, starting_noise = 0.1F;
// A small map can afford more epochs, and keeps its neighbours a little better for them.
constexpr int64_t fewest_epochs = 200, most_epochs = 600, affordable_moves = 2000000, epochs_between_checks = 20;
constexpr size_t repeller_count = 2048;
// Beside a node's springs. It starts weak, so that groups can gather before they spread.
constexpr float repulsion = 12, starting_repulsion = 0.1F, repulsion_growth = 2;
constexpr float gravity = 1e-5F;  // keeps separate pieces in view
constexpr float momentum = 0.5F, size_memory = 0.9F;

/// What Adam remembers of a node's forces. One size for both axes keeps the steps free of any direction.
struct Motion {
  Place place, force;
  float squared_size = 0;
};

/// The graph's heavier edges, with their excess weight squared: a map can only keep the very nearest together.
/// Each node's weigh 1 in all, or one that few others list would be pushed out to the edge.
struct Springs {
  /// Collective.
  Springs(Communicator& comm, const Graph& graph) {
    const float least = std::floor(static_cast<float>(graph.length) / 2);
    for (size_t node = 0; node < graph.mine.size(); ++node) {
      float total = 0;
      for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        if (graph.weights[edge] <= least) continue;
        ends.push_back(graph.ends[edge]);
        weights.push_back((graph.weights[edge] - least) * (graph.weights[edge] - least));
        total += weights.back();
      }
      for (float& weight : std::span(weights).subspan(offsets.back())) weight /= total;
      offsets.push_back(std::ssize(ends));
    }
    // They reach fewer of the other ranks' nodes than all the edges do.
    std::vector<int32_t> places(graph.halo->size(), -1);
    for (const int32_t end : ends) places[end] = end;
    std::vector<int64_t> wanted;
    const auto for_each_wanted = [&](auto visit) {
      for (size_t place = graph.mine.size(); const int64_t ghost : graph.halo->ghosts()) {
        if (int32_t& own = places[place++]; own >= 0) visit(ghost, own);
      }
    };
    for_each_wanted([&](int64_t ghost, int32_t) { wanted.push_back(ghost); });
    halo.emplace(comm, graph.owners, wanted);
    for_each_wanted([&](int64_t ghost, int32_t& place) { place = static_cast<int32_t>(halo->place_of(ghost)); });
    for (int32_t& end : ends) end = places[end];
  }

  Buffer<int64_t> offsets{0};
  Buffer<int32_t> ends;
  Buffer<float> weights;
  std::optional<Halo> halo;
};

/// Collective. The places of some random nodes, on every rank.
std::vector<Place> draw_places(Communicator& comm, const Graph& graph, std::span<const Place> places, uint64_t key) {
  std::vector<int> holders(repeller_count + kernels::repellers_per_node);
  std::vector<int64_t> starts(comm.size() + 1);
  std::vector<Place> mine;
  for (size_t i = 0; i < holders.size(); ++i) {
    const auto node = static_cast<int64_t>(mix(key + i) % graph.total());
    ++starts[(holders[i] = graph.owners.owner(node)) + 1];
    if (graph.mine.contains(node)) mine.push_back(places[node - graph.mine.first]);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const std::vector<Place> by_rank = comm.concatenate(mine, Partition(starts));
  std::vector<Place> drawn(holders.size());
  for (size_t i = 0; i < holders.size(); ++i) drawn[i] = by_rank[starts[holders[i]]++];
  return drawn;
}

void take_step(Motion& motion, Place force, float step) {
  force = {force.x - gravity * motion.place.x, force.y - gravity * motion.place.y};
  motion.force = {momentum * motion.force.x + (1 - momentum) * force.x,
                  momentum * motion.force.y + (1 - momentum) * force.y};
  motion.squared_size = size_memory * motion.squared_size + (1 - size_memory) * (force.x * force.x + force.y * force.y);
  const float scale = step / std::sqrt(motion.squared_size + 1e-12F);
  motion.place = {motion.place.x + scale * motion.force.x, motion.place.y + scale * motion.force.y};
}

}  // namespace

std::vector<Place> starting_places(const Context& context, const Graph& graph, const HeatCoordinates& heat) {
  const uint64_t key = random_key(context.seed, "atlas.start");
  const Points coordinates = heat.for_clusters(starting_clusters);
  const Points sample = replicate_rows(context.comm, coordinates, graph.mine,
                                       sample_without_replacement(graph.total(), rows_for_start, key));
  const PrincipalAxes axes = principal_axes(context.comm, sample, {8, true, 3, key});
  const Points scores = kernels::multiply(coordinates, axes.basis);
  Points centre(coordinates.bins, false);
  centre.append({axes.centre});
  centre = kernels::multiply(centre, axes.basis);
  const float scale = starting_spread / static_cast<float>(std::sqrt(axes.spread[0] + 1e-12));
  std::vector<Place> places;
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    RandomStream noise(key, graph.mine.first + node);
    const auto along = [&](size_t axis) {
      const float score = axis < scores.bins ? scores[node].values[axis] - centre.values[axis] : 0;
      return scale * score + starting_noise * static_cast<float>(noise.uniform() - 0.5);
    };
    places.push_back({along(0), along(1)});
  }
  return places;
}

std::vector<Place> lay_out(const Context& context, const Graph& graph, std::span<const Place> start) {
  const auto phase = context.monitor.phase("layout");
  const int64_t epochs = std::clamp(affordable_moves / graph.total(), fewest_epochs, most_epochs);
  const Springs springs(context.comm, graph);
  std::vector<Motion> motions(start.size());
  for (size_t node = 0; node < start.size(); ++node) motions[node].place = start[node];
  auto saved = context.checkpoint.load(layout_stage, std::as_writable_bytes(std::span(motions)));

  std::vector<Place> places(springs.halo->size()), forces(start.size());
  std::ranges::transform(motions, places.begin(), &Motion::place);
  std::vector<uint32_t> firsts(start.size());
  for (int64_t epoch = saved ? saved->integers["epoch"][0] : 0; epoch < epochs;) {
    const uint64_t key = random_key(context.seed, "atlas.layout", epoch);
    springs.halo->refresh<Place>(places);
    std::vector<float> x, y;
    for (const Place place : draw_places(context.comm, graph, places, key)) {
      x.push_back(place.x);
      y.push_back(place.y);
    }
    for (size_t node = 0; node < firsts.size(); ++node)
      firsts[node] = mix(~key + graph.mine.first + node) % repeller_count;
    const float done = static_cast<float>(epoch) / static_cast<float>(epochs);
    const float ramp = std::min(1.0F, starting_repulsion + repulsion_growth * done);
    kernels::layout_forces({springs.offsets, springs.ends, springs.weights}, places,
                           {x, y, firsts, ramp * repulsion / kernels::repellers_per_node}, forces);
    for (size_t node = 0; node < motions.size(); ++node) {
      take_step(motions[node], forces[node], 1 - done);
      places[node] = motions[node].place;
    }
    context.monitor.progress("laying out the map", static_cast<double>(++epoch), static_cast<double>(epochs));
    if (epoch % epochs_between_checks == 0 && context.checkpoint.due()) {
      context.checkpoint.save(layout_stage, {{}, {{"epoch", {epoch}}}}, std::as_bytes(std::span(motions)));
    }
  }
  places.resize(start.size());
  return places;
}

}  // namespace aitch
