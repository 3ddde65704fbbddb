#include <fstream>

#include <gtest/gtest.h>

#include "support/session_results.hpp"
#include "support/shared_folder.hpp"

namespace aitch {
namespace {

using namespace testing_support;

TEST(Session, GivesTheSameBitsOnAnyThreadsAndKeepsRowNumbers) {
  for (const bool sparse : {false, true}) {
    const Counts counts = session_rows(sparse);
    const SessionResults one = session_results(Session({.threads = 1}), histograms_of(counts));
    EXPECT_TRUE(session_results(Session({.threads = 2}), histograms_of(counts)) == one);
    EXPECT_TRUE(session_results(Session({.threads = 5}), histograms_of(counts)) == one);
    ASSERT_EQ(one.neighbors.size(), 3 * counts.size());
    EXPECT_EQ(one.neighbors[3 * session_empty_row], -1);
    EXPECT_TRUE(std::isnan(std::bit_cast<float>(one.distance_bits[3 * session_empty_row])));
    EXPECT_EQ(one.assignments[session_empty_row], -1);
    EXPECT_EQ(one.query_neighbors[3 * 599], 599);
    for (int32_t cluster = 0; cluster < 4; ++cluster) EXPECT_EQ(one.assignments[one.medoids[cluster]], cluster);
  }
}

TEST(Session, ReadsAFileAsItDoesMemoryAndSavesItsModel) {
  Communicator alone = Communicator::self();
  const SharedFolder folder(alone);
  const Counts counts = session_rows(false);
  std::ofstream table(folder / "rows.csv");
  for (size_t i = 0; i < counts.values.size(); ++i) table << counts.values[i] << (i % 12 == 11 ? '\n' : ',');
  table.close();
  Session session({.threads = 3});
  EXPECT_TRUE(session_results(session, Histograms::file(folder / "rows.csv")) ==
              session_results(session, histograms_of(counts)));
  EXPECT_EQ(session.warnings().size(), 1);  // of the empty row

  for (const Model& model : {session.learn(histograms_of(counts), {.method = "lebanon"}),
                             session.fixed_metric(histograms_of(counts), "tfidf")}) {
    model.save(folder / "model.h5");
    EXPECT_EQ(Model(folder / "model.h5").map(counts[3].values), model.map(counts[3].values));
    EXPECT_THROW(model.save(folder / "missing/model.h5"), std::runtime_error);
  }
}

TEST(Session, AnIndexOutlivesItsSessionModelAndRows) {
  NeighborIndex index = [] {
    const std::vector<double> counts{9, 1, 1, 9, 8, 2};
    const Histograms rows = Histograms::dense(counts, 2);
    Session session({.threads = 5});
    return session.index(rows, session.fixed_metric(rows, "fisher"), {.k = 1});
  }();
  EXPECT_EQ(index.search().indices, (std::vector<int64_t>{2, 2, 0}));
  EXPECT_EQ(index.search(Histograms::dense(std::vector<double>{0, 1}, 2)).indices, std::vector<int64_t>{1});
}

TEST(Session, RefusesBadRowsAndSettingsAndThenGoesOn) {
  using Values = std::vector<double>;
  using Bins = std::vector<int32_t>;
  using Offsets = std::vector<int64_t>;
  Session session({.threads = 2});
  const Values good{9, 1, 1, 9, 8, 2};
  const Histograms rows = Histograms::dense(good, 2);
  const Model model = session.fixed_metric(rows, "fisher");
  NeighborIndex index = session.index(rows, model, {.k = 1});
  const auto refused = [&](const Histograms& bad) {
    EXPECT_THROW(session.cluster(bad, model, {.clusters = 1}), std::runtime_error);
    EXPECT_THROW(index.search(bad), std::runtime_error);
  };
  refused(Histograms::dense(Values{1, 2, 3}, 2));
  refused(Histograms::dense(Values{1, 2, 3}, 3));
  refused(Histograms::dense(Values{1, 2, 3, -1}, 2));
  refused(Histograms::dense(Values{1, 2, NAN, 1}, 2));
  refused(Histograms::dense({}, 2));
  refused(Histograms::sparse(Values{1}, Bins{2}, Offsets{0, 1}, 2));
  refused(Histograms::sparse(Values{1}, Bins{-1}, Offsets{0, 1}, 2));
  refused(Histograms::sparse(Values{1}, Bins{0}, Offsets{0, 2}, 2));
  refused(Histograms::file("no such file.h5"));
  EXPECT_THROW(session.index(rows, model, {.k = 3}), std::runtime_error);
  EXPECT_THROW(session.cluster(rows, model, {.clusters = 4}), std::runtime_error);
  EXPECT_THROW(session.learn(rows, {.method = "guess"}), std::runtime_error);
  EXPECT_THROW(session.learn(rows, {.select = "labels"}), std::runtime_error);
  EXPECT_THROW(session.fixed_metric(rows, "guess"), std::runtime_error);
  EXPECT_THROW(Session({.threads = -1}), std::runtime_error);
  EXPECT_EQ(index.search().indices, (std::vector<int64_t>{2, 2, 0}));
}

}  // namespace
}  // namespace aitch
