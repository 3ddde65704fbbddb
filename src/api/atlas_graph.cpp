#include <nlohmann/json.hpp>

#include "api/atlas_files.hpp"
#include "api/index_writer.hpp"
#include "api/knn.hpp"
#include "io/metric_file.hpp"
#include "io/result_reader.hpp"
#include "stages/atlas/copies.hpp"
#include "stages/atlas/neighbors.hpp"
#include "stages/atlas/structure.hpp"

namespace aitch {
namespace {

constexpr int64_t fewest_distinct_rows = 3;

Json summarize_structure(const Structure& structure) {
  if (structure.rows == 0) return {{"clear", nullptr}};
  return {{"clear", !structure.is_absent()},
          {"sample", structure.rows},
          {"closeness", structure.closeness},
          {"main_trend", structure.main_trend}};
}

/// Collective. Adds the graph of the distinct rows, in the order of its nodes. The result holds what the writer needs.
[[nodiscard]] std::array<std::vector<int64_t>, 3> add_nodes(ResultWriter& writer, Communicator& comm, Input& input,
                                                            const Copies& copies, const Shard& distinct,
                                                            const NeighborLists& lists, std::span<const int64_t> nodes,
                                                            size_t length) {
  const Partition owners = node_owners(distinct.total(), comm.size());
  std::vector<int64_t> neighbors;
  for (size_t row = 0; row < lists.size(); ++row) {
    for (const Neighbor& neighbor : lists[row].first(length)) neighbors.push_back(neighbor.position);
  }
  neighbors = look_up(comm, distinct.positions, nodes, neighbors);
  std::array kept{
      input.with_empty_rows<int64_t>(look_up(comm, distinct.positions, nodes, copies.distinct_positions()), 1, -1),
      arrange_by_node(comm, owners, nodes, distinct.row_numbers),
      arrange_by_node(comm, owners, nodes, neighbors, length)};
  writer.add_sharded<int64_t>("nodes/of_row", kept[0]);
  writer.add_sharded<int64_t>("nodes/first_rows", kept[1]);
  writer.add_sharded<int64_t>("nodes/neighbors", kept[2], length);
  return kept;
}

/// Collective. Takes the points.
void write_atlas_index(Job& job, Input& input, const Metric& metric, const Copies& copies, LikenedRows& likened,
                       const AtlasNeighbors& found, size_t k, const Output& output) {
  Shard& rows = likened.points;
  std::vector<EntryFacts> facts;
  std::vector<float> misfits;
  for (size_t row = 0; row < rows.mine.size(); ++row) {
    facts.push_back({likened.terms[row], found.crowding[row]});
    misfits.push_back(1 - found.crowding[row]);
  }
  IndexHead head;
  head.usual_k = head.k = k;
  head.misfits = sample_misfits(job.context(), rows.positions, misfits);
  head.plan = found.plan;
  head.likeness = likened.likeness;
  write_index(job, input, metric, copies,
              {.points = std::move(rows.points), .positions = rows.positions, .mine = rows.mine}, facts,
              std::move(head), output.identity, output.path);
}

/// Collective. Commits graph.h5.
void write_lists(Job& job, Input& input, const Metric& metric, const Copies& copies, LikenedRows& likened,
                 const AtlasNeighbors& found, const SearchSettings& settings, const Structure& structure,
                 const Output& output) {
  const size_t k = settings.k, length = graph_neighbors(likened.points.total(), k);
  const std::vector<int64_t> nodes = number_nodes(job.context(), std::move(likened.outlines));
  // The lists hold row numbers already, which an empty shard leaves as they are.
  const Neighbors graph = to_rows(job.comm(), copies.expand(job.context(), found.lists, k), Shard(), input.layout());

  const Likeness& likeness = likened.likeness;
  Json summary = summarize_search(found.report, settings);
  summary.update({{"data", input.summary()},
                  {"metric", metric.name},
                  {"candidates", found.candidates},
                  {"distinct_rows", likened.points.total()},
                  {"graph_neighbors", length},
                  {"view", {{"axes", likeness.axes()}, {"share", likeness.share()}, {"mix", likeness.mix()}}},
                  {"structure", summarize_structure(structure)}});
  ResultWriter writer(job.comm(), output.path, job.provenance("neighbors", output.identity));
  writer.add_sharded<int64_t>("indices", graph.indices, k);
  writer.add_sharded<float>("distances", graph.distances, k);
  const auto kept = add_nodes(writer, job.comm(), input, copies, likened.points, found.lists, nodes, length);
  add_metric(writer, metric);
  input.describe_rows(writer);
  job.commit(writer, summary);
}

bool all_between(std::span<const int64_t> values, int64_t least, int64_t end) {
  return std::ranges::all_of(values, [&](int64_t value) { return least <= value && value < end; });
}

}  // namespace

void require_whole(bool whole, const std::string& path) {
  if (!whole) throw InputError(fmt::format("{} is damaged; remove it, and run the same command again", path));
}

void require_distinct_rows(Input& input, int64_t rows) {
  if (rows >= fewest_distinct_rows) return;
  throw InputError(fmt::format("an atlas needs at least {} rows that differ in their shares, and {} has {}",
                               fewest_distinct_rows, input.corpus().source().name(), rows));
}

void write_atlas_graph(Job& job, Input& input, const Metric& metric, const AtlasSettings& settings, const Output& graph,
                       const Output& index) {
  const Context& context = job.context();
  const size_t k = settings.search.k;
  Shard rows = input.corpus().load(metric);
  const Copies copies(context, rows, max_neighbors);
  const int64_t distinct = rows.total();
  require_distinct_rows(input, distinct);
  if (settings.clusters > distinct) {
    throw InputError(fmt::format("{} clusters were asked for, but only {} rows are distinct; lower `clusters`",
                                 *settings.clusters, distinct));
  }
  const Structure structure = test_structure(context, rows);
  LikenedRows likened = liken_rows(context, std::move(rows));

  SearchSettings search = settings.search;
  search.k = std::min<size_t>(k, distinct - 1);
  const AtlasNeighbors found =
      find_atlas_neighbors(context, likened, search, std::max(graph_neighbors(distinct, k), search.k));
  if (!index.finished) write_atlas_index(job, input, metric, copies, likened, found, k, index);
  likened.points.points = {};
  if (!graph.finished) write_lists(job, input, metric, copies, likened, found, settings.search, structure, graph);
}

AtlasNodes::AtlasNodes(Job& job, Input& input, const std::string& graph_path) {
  const auto phase = job.monitor().phase("graph");
  Communicator& comm = job.comm();
  std::vector<int64_t> shape, neighbors;
  comm.agree([&] {
    const ResultReader reader(graph_path);
    shape = reader.shape("nodes/neighbors");
    require_whole(
        shape.size() == 2 && shape[0] >= fewest_distinct_rows && shape[1] > 0 && shape[1] <= max_atlas_neighbors,
        graph_path);
    const Range mine = node_owners(shape[0], comm.size()).of(comm.rank());
    neighbors = reader.read<int64_t>("nodes/neighbors", mine);
    first_rows = reader.read<int64_t>("nodes/first_rows", mine);
    of_row = reader.read<int64_t>("nodes/of_row", input.corpus().my_rows());
    require_whole(all_between(neighbors, 0, shape[0]) && all_between(of_row, -1, shape[0]) &&
                      all_between(first_rows, 0, input.corpus().source().rows()),
                  graph_path);
  });
  graph.emplace(comm, node_owners(shape[0], comm.size()), neighbors, shape[1]);
}

}  // namespace aitch
