// How near the atlas's kernels come to what this machine allows. Each is timed beside a plain job that no such kernel
// could beat: moving the same bytes in order, or OpenBLAS's rate of arithmetic, scaled to the width of the numbers.
#include <cblas.h>

#include <cstdio>
#include <ctime>
#include <functional>

#include "atlas/level_sums.hpp"
#include "kernels/graph.hpp"
#include "kernels/instruction_set.hpp"
#include "kernels/panel.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "kernels/sparse_screen.hpp"

namespace aitch {
namespace {

constexpr size_t genes = 20000, cells = 4000;

double least_seconds(const std::function<void()>& work) {
  double least = INFINITY;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const std::clock_t started = std::clock();
    work();
    least = std::min(least, static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC);
  }
  return least;
}

void report(const char* kernel, const char* limit, double seconds, double seconds_at_limit) {
  std::printf("%-12s %3.0f%% of the speed of %s\n", kernel, 100 * seconds_at_limit / seconds, limit);
}

Points random_table(size_t rows, size_t columns) {
  Points table = Points::zeros(rows, columns);
  RandomStream(rows, columns).fill_uniform(table.values);
  for (size_t row = 0; row < rows; ++row) kernels::scale_to_length(table.values_of(row));
  return table;
}

/// Unit rows that use the bin of rank r with the chance `commonness / (commonness + r)`.
Points sparse_rows(size_t rows, double commonness) {
  Points points(genes, true);
  std::vector<float> draws(genes);
  for (size_t row = 0; row < rows; ++row) {
    RandomStream(1, row).fill_uniform(draws);
    for (int32_t bin = 0; bin < genes; ++bin) {
      if (draws[bin] >= commonness / (commonness + static_cast<double>(bin * 7919 % genes))) continue;
      points.indices.push_back(bin);
      points.values.push_back(1);
    }
    points.offsets.push_back(std::ssize(points.values));
    kernels::scale_to_length(points.values_of(row));
  }
  return points;
}

/// For each float of a table that stays in the cache as far as it can.
double seconds_to_sweep(size_t floats, const std::function<void(std::span<float>)>& sweep) {
  constexpr int sweeps = 200;
  Points table = random_table(1, floats);
  return least_seconds([&] {
           for (int i = 0; i < sweeps; ++i) sweep(table.values);
         }) /
         static_cast<double>(sweeps * floats);
}

double seconds_to_multiply_and_add() {
  constexpr int side = 1536;
  const Points table = random_table(side, side);
  Points product = table;
  return least_seconds([&] {
           cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, side, side, side, 1, table.values.data(), side,
                       table.values.data(), side, 0, product.values.data(), side);
         }) /
         std::pow(side, 3);
}

void time_kernels_of_counts() {
  constexpr size_t all_axes = 96, first_axes = 64;
  const Points rows = sparse_rows(cells, 380), scores = random_table(cells, first_axes);
  const auto values = static_cast<double>(rows.values.size());
  const auto read = [](std::span<float> table) { table[0] = std::min(kernels::dot(table, table), 0.0F); };
  const auto rewrite = [](std::span<float> table) { kernels::scale(table, 1); };

  const kernels::HalvedWeights weights(random_table(genes, all_axes));
  report("projection", "reading as many weights in order", least_seconds([&] { weights.multiply(rows); }),
         values * all_axes / 2 * seconds_to_sweep(genes * all_axes / 2, read));
  report("axes", "rewriting as many sums in order", least_seconds([&] { kernels::multiply_transposed(rows, scores); }),
         values * first_axes * seconds_to_sweep(genes * first_axes, rewrite));

  LevelSums sums(genes, true);
  const std::vector<uint32_t> numbers = numbers_in({0, genes});
  const std::vector<int32_t> columns(numbers.begin(), numbers.end());
  std::vector<int64_t> counts(3 * genes);
  const auto add_levels = [&] {
    for (size_t row = 0; row < cells; ++row) sums.add(rows[row], columns.data());
  };
  const auto count = [&] {
    for (const int64_t bin : rows.indices) ++counts[3 * bin];
  };
  report("markers", "merely counting each bin's rows", least_seconds(add_levels), least_seconds(count));
}

void time_searches() {
  constexpr size_t rows = 8192, width = 128;
  const double product = seconds_to_multiply_and_add();
  const Codes codes = narrowed(quantize(random_table(rows, width)));
  const std::vector<Panel> panels = make_panels(codes);
  Buffer<int32_t> gaps;
  const auto compare = [&] {
    for (const Panel& panel : panels) {
      for (size_t first = 0; first < rows; first += Panel::max_queries)
        panel.gaps(codes, batch_at(first, Panel::max_queries, rows), gaps);
    }
  };
  report("short codes", "sgemm, times 4 for bytes", least_seconds(compare), product / 4 * rows * rows * width);

  const Codes texts = quantize(sparse_rows(rows, 8));
  SparseScreen screen(genes);
  screen.assign(texts, numbers_in({0, SparseScreen::max_columns}));
  const SparseScreen::Limits none(SparseScreen::max_columns);
  const auto pass = [&] { screen.pass(texts, {0, rows}, [&](size_t) { screen.near(0, none); }); };
  report("short texts", "sgemm over a row's own words, times 2 for 16 bits", least_seconds(pass),
         product / 2 * static_cast<double>(texts.rows.values.size() * SparseScreen::max_columns));
}

void time_map() {
  constexpr size_t nodes = 100000, degree = 36, reach = 4096;
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> ends;
  for (size_t node = 0; node < nodes; ++node) {
    for (size_t edge = 0; edge < degree; ++edge)
      ends.push_back(static_cast<int32_t>((node + random_key(node, "ends", edge) % reach) % nodes));
    offsets.push_back(std::ssize(ends));
  }
  const Points weights = random_table(1, ends.size()), repelling = random_table(2, kernels::repellers_per_node);
  const std::vector<uint32_t> firsts(nodes);
  const std::vector<kernels::Place> places(nodes, {1, 2});
  std::vector<kernels::Place> forces(nodes);
  const auto push_and_pull = [&] {
    kernels::layout_forces({offsets, ends, weights.values}, places,
                           {repelling[0].values, repelling[1].values, firsts, 1}, forces);
  };
  const auto fetch = [&] {
    for (size_t edge = 0; edge < ends.size(); ++edge) forces[edge % 1024] = places[ends[edge]];
  };
  report("map", "merely fetching the neighbours' places", least_seconds(push_and_pull), least_seconds(fetch));
}

}  // namespace
}  // namespace aitch

int main() {
  openblas_set_num_threads(1);
  std::printf("aitch with %s, OpenBLAS for %s\n", aitch::kernels::instruction_set(), openblas_get_corename());
  aitch::time_kernels_of_counts();
  aitch::time_searches();
  aitch::time_map();
}
