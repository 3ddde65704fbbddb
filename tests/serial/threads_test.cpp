#include "parallel/threads.hpp"

#include <atomic>

#include <gtest/gtest.h>

namespace aitch {
namespace {

struct Fault {
  void (*raise)();
  Cause cause;
  const char* message;
};

const Fault faults[] = {{[] { throw InputError("row 57"); }, Cause::input, "row 57"},
                        {[] { throw std::bad_alloc(); }, Cause::machine, "out of memory"},
                        {[] { throw 7; }, Cause::machine, "an unknown fault"}};

void expect_fault(const Fault& fault, int threads, const std::function<void(Communicator&)>& work) {
  try {
    run_on_threads(threads, work);
    ADD_FAILURE() << "nothing was thrown";
  } catch (...) {
    EXPECT_EQ(current_error().cause(), fault.cause);
    EXPECT_TRUE(std::string(current_error().what()).starts_with(fault.message)) << current_error().what();
  }
}

TEST(Threads, OneThatThrowsAnythingEndsTheJobWithThatException) {
  for (const Fault& fault : faults) {
    for (const int threads : {1, 2, 5}) {
      for (const int culprit : {0, threads - 1}) {
        for (const int last_round : {0, 3}) {
          expect_fault(fault, threads, [&](Communicator& comm) {
            for (int round = 0; round <= last_round; ++round) {
              if (comm.rank() == culprit && round == last_round) fault.raise();
              comm.concatenate(std::vector<int>(100, round));
            }
            ADD_FAILURE() << "rank " << comm.rank() << " passed a collective call that another never made";
          });
        }
      }
    }
  }
}

TEST(Threads, InsideAgreeAllThrowAlikeAndCanGoOn) {
  for (const Fault& fault : faults) {
    std::atomic<int> told = 0;
    expect_fault(fault, 5, [&](Communicator& comm) {
      try {
        comm.agree([&] {
          if (comm.rank() == 3) fault.raise();
          if (comm.rank() == 4) throw RunError("of a higher rank");
        });
      } catch (const Error& error) {
        if (error.cause() == fault.cause) ++told;
        EXPECT_EQ(comm.sum(1), 5);
        throw;
      }
    });
    EXPECT_EQ(told, 5);
  }
}

TEST(Threads, AFaultIsNotLostWhenTheOthersHaveFinishedOrAllFail) {
  expect_fault(faults[1], 3, [](Communicator& comm) {
    comm.barrier();
    if (comm.rank() == 2) faults[1].raise();
  });
  expect_fault(faults[2], 3, [](Communicator&) { faults[2].raise(); });
}

}  // namespace
}  // namespace aitch
