#include <cstdio>

#include <gtest/gtest.h>

#include "parallel/communicator.hpp"
#include "parallel/native.hpp"

// Every rank runs every test. Use EXPECT, not ASSERT, ahead of a collective call, or the other ranks hang.
namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("[rank %d] %s:%d: %s\n", rank_, result.file_name(), result.line_number(), result.summary());
  }

 private:
  int rank_;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  aitch::Communicator comm = aitch::all_ranks();
  if (!comm.is_root()) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(comm.rank()));
  }
  const bool failed = comm.any(RUN_ALL_TESTS() != 0);
  MPI_Finalize();
  return failed ? 1 : 0;
}
