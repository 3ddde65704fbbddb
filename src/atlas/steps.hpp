#pragma once

#include "atlas/settings.hpp"
#include "batches/batches.hpp"
#include "index/row_tree.hpp"
#include "metric/learn/model_stage.hpp"
#include "parallel/shard.hpp"
#include "tree/clusters.hpp"

/// The steps of an atlas. Each takes the values before it and returns its own, so it does the same whether those were
/// made just now or last night. Everything is collective.
namespace aitch {

/// The graph step's graph, and how its nodes and the rows belong together.
struct AtlasNodes {
  AtlasNodes(const Context& context, Input& input, const Bundle& stored);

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

/// Throws InputError if so many are too few for an atlas, or for its clusters. Not collective.
void require_distinct_rows(Input& input, int64_t rows, const AtlasSettings& settings);

/// One search makes both, unless their steps keep them. Here and below, `batches` is null if there are none.
struct Searched {
  Bundle index, graph;
};
Searched search_atlas(const Context& context, Input& input, const Metric& metric, const AtlasSettings& settings,
                      const Batches* batches, const Step& index, const Step& graph);

/// What the map and the clusters are both made from.
struct AtlasGround {
  /// The heat coordinates come from the `map`, if there is one already.
  AtlasGround(const Context& context, Input& input, const Metric& metric, const Batches* batches, const Bundle& graph,
              const std::optional<Bundle>& map);

  /// The last answer is kept.
  const NaturalClusters& natural(const Context& context, double resolution);

  AtlasNodes nodes;
  NodeCounts counts;
  HeatCoordinates heat;

 private:
  std::optional<std::pair<double, NaturalClusters>> natural_;
};

Bundle make_map(const Context& context, Input& input, AtlasGround& ground, const Step& step);
Bundle make_clusters(const Context& context, Input& input, AtlasGround& ground, const AtlasSettings& settings,
                     const Step& step);

Bundle make_markers(const Context& context, Input& input, const RowTree& tree, const Batches* batches,
                    const Step& step);

/// All the steps. The collection is not yet published.
Collection make_atlas(Store& store, const Histograms& rows, AtlasSettings settings);

}  // namespace aitch
