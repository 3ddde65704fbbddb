// Times one exchange and a few learning steps on generated rows: as much as a simulator can do on 1,024 ranks.
#include <fmt/core.h>

#include "metric/learn/fit.hpp"
#include "mpi/transport.hpp"
#include "parallel/records.hpp"
#include "table/synthetic_source.hpp"

namespace aitch {
namespace {

constexpr int64_t rows_per_rank = 256;
constexpr size_t steps = 5;

/// Sends this rank's rows to `partners` others, and returns how many rows came.
size_t scatter_rows(Communicator& comm, const Shard& shard, int partners) {
  Records<PointView> rows(comm);
  for (size_t row = 0; row < shard.points.size(); ++row) {
    const size_t partner = (comm.rank() + 1 + row % partners * (comm.size() / partners)) % comm.size();
    rows.post(static_cast<int>(partner), shard.points[row]);
  }
  size_t received = 0;
  rows.deliver().for_each([&](int /*from*/, PointView /*row*/) { ++received; });
  return received;
}

void measure(Communicator& comm, int partners) {
  const QuietContext context(comm);
  const SyntheticSource source({.rows = rows_per_rank * comm.size(), .bins = 200});
  Corpus corpus(context, source);
  const Shard shard = corpus.load(fixed_metric("fisher", source.bins()));
  const Counts sample = corpus.sample(512, 0).counts;

  comm.barrier();
  const double began = MPI_Wtime();
  const size_t received = scatter_rows(comm, shard, partners);
  comm.barrier();
  const double exchanged = MPI_Wtime();
  const Fit fit = fit_likelihood(context, sample, {.steps = steps});
  const double step_seconds = comm.max_real(MPI_Wtime() - exchanged) / steps;
  const int64_t arrived = comm.sum(static_cast<int64_t>(received));
  if (!comm.is_root()) return;
  fmt::print(
      "{} ranks: {} of {} rows exchanged, with {} partners a rank, in {:.3f} ms; a learning step takes {:.3f} ms "
      "(spread of log lambda {})\n",
      comm.size(), arrived, source.rows(), partners, 1e3 * (exchanged - began), 1e3 * step_seconds,
      fit.trace.back().log_lambda_spread);
}

}  // namespace
}  // namespace aitch

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  aitch::Communicator comm = aitch::mpi_communicator(MPI_COMM_WORLD);
  aitch::measure(comm, std::min(comm.size(), 32));
  MPI_Finalize();
}
