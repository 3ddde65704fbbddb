// Runs every test on the ranks of an MPI launcher, or else on as many threads as its argument says.
#include <cstdio>

#include "mpi/program.hpp"
#include "parallel/threads.hpp"
#include "store/hdf5.hpp"
#include "support/all_ranks.hpp"

namespace aitch {
namespace {

thread_local std::optional<Communicator> my_ranks;
int thread_count = 0;  // 0 under a launcher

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

void run_tests_as_rank(Communicator& comm) {
  my_ranks = comm;
  if (!comm.is_root()) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(comm.rank()));
  }
  if (comm.any(RUN_ALL_TESTS() != 0)) throw RunError("some tests failed");
}

}  // namespace

Communicator all_ranks() {
  if (!my_ranks) throw std::logic_error("all_ranks() belongs in a COLLECTIVE_TEST");
  return *my_ranks;
}

void on_all_ranks(void (*body)()) {
  if (thread_count == 0) return body();
  run_on_threads(thread_count, [&](Communicator& comm) {
    my_ranks = comm;
    body();
    my_ranks.reset();
  });
}

}  // namespace aitch

int main(int argc, char** argv) {
  using namespace aitch;
  hdf5::start();
  testing::InitGoogleTest(&argc, argv);
  if (const auto code = run_if_launched(run_tests_as_rank, [](const Error& error) { std::puts(error.what()); })) {
    return static_cast<int>(*code);
  }
  thread_count = argc > 1 ? std::stoi(argv[1]) : 1;
  return RUN_ALL_TESTS();
}
