#include "neighbors/pairs_step.hpp"

#include <nlohmann/json.hpp>

#include "neighbors/neighbors_step.hpp"
#include "neighbors/within.hpp"
#include "store/metric_file.hpp"

namespace aitch {
namespace {

/// Collective. This rank's part of CSR's offsets, over all its rows; the root's starts with the 0.
std::vector<int64_t> row_offsets(Communicator& comm, Input& asker, const Pairs& pairs) {
  std::vector<int64_t> counts;
  for (size_t query = 0; query < pairs.size(); ++query) counts.push_back(std::ssize(pairs[query]));
  std::vector<int64_t> offsets(comm.is_root() ? 1 : 0);
  int64_t end = comm.partition(pairs.neighbors.size()).of(comm.rank()).first;
  for (const int64_t count : asker.with_empty_rows<int64_t>(counts, 1, 0)) offsets.push_back(end += count);
  return offsets;
}

}  // namespace

Bundle list_pairs(const Context& context, Input& input, Shard corpus, Input* queries, const Metric& metric,
                  double limit, const SearchSettings& settings, const Step& step) {
  Communicator& comm = context.comm;
  const Shard asked = queries == nullptr ? Shard() : queries->corpus().load(metric);
  const Pairs pairs = find_pairs(context, corpus, queries == nullptr ? nullptr : &asked, limit, settings);
  std::vector<int64_t> indices, groups;
  std::vector<float> distances;
  for (const Neighbor& neighbor : pairs.neighbors) {
    indices.push_back(neighbor.position);
    distances.push_back(neighbor.distance);
  }
  indices = to_row_numbers(comm, corpus, std::move(indices));
  const std::vector<int64_t> offsets = row_offsets(comm, queries == nullptr ? input : *queries, pairs);

  const int64_t count = comm.sum(std::ssize(indices)) / (queries == nullptr ? 2 : 1);
  Json summary = summarize_search(pairs.report, settings);
  summary.erase("k");
  summary.update({{"data", input.summary()}, {"metric", metric.name}, {"within", limit}, {"pairs", count}});
  context.monitor.say(fmt::format("Pairs within {}: {}, by {} search, with recall {:.3f}", limit, count,
                                  pairs.report.method, pairs.report.recall));
  BundleWriter writer = step.writer("pairs");
  writer.add_sharded<int64_t>("indptr", offsets);
  writer.add_sharded<int64_t>("indices", indices);
  writer.add_sharded<float>("distances", distances);
  if (queries == nullptr) {
    groups = to_row_numbers(comm, corpus, connected_groups(comm, corpus.positions, pairs));
    int64_t joined = 0, heads = 0;
    for (size_t row = 0; row < groups.size(); ++row) {
      if (!pairs[row].empty()) ++(groups[row] == corpus.row_numbers[row] ? heads : joined);
    }
    summary.update({{"groups", comm.sum(heads)}, {"repeats", comm.sum(joined)}});
    context.monitor.say(
        fmt::format("  They join {} rows into {} groups", comm.sum(heads + joined), summary["groups"].get<int64_t>()));
    groups = input.with_empty_rows<int64_t>(groups, 1, -1);
    writer.add_sharded<int64_t>("groups", groups);
  } else {
    summary["queries"] = queries->summary();
    queries->describe_queries(writer);
  }
  add_metric(writer, metric);
  input.describe_rows(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
