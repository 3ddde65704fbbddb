#include "atlas/marker_levels.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "parallel/transpose.hpp"

namespace aitch {

MarkerLevels measure_markers(Communicator& comm, Corpus& corpus, std::span<const int32_t> clusters, size_t count,
                             std::span<const int64_t> bins, size_t summed, std::span<const size_t> sample) {
  constexpr float unit = 1 << 30;  // whole-number sums do not depend on the ranks
  std::vector<int32_t> column_of(corpus.source().sparse() ? corpus.source().bins() : 0, -1);
  for (int32_t column = 0; column < std::ssize(bins) && !column_of.empty(); ++column) column_of[bins[column]] = column;
  MarkerLevels found{std::vector<double>(clusters.size()), Points(bins.size(), true)};
  std::vector<int64_t> sizes(count), holders(count * summed), levels(count * summed);

  size_t next = 0;  // in the sample
  corpus.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const size_t row = first_row - corpus.my_rows().first + i;
      if (clusters[row] < 0) continue;
      const RowView<double> counts = block[i];
      const double total = found.totals[row] = kernels::sum(counts.values);
      const bool sampled = next < sample.size() && sample[next] == row, counted = clusters[row] < count;
      const size_t wanted = sampled ? bins.size() : summed;
      const auto add = [&](size_t column, double value) {
        const float level = std::sqrt(static_cast<float>(value / total));
        if (sampled && level > 0) {
          found.sampled.indices.push_back(static_cast<int32_t>(column));
          found.sampled.values.push_back(level);
        }
        if (column >= summed || !counted) return;
        holders[clusters[row] * summed + column] += value > 0 ? 1 : 0;
        levels[clusters[row] * summed + column] += static_cast<int64_t>(unit * level);
      };
      for (size_t column = 0; column < wanted && !counts.sparse; ++column) add(column, counts.values[bins[column]]);
      for (size_t entry = 0; entry < counts.indices.size(); ++entry) {
        const int32_t column = column_of[counts.indices[entry]];
        if (column >= 0 && column < wanted) add(column, counts.values[entry]);
      }
      if (counted) ++sizes[clusters[row]];
      if (!sampled) continue;
      found.sampled.offsets.push_back(std::ssize(found.sampled.values));
      ++next;
    }
  });

  const Partition sampled = comm.partition(sample.size());
  found.sampled = transpose_over_ranks(comm, std::move(found.sampled), sampled.of(comm.rank()).first, sampled.total());
  for (std::vector<int64_t>* sums : {&sizes, &holders, &levels}) comm.sum_in_place(*sums);
  found.holding = found.mean = {count, std::vector<double>(summed)};
  for (size_t cell = 0; cell < levels.size(); ++cell) {
    const auto size = static_cast<double>(std::max<int64_t>(sizes[cell / summed], 1));
    found.holding[cell / summed][cell % summed] = static_cast<double>(holders[cell]) / size;
    found.mean[cell / summed][cell % summed] = static_cast<double>(levels[cell]) / unit / size;
  }
  return found;
}

}  // namespace aitch
