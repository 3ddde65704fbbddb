#include <nlohmann/json.hpp>

#include "atlas/layout.hpp"
#include "atlas/steps.hpp"
#include "store/bundle.hpp"

namespace aitch {

Bundle make_map(const Context& context, Input& input, const AtlasNodes& nodes, const Step& step) {
  const Graph& graph = *nodes.graph;
  const HeatCoordinates heat = heat_coordinates(context, graph, usual_most_clusters);
  std::vector<float> places;
  for (const Place place : lay_out(context, graph, starting_places(context, graph, heat))) {
    places.insert(places.end(), {place.x, place.y});
  }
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

HeatCoordinates read_heat_coordinates(const Context& context, Input& input, const AtlasNodes& nodes,
                                      const Bundle& map) {
  const auto phase = context.monitor.phase("graph");
  HeatCoordinates heat{.most_clusters = usual_most_clusters};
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

}  // namespace aitch
