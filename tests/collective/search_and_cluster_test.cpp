#include <gtest/gtest.h>

#include "medoids/cluster.hpp"
#include "neighbors/index.hpp"
#include "search/hashed/inverted_lists.hpp"
#include "support/all_ranks.hpp"
#include "support/brute_force.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using testing_support::random_points;
using testing_support::recall_of;

Shard shard_of(Communicator& comm, const Points& all, Distance kind = Distance::angle) {
  return make_shard(comm, kind, all.slice(comm.share(static_cast<int64_t>(all.size()))));
}

/// Keeps one snapshot, whole on every rank, and stops the stage at its `stop_at`-th save.
class StoppingCheckpoint : public Checkpoint {
 public:
  Communicator* comm = nullptr;
  int stop_at = 0;

  bool due() override { return stop_at > 0; }
  void save(const Stage&, const StageState& state, std::span<const std::byte> bulk) override {
    state_ = state;
    bulk_ = comm->concatenate(bulk);
    if (--stop_at == 0) throw Error(Cause::interrupted, "stopped");
  }
  std::optional<StageState> load(const Stage&, std::span<std::byte> bulk) override {
    const Range mine = comm->partition(bulk.size()).of(comm->rank());
    if (state_) std::copy_n(bulk_.begin() + mine.first, mine.size(), bulk.begin());
    return state_;
  }

 private:
  std::optional<StageState> state_;
  std::vector<std::byte> bulk_;
};

/// Runs `stage` on the root alone for reference; then on all ranks, in small batches and rounds; and then stopped and
/// resumed with another budget, from two ranks on one. `stage` returns what all ranks hold, joined.
template <class Stage>
auto same_everywhere(Stage stage) {
  Communicator world = all_ranks(), self = Communicator::self();
  world.set_round_bytes(1024);
  StoppingCheckpoint checkpoint;
  Checkpoint none;
  const auto run = [&](Communicator& comm, size_t memory, Checkpoint& hook) {
    Monitor monitor(comm);
    checkpoint.comm = &comm;
    return stage(Context{comm, monitor, hook, 3, memory});
  };
  decltype(run(self, 0, none)) alone;
  if (world.is_root()) alone = run(self, size_t{1} << 32, none);
  auto expected = world.concatenate(alone);
  EXPECT_TRUE(run(world, 1, none) == expected);

  checkpoint.stop_at = 1;
  EXPECT_THROW(run(world, 1, checkpoint), Error);
  Communicator& resumer = world.size() == 2 ? self : world;
  EXPECT_TRUE(run(resumer, size_t{1} << 24, checkpoint) == expected);
  return expected;
}

void expect_search(const SearchSettings& settings, const Points& points, const Points* queries, double least_recall) {
  SCOPED_TRACE(settings.search + (points.sparse ? ", sparse" : ", dense") +
               (queries != nullptr ? " queries" : " graph"));
  const std::vector<Neighbor> found = same_everywhere([&](const Context& context) {
    Shard corpus = shard_of(context.comm, points);
    corpus.is_signed = false;
    const Shard asked = queries != nullptr ? shard_of(context.comm, *queries) : Shard();
    const SearchResult result = find_neighbors(context, corpus, queries != nullptr ? &asked : nullptr, settings);
    EXPECT_EQ(result.report.method, settings.search) << result.report.reason;
    return context.comm.concatenate(result.neighbors.entries());
  });
  if (!all_ranks().is_root()) return;
  const auto truth = testing_support::brute_force(Distance::angle, points, queries != nullptr ? *queries : points,
                                                  settings.k, queries == nullptr);
  EXPECT_GE(recall_of(found, truth, settings.k), least_recall);
  EXPECT_TRUE(settings.search != "exact" || found == truth);
}

COLLECTIVE_TEST(Search, GivesTheSameBitsEverywhereOnRowsWithManyTies) {
  for (const bool sparse : {false, true}) {
    const Points points = random_points({.rows = 1001, .bins = 8, .sparse = sparse, .groups = 10, .depth = 8});
    const Points queries =
        random_points({.rows = 1200, .bins = 8, .sparse = sparse, .groups = 10, .depth = 8}).slice({1001, 1200});
    for (const Points* asked : {static_cast<const Points*>(nullptr), &queries}) {
      expect_search({5, 0.95, "exact"}, points, asked, 1);
      expect_search({5, 0.95, "cells"}, points, asked, 0.94);
      expect_search({5, 0.95, "lsh"}, points, asked, 0.94);
      expect_search({.k = 5, .search = "charikar", .bits = 64, .epsilon = 1}, points, asked, 0.5);
    }
  }
}

COLLECTIVE_TEST(Search, SketchesAndTwoLevelsOfCellsKeepTheRecall) {
  const Points points = random_points({.rows = 1500, .bins = 40, .groups = 100, .depth = 2000});
  expect_search({.k = 4, .recall = 0.9, .search = "cells", .cells = 700, .sketch = 32}, points, nullptr, 0.89);
}

COLLECTIVE_TEST(Search, ListsThatProbesLeaveShortAreFilledExactly) {
  expect_search({.k = 30, .search = "cells", .cells = 200, .probes = 1}, random_points({.rows = 400}), nullptr, 0.95);
}

TEST(Placement, SplitsAnOversizedBucketAndBoundsEveryRank) {
  const Partition hot = cut_by_load({{0, 100, 900, 1000}, {}}, std::vector<int64_t>{100, 800, 100}, 4);
  EXPECT_EQ(hot.of(1).first, 250);
  EXPECT_EQ(hot.of(2).end, 750);
  const Partition lopsided = cut_by_load({{0, 10, 1000}, {}}, std::vector<int64_t>{1000000, 1}, 4);
  for (int rank = 0; rank < 4; ++rank) EXPECT_LE(lopsided.of(rank).size(), 380);
}

COLLECTIVE_TEST(Clusters, GiveTheSameBitsEverywhere) {
  struct Case {
    size_t rows;
    bool sparse;
    const char* metric;
    ClusterSettings settings;
  };
  for (const Case& each :
       {Case{301, false, "fisher", {6}}, Case{4100, true, "fisher", {3}}, Case{120, true, "js", {2, 4, "swap", 2}},
        Case{1001, false, "hellinger", {5, {}, "alternate", 2}}, Case{3, false, "fisher", {2}},
        Case{3300, false, "ilr", {4}}, Case{8100, false, "fisher", {33}}}) {
    SCOPED_TRACE(each.rows);
    const Points points =
        random_points({.rows = each.rows, .bins = 8, .sparse = each.sparse, .depth = 12}, each.metric);
    same_everywhere([&](const Context& context) {
      const Clustering found =
          find_clusters(context, shard_of(context.comm, points, fixed_metric_distance(each.metric)), each.settings);
      std::vector<double> all{found.assignment.loss, found.assignment.silhouette, found.assignment.davies_bouldin};
      std::ranges::copy(found.medoids, std::back_inserter(all));
      std::ranges::copy(found.restart_losses, std::back_inserter(all));
      std::ranges::copy(context.comm.concatenate(found.assignment.clusters), std::back_inserter(all));
      return all;
    });
  }
}

}  // namespace
}  // namespace aitch
