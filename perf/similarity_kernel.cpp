// The similarity kernel beside OpenBLAS's sgemm, on the same rows. Rounding and packing count, as sgemm's packing does.
#include <cblas.h>

#include <cstdio>
#include <ctime>
#include <functional>

#include "kernels/elementwise.hpp"
#include "kernels/instruction_set.hpp"
#include "kernels/panel.hpp"
#include "kernels/random.hpp"

namespace {

constexpr int rows = 4096, bins = 784, repeats = 5;

double cpu_seconds(const std::function<void()>& work) {
  const std::clock_t started = std::clock();
  work();
  return static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC;
}

}  // namespace

int main() {
  using namespace aitch;
  openblas_set_num_threads(1);
  Points points = Points::zeros(rows, bins);
  RandomStream(1, 0).fill_uniform(points.values);
  for (float& value : points.values) value /= std::sqrt(float{bins});

  Buffer<float> products(size_t{rows} * rows, 0);
  const auto sgemm = [&] {
    const float* values = points.values.data();
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, rows, bins, 1, values, bins, values, bins, 0,
                products.data(), rows);
  };
  Buffer<int32_t> gaps;
  const auto kernel = [&] {
    const Codes codes = quantize(points);
    for (const Panel& panel : make_panels(codes)) {
      for (size_t first = 0; first < rows; first += Panel::max_queries)
        panel.gaps(codes, batch_at(first, Panel::max_queries, rows), gaps);
    }
  };

  double theirs = INFINITY, ours = INFINITY;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    theirs = std::min(theirs, cpu_seconds(sgemm));
    ours = std::min(ours, cpu_seconds(kernel));
  }
  const double operations = 2.0 * rows * rows * bins / 1e9;
  std::printf("sgemm (%s): %.0f G operations a second\naitch (%s): %.0f, which is %.2f times as fast\n",
              openblas_get_corename(), operations / theirs, kernels::instruction_set(), operations / ours,
              theirs / ours);
}
