// Times contrastive-divergence steps on a corpus, for perf/divergence_step.py.
#include <ctime>

#include <fmt/core.h>

#include "metric/learn/fit.hpp"
#include "mpi/transport.hpp"
#include "table/dataset.hpp"

int main(int argc, char** argv) {
  using namespace aitch;
  if (argc != 3) {
    fmt::print(stderr, "usage: {} CORPUS STEPS\n", argv[0]);
    return 2;
  }
  MPI_Init(&argc, &argv);
  {
    Communicator comm = mpi_communicator(MPI_COMM_WORLD);
    const QuietContext context(comm);
    const Dataset dataset = open_dataset(context, std::vector<std::string>{argv[1]}, {});
    Corpus corpus(context, *dataset.source);
    const Counts sample = draw_fit_sample(context, corpus);
    const FitSettings settings{.steps = std::stoul(argv[2])};
    const std::clock_t start = std::clock();
    const Fit fit = fit_likelihood(context, sample, settings);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    const TracePoint& last = fit.trace.back();
    fmt::print(R"({{"seconds": {}, "rows": {}, "batch": {}, "chains": {}, "sweeps": {}, "acceptance": {}, )"
               R"("frozen_share": {}, "log_lambda_spread": {}, "mean_alpha": {}}})"
               "\n",
               seconds, sample.size(), settings.batch, default_chains(sample.bins), settings.sweeps, fit.acceptance(),
               fit.frozen_share(), last.log_lambda_spread, last.mean_alpha);
  }
  MPI_Finalize();
}
