// Runs every test on the ranks of an MPI launcher, or else on as many threads as its argument says.
#include <cstdio>

#include "aitch/front_end.hpp"
#include "parallel/threads.hpp"
#include "support/all_ranks.hpp"

#ifdef AITCH_TESTS_ON_MPI
#include "mpi/launcher.hpp"
#include "mpi/transport.hpp"
#endif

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

[[maybe_unused]] bool fails_on_some_rank(Communicator comm) {
  my_ranks = comm;
  if (!comm.is_root()) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(comm.rank()));
  }
  return comm.any(RUN_ALL_TESTS() != 0);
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
  skip_hdf5_clean_up();
  testing::InitGoogleTest(&argc, argv);
#ifdef AITCH_TESTS_ON_MPI
  if (Launcher::detect().tasks != 1) {
    MPI_Init(&argc, &argv);
    const bool failed = fails_on_some_rank(mpi_communicator(MPI_COMM_WORLD));
    MPI_Finalize();
    return failed ? 1 : 0;
  }
#endif
  thread_count = argc > 1 ? std::stoi(argv[1]) : 1;
  return RUN_ALL_TESTS();
}
