// mpirun on_ranks: each rank makes its own share of 900 rows, and all of them cluster the whole table.
#include <iostream>
#include <random>

#include <aitch/mpi.hpp>

constexpr int total_rows = 900, bins = 24, classes = 3;

/// A row's class is its number modulo 3, and favours every third bin.
std::vector<double> make_rows(int first, int end) {
  std::vector<double> counts;
  for (int row = first; row < end; ++row) {
    std::mt19937 random(row);
    for (int bin = 0; bin < bins; ++bin) {
      counts.push_back(std::poisson_distribution(bin % classes == row % classes ? 40 : 10)(random));
    }
  }
  return counts;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const std::vector<double> counts = make_rows(total_rows * rank / ranks, total_rows * (rank + 1) / ranks);
    const aitch::Histograms mine = aitch::Histograms::dense(counts, bins);
    aitch::Session session = aitch::mpi_session(MPI_COMM_WORLD);
    const aitch::Model model = session.learn(mine);
    const aitch::Clusters clusters = session.cluster(mine, model, {.clusters = classes});
    if (rank == 0) {  // every rank has all the medoids, and the assignments of its own rows
      for (const int64_t medoid : clusters.medoids) std::cout << medoid << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
