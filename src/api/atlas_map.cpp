#include <nlohmann/json.hpp>

#include "api/atlas_files.hpp"
#include "io/result_reader.hpp"
#include "stages/atlas/layout.hpp"

namespace aitch {

void write_atlas_map(Job& job, Input& input, const AtlasNodes& nodes, const Output& output) {
  const Graph& graph = *nodes.graph;
  const HeatCoordinates heat = heat_coordinates(job.context(), graph, usual_most_clusters);
  std::vector<float> places;
  for (const Place place : lay_out(job.context(), graph, starting_places(job.context(), graph, heat))) {
    places.insert(places.end(), {place.x, place.y});
  }
  places = nodes.to_rows<float>(job.comm(), places, 2, NAN);
  const size_t width = heat.coordinates.bins;
  const std::vector<float> coordinates = nodes.to_rows<float>(job.comm(), heat.coordinates.values, width, NAN);

  ResultWriter writer(job.comm(), output.path, job.provenance("atlas map", output.identity));
  writer.add_sharded<float>("X", places, 2);
  writer.add_sharded<float>("coordinates", coordinates, width);
  writer.add_replicated<double>("eigenvalues", heat.eigenvalues);
  input.describe_rows(writer);
  job.commit(writer, {{"eigenvectors", width}, {"products", heat.products}});
}

HeatCoordinates read_heat_coordinates(Job& job, Input& input, const AtlasNodes& nodes, const std::string& map_path) {
  const auto phase = job.monitor().phase("graph");
  HeatCoordinates heat{.most_clusters = usual_most_clusters};
  std::vector<float> of_rows;
  job.comm().agree([&] {
    const ResultReader reader(map_path);
    heat.eigenvalues = reader.read<double>("eigenvalues");
    of_rows = reader.read<float>("coordinates", input.corpus().my_rows());
    require_whole(!heat.eigenvalues.empty() && of_rows.size() == nodes.of_row.size() * heat.eigenvalues.size(),
                  map_path);
  });
  heat.coordinates = Points::zeros(nodes.first_rows.size(), heat.eigenvalues.size());
  fetch<float>(job.comm(), input.corpus().row_owners(), of_rows, nodes.first_rows, heat.coordinates.values,
               heat.coordinates.bins);
  return heat;
}

}  // namespace aitch
