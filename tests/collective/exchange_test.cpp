#include "parallel/distributor.hpp"
#include "parallel/halo.hpp"
#include "parallel/records.hpp"
#include "parallel/relay.hpp"
#include "support/all_ranks.hpp"

namespace aitch {
namespace {

/// Rank 1 has no items, and some of the others' go nowhere.
std::vector<int> destinations_of(int rank, int ranks, bool in_order) {
  std::vector<int> destinations(rank == 1 ? 0 : 40 + rank);
  for (int item = 0; item < std::ssize(destinations); ++item)
    destinations[item] = (item * item + rank) % (ranks + 1) - 1;
  if (in_order) {
    std::erase(destinations, -1);
    std::ranges::sort(destinations);
  }
  return destinations;
}

COLLECTIVE_TEST(Distributor, CarriesValuesThereAndBackAlongOnePlan) {
  Communicator comm = all_ranks();
  comm.set_round_bytes(64);
  for (const bool in_order : {false, true}) {
    const std::vector<int> mine = destinations_of(comm.rank(), comm.size(), in_order);
    const Distributor routes(comm, mine);
    for (const size_t width : {1, 3}) {
      std::vector<int32_t> values, expected;
      for (int from = 0; from < comm.size(); ++from) {
        const std::vector<int> theirs = destinations_of(from, comm.size(), in_order);
        for (int32_t i = 0; i < theirs.size() * width; ++i) {
          if (from == comm.rank()) values.push_back(1000 * from + i);
          if (theirs[i / width] == comm.rank()) expected.push_back(1000 * from + i);
        }
      }
      const Buffer<int32_t> arrived = routes.send<int32_t>(values, width);
      EXPECT_EQ(routes.arrivals() * width, expected.size());
      EXPECT_TRUE(std::ranges::equal(arrived, expected));

      std::vector<double> answers(arrived.begin(), arrived.end()), back(values.size(), -1);
      for (double& answer : answers) answer += comm.rank() / 8.0;
      routes.reply<double>(answers, back, width);
      for (size_t i = 0; i < back.size(); ++i) {
        EXPECT_EQ(back[i], mine[i / width] < 0 ? -1 : values[i] + mine[i / width] / 8.0);
      }
    }
  }
}

COLLECTIVE_TEST(Distributor, SendsKeysToTheirOwners) {
  Communicator comm = all_ranks();
  const Partition owners = Partition::even(4, comm.size());
  const std::vector<int64_t> keys{3, -1, 0, 2, 1};
  const Buffer<int64_t> arrived = Distributor::to_owners(comm, owners, keys).send<int64_t>(keys);
  EXPECT_EQ(arrived.size(), owners.of(comm.rank()).size() * comm.size());
  for (const int64_t key : arrived) EXPECT_TRUE(owners.of(comm.rank()).contains(key));
}

COLLECTIVE_TEST(Halo, CopiesWhatIsWantedWhetherThatIsFewOrMostOfARanksEntries) {
  Communicator comm = all_ranks();
  const Partition owners = Partition::even(101, comm.size());
  const Range mine = owners.of(comm.rank());
  for (const int64_t kept_of_ten : {0, 1, 3, 8}) {
    std::vector<int64_t> wanted;
    for (int64_t number = 100; number >= 0; --number) {
      if (!mine.contains(number) && (number + comm.rank()) % 10 < kept_of_ten) wanted.insert(wanted.end(), 3, number);
    }
    const Halo halo(comm, owners, wanted);
    std::vector<int64_t> values(2 * halo.size());
    for (int64_t number = mine.first; number < mine.end; ++number) values[2 * halo.place_of(number) + 1] = 7 * number;
    halo.refresh<int64_t, 2>(values);
    for (const int64_t number : wanted) EXPECT_EQ(values[2 * halo.place_of(number) + 1], 7 * number);
  }
}

COLLECTIVE_TEST(Relay, DeliversWhatADirectExchangeWould) {
  Communicator comm = all_ranks();
  const auto message = [](int from, int to) {
    return std::vector(from == to ? 0 : (from + 2 * to) % 5, static_cast<std::byte>(16 * from + to));
  };
  std::vector<std::vector<std::byte>> sent, expected, received(comm.size());
  for (int other = 0; other < comm.size(); ++other) {
    sent.push_back(message(comm.rank(), other));
    expected.push_back(message(other, comm.rank()));
  }
  relay(comm, std::vector<std::span<const std::byte>>(sent.begin(), sent.end()),
        [&](int from, auto bytes) { received[from].insert(received[from].end(), bytes.begin(), bytes.end()); });
  EXPECT_EQ(received, expected);
}

COLLECTIVE_TEST(Records, ArriveByOriginAndThenInTheOrderOfPosting) {
  Communicator comm = all_ranks();
  comm.set_round_bytes(64);
  const std::vector<float> values{1, 2, 3};
  const std::vector<int32_t> bins{0, 5, 9};
  Records<char, std::span<const double>, RowView<float>> records(comm);
  for (int round = 0; round < 2; ++round) {  // delivery leaves it ready for more
    for (char length = 0; length < 4; ++length) {
      for (int to = 0; to < comm.size(); ++to) {
        const std::vector<double> list(length, 100 * comm.rank() + to);
        records.post(to, length, list, {std::span(values).first(length), std::span(bins).first(length), true});
      }
    }
    int count = 0;
    records.deliver().for_each([&](int from, char length, std::span<const double> list, RowView<float> row) {
      EXPECT_EQ(4 * from + length, count++);
      EXPECT_TRUE(std::ranges::equal(list, std::vector<double>(length, 100 * from + comm.rank())));
      EXPECT_TRUE(std::ranges::equal(row.values, std::span(values).first(length)));
      EXPECT_TRUE(std::ranges::equal(row.indices, std::span(bins).first(length)));
    });
    EXPECT_EQ(count, 4 * comm.size());
  }
  records.deliver().for_each([](int from, auto...) { ADD_FAILURE() << "a record came again from " << from; });
}

COLLECTIVE_TEST(Records, BatchesMayBeFarLargerOrSmallerThanTheLast) {
  Communicator comm = all_ranks();
  Records<int64_t> records(comm);
  for (const int64_t length : {3, 5000, 0, 40}) {
    for (int64_t i = 0; i < length; ++i) records.post((comm.rank() + 1) % comm.size(), length + i);
    int64_t next = length;
    records.deliver().for_each([&](int /*from*/, int64_t value) { EXPECT_EQ(value, next++); });
    EXPECT_EQ(next, 2 * length);
  }
}

}  // namespace
}  // namespace aitch
