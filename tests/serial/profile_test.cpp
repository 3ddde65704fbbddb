#include "parallel/profile.hpp"

#include <bit>

#include <gtest/gtest.h>

#include "aitch/transport.hpp"

namespace aitch {
namespace {

/// Rank 0 of two, on a clock that the test moves. In every sum the other rank comes 3 seconds later, and the message
/// then takes 1 more.
class ScriptedTransport : public Transport {
 public:
  ScriptedTransport() : Transport(0, 2) {}

  void all_reduce(std::span<int64_t> values, Reduction reduction) override {
    if (reduction == Reduction::wrapping_sum) {
      last_entries_.push_back(now + 3);
      now += 4;
      return;
    }
    // The profile's own comparison of entries, which are shares of the span since its last barrier ended.
    const double start = last_entries_[0] + 1;
    for (size_t i = 0; i < values.size(); ++i) {
      const double share = (last_entries_[i + 1] - start) / (now - start);
      values[i] = std::bit_cast<int64_t>(-share) ^ INT64_MAX;
    }
    last_entries_ = {last_entries_.back()};
  }
  void broadcast(std::span<std::byte>, int) override {}
  void all_gather(std::span<std::byte>, std::span<const int64_t>) override {}
  void all_to_all(std::span<const int64_t>, std::span<int64_t>) override {}
  void transfer(std::span<const std::span<const std::byte>>, std::span<const std::span<std::byte>>, size_t) override {}
  int ranks_on_node() override { return 2; }
  double seconds() const override { return now; }

  double now = 100;

 private:
  std::vector<double> last_entries_;
};

TEST(Profile, BooksEverySecondToItsAccountAndKind) {
  const auto transport = std::make_shared<ScriptedTransport>();
  Communicator comm(transport);
  Profile profile(comm);
  transport->now += 5;
  profile.book_to(1);
  constexpr int calls = 5000;  // enough for the calls to be compared once on the way
  for (int call = 0; call < calls; ++call) {
    const WorkScope repeated(comm, Work::repeated);
    transport->now += 2;
    comm.barrier();
    const WorkScope own(comm, Work::own);
    transport->now += 7;
  }
  profile.book_to(0);

  const std::vector<TimeSplit> accounts = profile.accounts();
  EXPECT_NEAR(accounts[0].own_work, 5, 1e-6);
  EXPECT_NEAR(accounts[0].waiting, 3, 1e-6);
  EXPECT_NEAR(accounts[1].own_work, 7 * calls, 1e-6);
  EXPECT_NEAR(accounts[1].repeated_work, 2 * calls, 1e-6);
  EXPECT_NEAR(accounts[1].waiting, 3 * (calls + 1), 1e-6);
  EXPECT_NEAR(accounts[1].messages, calls + 1, 1e-6);
}

}  // namespace
}  // namespace aitch
