#include <nlohmann/json.hpp>

#include "atlas/batch_record.hpp"
#include "atlas/steps.hpp"
#include "graph/layout.hpp"
#include "graph/strips.hpp"
#include "store/bundle.hpp"
#include "table/memory_needs.hpp"
#include "tree/placing.hpp"

namespace aitch {
namespace {

/// Collective.
HeatCoordinates read_heat_coordinates(const Context& context, Input& input, const AtlasNodes& nodes,
                                      const Bundle& map) {
  const auto phase = context.monitor.phase("graph");
  HeatCoordinates heat;
  std::vector<float> of_rows;
  context.comm.agree([&] {
    heat.eigenvalues = map.read<double>("eigenvalues");
    of_rows = map.read<float>("coordinates", input.corpus().my_rows());
    require_whole(!heat.eigenvalues.empty() && of_rows.size() == nodes.of_row.size() * heat.eigenvalues.size(), map);
  });
  heat.coordinates = Points::zeros(nodes.first_rows.size(), heat.eigenvalues.size());
  fetch<float>(context.comm, input.corpus().row_owners(), of_rows, nodes.first_rows, heat.coordinates.values,
               heat.coordinates.bins);
  return heat;
}

/// Collective.
NodeCounts counts_of(const Context& context, Corpus& corpus, const Metric& metric, const Batches* batches,
                     const Bundle& graph, const AtlasNodes& nodes) {
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const auto rows_of = [&](std::span<const int64_t> wanted) {
    const Range mine = nodes.graph->mine;
    std::vector<int64_t> rows;
    for (const int64_t node : wanted) rows.push_back(mine.contains(node) ? nodes.first_rows[node - mine.first] : 0);
    context.comm.sum_in_place(rows);
    return rows;
  };
  NodeCounts counts{[&corpus, rows_of](std::span<const int64_t> wanted) { return corpus.replicate(rows_of(wanted)); },
                    metric, static_cast<size_t>(statistics.non_zeros() / statistics.filled_rows),
                    statistics.whole_counts};
  if (batches != nullptr) correct_counts(context, corpus, *batches, graph, rows_of, counts);
  return counts;
}

/// Collective. What the budget leaves, now that the halo is known. Throws MemoryShortage if it does not fit.
size_t spare_memory(const Context& context, const Graph& graph) {
  MemoryNeed need = heat_memory(graph.total(), graph.length, most_heat_clusters);
  need.fixed_bytes += context.comm.max_real(static_cast<double>(least_bytes_per_copy * graph.halo->copies()));
  require_memory(context, need, "the atlas's clustering");
  return context.memory_bytes - static_cast<size_t>(need.budget_on(context.comm.size()));
}

}  // namespace

AtlasGround::AtlasGround(const Context& context, Input& input, const Metric& metric, const Batches* batches,
                         const Bundle& graph, const std::optional<Bundle>& map)
    : nodes(context, input, graph), counts(counts_of(context, input.corpus(), metric, batches, graph, nodes)) {
  const size_t spare_bytes = spare_memory(context, *nodes.graph);
  heat =
      map ? read_heat_coordinates(context, input, nodes, *map) : heat_coordinates(context, *nodes.graph, spare_bytes);
}

const NaturalClusters& AtlasGround::natural(const Context& context, double resolution) {
  if (!natural_ || natural_->first != resolution)
    natural_.emplace(resolution, find_natural_clusters(context, *nodes.graph, heat, counts, resolution));
  return natural_->second;
}

Bundle make_map(const Context& context, Input& input, AtlasGround& ground, const Step& step) {
  const AtlasNodes& nodes = ground.nodes;
  const HeatCoordinates& heat = ground.heat;
  std::vector<Place> start = starting_places(context, *nodes.graph, heat);
  place_islands(context.comm, ground.natural(context, AtlasSettings().resolution), start);
  std::vector<float> places;
  for (const Place place : lay_out(context, *nodes.graph, start)) places.insert(places.end(), {place.x, place.y});
  places = nodes.to_rows<float>(context.comm, places, 2, NAN);
  const size_t width = heat.coordinates.bins;
  const std::vector<float> coordinates = nodes.to_rows<float>(context.comm, heat.coordinates.values, width, NAN);

  BundleWriter writer = step.writer("atlas map");
  writer.add_sharded<float>("X", places, 2);
  writer.add_sharded<float>("coordinates", coordinates, width);
  writer.add_replicated<double>("eigenvalues", heat.eigenvalues);
  input.describe_rows(writer);
  return step.commit(writer, {{"eigenvectors", width}, {"products", heat.products}});
}

}  // namespace aitch
