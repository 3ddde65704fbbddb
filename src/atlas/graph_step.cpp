#include <nlohmann/json.hpp>

#include "atlas/batch_record.hpp"
#include "atlas/neighbors.hpp"
#include "atlas/steps.hpp"
#include "index/index_writer.hpp"
#include "index/reference.hpp"
#include "kernels/random.hpp"
#include "neighbors/neighbors_step.hpp"
#include "scores/structure.hpp"
#include "search/copies.hpp"
#include "similarity/short_vectors.hpp"
#include "store/bundle.hpp"
#include "store/metric_file.hpp"
#include "table/memory_needs.hpp"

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
[[nodiscard]] std::array<std::vector<int64_t>, 3> add_nodes(BundleWriter& writer, Communicator& comm, Input& input,
                                                            const Copies& copies, const Shard& distinct,
                                                            const NeighborLists& lists, std::span<const int64_t> nodes,
                                                            size_t length) {
  const Partition owners = node_owners(distinct.total(), comm.size());
  std::vector<int64_t> neighbors;
  for (size_t row = 0; row < lists.size(); ++row) {
    for (const Neighbor& neighbor : lists[row].first(neighbors_before_gap(lists[row].first(length))))
      neighbors.push_back(neighbor.position);
    neighbors.resize((row + 1) * length, -1);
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
Bundle make_atlas_index(const Context& context, Input& input, const Metric& metric, const Copies& copies,
                        SimilarRows& similar, const AtlasNeighbors& found, size_t k, const Batches* batches,
                        const std::optional<Correction>& correction, const Step& step) {
  Shard& rows = similar.points;
  std::vector<EntryFacts> facts;
  std::vector<float> outlier_scores;
  for (size_t row = 0; row < rows.mine.size(); ++row) {
    facts.push_back({similar.terms[row], found.hubness[row]});
    outlier_scores.push_back(1 - found.hubness[row]);
  }
  IndexHead head;
  head.usual_k = head.k = k;
  head.outlier_scores = sample_outlier_scores(context, rows.positions, outlier_scores);
  head.plan = found.plan;
  head.similarity = similar.similarity;
  const Anchors anchors = correction ? correction->anchors : Anchors(context, input.corpus());
  head.shallow_total = shallow_total_of(anchors);
  if (correction) head.shifts = correction->shifts;
  return make_index(context, input, metric, copies,
                    {.points = std::move(rows.points), .positions = rows.positions, .mine = rows.mine}, std::move(head),
                    step, {facts, &anchors, batches != nullptr ? batches->key : ""});
}

/// Collective.
Bundle make_graph(const Context& context, Input& input, const Metric& metric, const Copies& copies,
                  SimilarRows& similar, const AtlasNeighbors& found, const SearchSettings& settings, const Json& facts,
                  BundleWriter& writer, const Step& step) {
  const size_t k = settings.k, length = graph_neighbors(similar.points.total(), k);
  const std::vector<int64_t> nodes = number_nodes(context, std::move(similar.leading_scores));
  // The lists hold row numbers already, which an empty shard leaves as they are.
  const Neighbors graph = to_rows(context.comm, copies.expand(context, found.lists, k), Shard(), input.layout());

  const Similarity& similarity = similar.similarity;
  Json summary = summarize_search(found.report, settings);
  summary.update({{"data", input.summary()},
                  {"metric", metric.name},
                  {"candidates", found.candidates},
                  {"distinct_rows", similar.points.total()},
                  {"graph_neighbors", length},
                  {"view", {{"axes", similarity.axes()}, {"share", similarity.share()}, {"mix", similarity.mix()}}}});
  summary.update(facts);
  writer.add_sharded<int64_t>("indices", graph.indices, k);
  writer.add_sharded<float>("distances", graph.distances, k);
  const auto kept = add_nodes(writer, context.comm, input, copies, similar.points, found.lists, nodes, length);
  add_metric(writer, metric);
  input.describe_rows(writer);
  return step.commit(writer, summary);
}

SimilarRows as_similar_rows(const Similarity& similarity, Shard short_vectors) {
  Points leading = similarity.leading_of(short_vectors.points);
  std::vector<PointTerms> terms(short_vectors.mine.size());
  return {similarity, std::move(short_vectors), std::move(terms), std::move(leading)};
}

bool all_between(std::span<const int64_t> values, int64_t least, int64_t end) {
  return std::ranges::all_of(values, [&](int64_t value) { return least <= value && value < end; });
}

}  // namespace

void require_distinct_rows(Input& input, int64_t rows, const AtlasSettings& settings) {
  if (rows < fewest_distinct_rows) {
    throw InputError(fmt::format("an atlas needs at least {} rows that differ in their shares, and {} has {}",
                                 fewest_distinct_rows, input.corpus().source().name(), rows));
  }
  if (settings.clusters && *settings.clusters > rows) {
    throw InputError(fmt::format("{} clusters were asked for, but only {} rows are distinct; lower `clusters`",
                                 *settings.clusters, rows));
  }
}

Searched search_atlas(const Context& context, Input& input, const Metric& metric, const AtlasSettings& settings,
                      const Batches* batches, const Step& index, const Step& graph) {
  const size_t k = settings.search.k;
  std::optional<Correction> correction;
  if (batches != nullptr) correction.emplace(context, input.corpus(), metric, *batches);
  Corpus& corpus = correction ? correction->corpus() : input.corpus();
  const ShortVectors tried = consider_short_vectors(context, corpus, metric, settings.vectors);
  const Similarity* shortening = tried.similarity ? &*tried.similarity : nullptr;
  if (shortening == nullptr)
    require_memory(context, similarity_memory(corpus.source(), k, metric.components()), "the atlas's search");
  Shard rows =
      shortening == nullptr ? corpus.load(metric) : corpus.load(metric, shortening->width(), [&](const Points& batch) {
        return shortening->short_vectors(shortening->scores(batch));
      });
  const Copies copies(context, rows, max_neighbors, std::span(corpus.survey().my_keys));
  const int64_t distinct = rows.total();
  require_distinct_rows(input, distinct, settings);

  Json facts{{"structure", summarize_structure(test_structure(
                               input.corpus().sample(1000, random_key(context.seed, "atlas.structure")).counts, metric,
                               context.seed))}};
  if (tried.trial || shortening != nullptr) facts["short_vectors"]["used"] = shortening != nullptr;
  if (tried.trial) {
    facts["short_vectors"]["foretell"] = tried.trial->by_short_vectors;
    facts["short_vectors"]["whole_rows_foretell"] = tried.trial->by_whole_rows;
  }
  SimilarRows similar = shortening == nullptr
                            ? fit_similarity(context, std::move(rows), correction && correction->has_factors())
                            : as_similar_rows(*shortening, std::move(rows));
  if (correction) correction->shift(similar, input.with_empty_rows<int64_t>(copies.distinct_positions(), 1, -1));
  SearchSettings search = settings.search;
  search.k = std::min<size_t>(k, distinct - 1);
  const AtlasNeighbors found =
      find_atlas_neighbors(context, similar, search, std::max(graph_neighbors(distinct, k), search.k), tried.of_texts);
  const Bundle saved =
      index.kept ? *index.kept
                 : make_atlas_index(context, input, metric, copies, similar, found, k, batches, correction, index);
  similar.points.points = {};
  if (graph.kept) return {saved, *graph.kept};
  BundleWriter writer = graph.writer("neighbors");
  if (correction) facts["batches"] = record_correction(writer, input, *batches, *correction);
  return {saved, make_graph(context, input, metric, copies, similar, found, settings.search, facts, writer, graph)};
}

AtlasNodes::AtlasNodes(const Context& context, Input& input, const Bundle& stored) {
  const auto phase = context.monitor.phase("graph");
  Communicator& comm = context.comm;
  std::vector<int64_t> shape, neighbors;
  comm.agree([&] {
    shape = stored.shape("nodes/neighbors");
    require_whole(
        shape.size() == 2 && shape[0] >= fewest_distinct_rows && shape[1] > 0 && shape[1] <= max_atlas_neighbors,
        stored);
    const Range mine = node_owners(shape[0], comm.size()).of(comm.rank());
    neighbors = stored.read<int64_t>("nodes/neighbors", mine);
    first_rows = stored.read<int64_t>("nodes/first_rows", mine);
    of_row = stored.read<int64_t>("nodes/of_row", input.corpus().my_rows());
    for (size_t first = 0; first < neighbors.size(); first += shape[1]) require_whole(neighbors[first] >= 0, stored);
    require_whole(all_between(neighbors, -1, shape[0]) && all_between(of_row, -1, shape[0]) &&
                      all_between(first_rows, 0, input.corpus().source().rows()),
                  stored);
  });
  graph.emplace(comm, node_owners(shape[0], comm.size()), neighbors, shape[1]);
}

}  // namespace aitch
