// on_threads DATA MODEL: learns a metric on all cores and saves it, then prints each row's nearest row and cluster.
#include <iostream>

#include <aitch/aitch.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: on_threads DATA MODEL");
  aitch::Session session;
  const aitch::Histograms rows = aitch::Histograms::file(argv[1]);
  const aitch::Model model = session.learn(rows);
  model.save(argv[2]);

  const aitch::Neighbors graph = session.index(rows, model, {.k = 5}).search();
  const aitch::Clusters clusters = session.cluster(rows, model, {.clusters = 4});
  for (size_t row = 0; row < clusters.assignments.size(); ++row) {
    std::cout << graph.indices[row * graph.k] << ' ' << clusters.assignments[row] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
