#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "kernels/random.hpp"
#include "parallel/exact_sums.hpp"
#include "parallel/shard.hpp"
#include "support/all_ranks.hpp"

namespace aitch {
namespace {

std::vector<int64_t> counting(int64_t first, size_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(Partition, CoversMoreThanFitsAnIntAndSkipsEmptyRanks) {
  const Partition huge = Partition::even(INT64_MAX, 1000), tiny = Partition::even(3, 7);
  EXPECT_EQ(huge.of(999).end, INT64_MAX);
  EXPECT_EQ(huge.owner(huge.of(500).first), 500);
  for (int64_t row = 0; row < 3; ++row) EXPECT_TRUE(tiny.of(tiny.owner(row)).contains(row));
  EXPECT_THROW(checked_cast<int>(int64_t{1} << 31), std::overflow_error);
}

COLLECTIVE_TEST(Communicator, CollectivesGiveTheSameInRoundsOfAnySize) {
  for (const size_t round_bytes : {64, 1024, 1 << 20}) {
    Communicator comm = all_ranks();
    comm.set_round_bytes(round_bytes);
    const auto parcel = [](int from, int to) { return counting(from * 1000 + to, (from * 7 + to * 3) % 5 * 201); };
    std::vector<Message> messages(comm.size());
    for (int rank = 0; rank < comm.size(); ++rank) {
      if (!parcel(comm.rank(), rank).empty()) messages[rank].put_array(parcel(comm.rank(), rank));
    }
    messages = comm.exchange(std::move(messages));
    for (int rank = 0; rank < comm.size(); ++rank) {
      const auto received =
          messages[rank].has_more() ? messages[rank].take_array<int64_t>() : std::span<const int64_t>();
      EXPECT_TRUE(std::ranges::equal(received, parcel(rank, comm.rank())));
    }

    for (const int64_t total : {3, 1001}) {
      const Range mine = comm.share(total);
      EXPECT_EQ(comm.concatenate(counting(mine.first, mine.size())), counting(0, total));
    }
    std::vector<int64_t> sums(300, comm.rank()), lower = sums;
    comm.sum_in_place(sums);
    comm.sum_lower_ranks(lower);
    EXPECT_EQ(sums.back(), comm.size() * (comm.size() - 1) / 2);
    EXPECT_EQ(lower.back(), comm.rank() * (comm.rank() - 1) / 2);
  }
}

COLLECTIVE_TEST(Communicator, AnErrorOnTheLastRankReachesAll) {
  Communicator comm = all_ranks();
  try {
    comm.agree([&] {
      if (comm.rank() + 1 == comm.size()) throw InputError("row 57");
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "row 57");
  }
}

COLLECTIVE_TEST(ExactSums, DoNotDependOnRanksOrOrder) {
  Communicator world = all_ranks(), self = Communicator::self();
  const auto term = [](int64_t row) { return RandomStream(7, row).normal() * std::pow(10, row % 13 - 6); };
  ExactSums sharded(1), backwards(1);
  long double plain = 0;
  for (int64_t row = 1000; row >= 0; --row) {
    if (world.share(1001).contains(1000 - row)) sharded.add(0, term(1000 - row));
    backwards.add(0, term(row));
    plain += term(row);
  }
  const double total = sharded.totals(world)[0];
  EXPECT_EQ(total, backwards.totals(self)[0]);
  EXPECT_NEAR(total, static_cast<double>(plain), 1e-8);
}

TEST(ExactSums, RefuseWhatTheyCannotHold) {
  ExactSums sums(1);
  EXPECT_THROW(sums.add(0, NAN), std::overflow_error);
  EXPECT_THROW(sums.add(std::vector<double>{1e300}), std::overflow_error);
  EXPECT_THROW(for (int i = 0; i < 20000; ++i) sums.add(0, 1e15), std::overflow_error);
}

COLLECTIVE_TEST(Shard, LooksUpKeysOnAnyRank) {
  Communicator comm = all_ranks();
  const Range mine = comm.share(5);
  const std::vector<int64_t> keys{4, -1, 0, comm.rank() % 5};
  EXPECT_EQ(look_up(comm, Partition::even(5, comm.size()), counting(100 + mine.first, mine.size()), keys),
            (std::vector<int64_t>{104, -1, 100, 100 + comm.rank() % 5}));
}

}  // namespace
}  // namespace aitch
