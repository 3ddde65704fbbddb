#include "neighbors/index.hpp"

#include "support/all_ranks.hpp"
#include "support/brute_force.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using namespace testing_support;

constexpr size_t indexed_rows = 900;

Shard even_shard(Communicator& comm, const Points& all) {
  return make_shard(comm, Distance::angle, all.slice(comm.share(std::ssize(all))));
}

/// Builds an index of the first rows for their graph, and searches it in turn for that and for the other rows.
void expect_repeated_searches(const Points& all, const SearchSettings& settings) {
  SCOPED_TRACE(settings.search + (all.sparse ? ", sparse" : ", dense"));
  Communicator comm = all_ranks();
  const QuietContext context(comm, 3);
  const Points points = all.slice({0, indexed_rows}), queries = all.slice({indexed_rows, std::ssize(all)});
  const Shard given = even_shard(comm, points), asked = even_shard(comm, queries);
  Index index(context, given, settings);
  index.train(context, nullptr);
  index.fill(context);
  index.tune(context);
  const auto search = [&](const Shard* shard) {
    const SearchResult result = index.search(context, shard);
    EXPECT_EQ(result.report.method, settings.search) << result.report.reason;
    return comm.concatenate(result.neighbors.entries());
  };

  const std::vector<Neighbor> graph = search(nullptr), others = search(&asked);
  EXPECT_TRUE(search(nullptr) == graph);
  EXPECT_TRUE(search(&asked) == others);
  const Shard other_layout = even_shard(comm, queries.with_layout(!queries.sparse));
  EXPECT_TRUE(search(&other_layout) == others);

  const Shard back = index.release(context);
  EXPECT_EQ(back.points.values, given.points.values);
  EXPECT_EQ(back.points.indices, given.points.indices);
  EXPECT_EQ(back.points.offsets, given.points.offsets);
  EXPECT_EQ(back.row_numbers, given.row_numbers);

  if (!comm.is_root()) return;
  const size_t k = settings.k;
  const double least = settings.search == "exact" ? 1 : settings.search == "charikar" ? 0.5 : settings.recall - 0.02;
  EXPECT_GE(recall_of(graph, brute_force(Distance::angle, points, points, k, true), k), least);
  EXPECT_GE(recall_of(others, brute_force(Distance::angle, points, queries, k, false), k), least);

  Communicator alone = Communicator::self();
  const Shard whole = even_shard(alone, queries);
  Index fresh(QuietContext(alone, 3), even_shard(alone, points), settings);
  fresh.build(QuietContext(alone, 3), nullptr);
  EXPECT_TRUE(std::ranges::equal(fresh.search(QuietContext(alone, 3), &whole).neighbors.entries(), others));
}

COLLECTIVE_TEST(Index, IsSearchedManyTimesAndGivesItsCorpusBack) {
  for (const bool sparse : {false, true}) {
    const Points all = random_points({.rows = 1100, .bins = 40, .sparse = sparse, .groups = 30, .depth = 100});
    expect_repeated_searches(all, {.k = 5, .search = "exact"});
    expect_repeated_searches(all, {.k = 5, .search = "cells"});
    expect_repeated_searches(all, {.k = 5, .search = "lsh", .tables = 3});
    expect_repeated_searches(all, {.k = 5, .search = "charikar", .bits = 64, .epsilon = 1});
  }
}

COLLECTIVE_TEST(Index, KeepsMassesOfDuplicates) {
  std::vector<size_t> rows(1100);
  for (size_t row = 0; row < rows.size(); ++row) rows[row] = row % 3 == 0 ? row % 2 : row;
  for (const bool sparse : {false, true}) {
    const Points all = random_points({.rows = 1100, .sparse = sparse, .groups = 30, .depth = 100}).take(rows);
    for (const char* method : {"exact", "cells", "lsh"}) expect_repeated_searches(all, {.k = 5, .search = method});
  }
}

COLLECTIVE_TEST(Index, TrainedForQueriesAlsoGivesTheGraph) {
  Communicator comm = all_ranks();
  const QuietContext context(comm);
  const Points all = random_points({.rows = 1300, .groups = 30}), points = all.slice({0, indexed_rows});
  const Shard asked = even_shard(comm, all.slice({indexed_rows, 1300}).with_layout(true));
  Index index(context, even_shard(comm, points), {.k = 5, .search = "cells"});
  index.build(context, &asked);
  const SearchResult first = index.search(context, &asked), graph = index.search(context, nullptr);
  EXPECT_GT(first.report.recall_sample, 0);
  EXPECT_TRUE(std::ranges::equal(index.search(context, &asked).neighbors.entries(), first.neighbors.entries()));
  const std::vector<Neighbor> found = comm.concatenate(graph.neighbors.entries());
  EXPECT_GE(recall_of(found, brute_force(Distance::angle, points, points, 5, true), 5), 0.9);
}

}  // namespace
}  // namespace aitch
