#pragma once

#include "api/model_stage.hpp"
#include "stages/atlas/heat.hpp"
#include "stages/atlas/settings.hpp"
#include "stages/shard.hpp"

/// The stages of an atlas, from file to file. Each reads what the earlier ones wrote, so it does the same whether they
/// ran just now or last night. Everything is collective.
namespace aitch {

/// The graph of graph.h5, and how its nodes and the rows belong together.
struct AtlasNodes {
  AtlasNodes(Job& job, Input& input, const std::string& graph_path);

  std::vector<int64_t> of_row;      // for each of this rank's rows; -1 if it is empty
  std::vector<int64_t> first_rows;  // for each of its nodes
  std::optional<Graph> graph;

  /// `width` values for each of this rank's nodes become as many for each of its rows.
  template <class T>
  std::vector<T> to_rows(Communicator& comm, std::span<const T> values, size_t width, T missing) const {
    std::vector<T> rows(of_row.size() * width, missing);
    fetch<T>(comm, graph->owners, values, of_row, rows, width);
    return rows;
  }
};

/// Throws InputError if so many are too few for an atlas. Not collective.
void require_distinct_rows(Input& input, int64_t rows);

/// One search makes both the graph and the index.
void write_atlas_graph(Job& job, Input& input, const Metric& metric, const AtlasSettings& settings, const Output& graph,
                       const Output& index);

void write_atlas_map(Job& job, Input& input, const AtlasNodes& nodes, const Output& output);
HeatCoordinates read_heat_coordinates(Job& job, Input& input, const AtlasNodes& nodes, const std::string& map_path);

void write_atlas_clusters(Job& job, Input& input, const AtlasNodes& nodes, HeatCoordinates heat,
                          const AtlasSettings& settings, const Output& output);
/// The cluster of each of this rank's rows, or -1.
std::vector<int32_t> read_assignments(Job& job, Input& input, const std::string& clusters_path);

void write_atlas_markers(Job& job, Input& input, std::span<const int32_t> assignments, const Output& output);

/// Throws the InputError for a result file that does not hold what it should.
void require_whole(bool whole, const std::string& path);

}  // namespace aitch
