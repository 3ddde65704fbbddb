#include "aitch/mpi.hpp"
#include "mpi/transport.hpp"
#include "support/all_ranks.hpp"
#include "support/session_results.hpp"
#include "support/shared_folder.hpp"

namespace aitch {
namespace {

using namespace testing_support;

/// Rank 0 has no rows, and each later rank has more than the one before.
Range uneven_share(const Communicator& comm, int64_t total) {
  const auto cut = [&](int64_t rank) { return total * rank * (rank - 1) / (comm.size() * (comm.size() - 1)); };
  return {cut(comm.rank()), cut(comm.rank() + 1)};
}

bool on_mpi() { return all_ranks().ranks_in_process() < all_ranks().size(); }

COLLECTIVE_TEST(MpiSession, GivesEachRankTheResultsOfItsOwnRows) {
  if (!on_mpi()) GTEST_SKIP() << "it needs a launcher";
  Communicator comm = all_ranks();
  for (const bool sparse : {false, true}) {
    const Counts all = session_rows(sparse), mine = all.slice(uneven_share(comm, 600));
    SessionResults found = session_results(mpi_session(MPI_COMM_WORLD, {.seed = 4}), histograms_of(mine));
    EXPECT_EQ(found.assignments.size(), mine.size());
    EXPECT_EQ(found.neighbors.size(), 3 * mine.size());
    found = {found.point,
             found.medoids,
             comm.concatenate(found.neighbors),
             comm.concatenate(found.query_neighbors),
             comm.concatenate(found.assignments),
             comm.concatenate(found.distance_bits)};
    EXPECT_TRUE(found == session_results(Session({.seed = 4, .threads = 1}), histograms_of(all)));
  }
}

COLLECTIVE_TEST(MpiSession, AFaultInOneRanksRowsIsThrownOnAll) {
  if (!on_mpi()) GTEST_SKIP() << "it needs a launcher";
  Session session = mpi_session(MPI_COMM_WORLD);
  const bool culprit = all_ranks().rank() == 1;
  const std::vector<double> good{1, 2, 3, 4, 5, 6}, negative{1, 2, 3, -4, 5, 6}, ragged{1, 2, 3};
  EXPECT_THROW(session.learn(Histograms::dense(culprit ? negative : good, 2)), SharedError);
  EXPECT_THROW(session.learn(Histograms::dense(culprit ? ragged : good, 2)), SharedError);
  EXPECT_THROW(session.learn(Histograms::dense(good, culprit ? 3 : 2)), SharedError);
  EXPECT_EQ(session.learn(Histograms::dense(good, 2)).bins(), 2);
}

COLLECTIVE_TEST(MpiSession, RanksThatDifferAllThrowTheSameError) {
  if (!on_mpi()) GTEST_SKIP() << "it needs a launcher";
  Session session = mpi_session(MPI_COMM_WORLD);
  const bool culprit = all_ranks().rank() == 1;
  const std::vector<double> values{1, 2, 3, 4, 5, 6};
  const Histograms rows = Histograms::dense(values, 2);
  const auto message = [](auto call) -> std::string {
    try {
      call();
    } catch (const SharedError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(message([&] { session.atlas(rows, {.search = {.k = culprit ? 3U : 2U}}); }),
            "the ranks differ in `k`: rank 0 has 2, and rank 1 has 3");
  EXPECT_EQ(message([&] { session.learn(Histograms::file(culprit ? "b.h5" : "a.h5")); }),
            "the ranks differ in the files: rank 0 has a.h5, and rank 1 has b.h5");
  EXPECT_EQ(message([&] { culprit ? session.learn(rows) : session.fixed_metric(rows, "fisher"); }),
            "the ranks differ in the call: rank 0 has fixed_metric, and rank 1 has learn");
  const Model fisher = session.fixed_metric(rows, "fisher"), other = session.fixed_metric(rows, "tv");
  EXPECT_NE(message([&] { session.cluster(rows, culprit ? other : fisher, {.clusters = 2}); }).find("the model"),
            std::string::npos);
  EXPECT_NE(message([&] { mpi_session(MPI_COMM_WORLD, {.seed = culprit ? 1 : 0}).learn(rows); }).find("seed"),
            std::string::npos);
}

COLLECTIVE_TEST(MpiSession, NoticesAFailedCallWhenMpiReturnsItsErrors) {
  if (!on_mpi()) GTEST_SKIP() << "it needs a launcher";
  MPI_Comm lenient = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &lenient);
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  std::string text = "for a root that does not exist";
  EXPECT_THROW(mpi_communicator(lenient).broadcast(text, 1000), RunError);
  MPI_Comm_free(&lenient);
}

COLLECTIVE_TEST(MpiSession, MakesSavesAndQueriesTheAtlasOfOneThread) {
  if (!on_mpi()) GTEST_SKIP() << "it needs a launcher";
  Communicator comm = all_ranks();
  const SharedFolder folder(comm);
  const Counts all = session_rows(true), mine = all.slice(uneven_share(comm, 600));
  const AtlasSettings settings{.metric = {"fisher"}};
  Session alone({.threads = 1}), session = mpi_session(MPI_COMM_WORLD);
  const Atlas expected = alone.atlas(histograms_of(all), settings),
              atlas = session.atlas(histograms_of(mine), settings);
  EXPECT_EQ(comm.concatenate(atlas.clusters()), expected.clusters());
  EXPECT_EQ(atlas.markers()[0][0].effect, expected.markers()[0][0].effect);
  session.save(atlas, folder / "atlas");
  const Atlas opened = session.open(folder / "atlas");
  EXPECT_EQ(comm.concatenate(opened.neighbors().indices), expected.neighbors().indices);
  for (const Atlas& saved : {atlas, opened}) {
    EXPECT_EQ(comm.concatenate(session.query(saved, histograms_of(mine)).neighbors().indices),
              alone.query(expected, histograms_of(all)).neighbors().indices);
  }
}

}  // namespace
}  // namespace aitch
