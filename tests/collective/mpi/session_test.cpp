#include "aitch/mpi.hpp"
#include "support/all_ranks.hpp"
#include "support/session_results.hpp"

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
  EXPECT_THROW(session.learn(Histograms::dense(culprit ? negative : good, 2)), std::runtime_error);
  EXPECT_THROW(session.learn(Histograms::dense(culprit ? ragged : good, 2)), std::runtime_error);
  EXPECT_THROW(session.learn(Histograms::dense(good, culprit ? 3 : 2)), std::runtime_error);
  EXPECT_EQ(session.learn(Histograms::dense(good, 2)).bins(), 2);
}

}  // namespace
}  // namespace aitch
