#include "contrast/pooling.hpp"

namespace aitch {

Pooling::Pooling(const Context& context, Input& input, std::vector<int32_t> of_row, size_t count)
    : rows(count), context_(context), corpus_(input.corpus()), of_row_(std::move(of_row)) {
  constexpr int headroom = 61;
  constexpr double least_estimated_total = 1000, most_implied_total = 1e5;
  const std::vector<double>& of_rows = input.screening().totals;
  const double largest = context.comm.max_real(of_rows.empty() ? 0 : std::ranges::max(of_rows));
  const int64_t all_rows = corpus_.source().rows();
  scale_ = std::ldexp(1, std::min(headroom - std::ilogb(largest) - std::ilogb(all_rows) - 1, 1000));
  std::vector<int64_t> sums(count);
  for (size_t row = 0; row < of_row_.size(); ++row) {
    if (of_row_[row] < 0) continue;
    ++rows[of_row_[row]];
    sums[of_row_[row]] += static_cast<int64_t>(scale_ * of_rows[row]);
  }
  context.comm.sum_in_place(rows);
  context.comm.sum_in_place(sums);
  for (const int64_t sum : sums) totals.push_back(static_cast<double>(sum) / scale_);

  // Values with large totals are estimates of counts, and others are shares, whose least stands for one count.
  const CorpusStatistics& statistics = corpus_.survey().statistics;
  are_counts = statistics.whole_counts || largest > least_estimated_total;
  if (!are_counts) one_count = std::max(statistics.smallest_positive, largest / most_implied_total);
}

size_t Pooling::affordable() const {
  constexpr size_t most_bytes = size_t{288} << 20;
  return std::min(context_.memory_bytes / 4, most_bytes / context_.comm.ranks_in_process()) / sizeof(double);
}

Rows<double> Pooling::sums(std::span<const int32_t> bins, Range pools) const {
  std::vector<int32_t> line_of(corpus_.source().bins(), -1);
  for (int32_t line = 0; line < bins.size(); ++line) line_of[bins[line]] = line;
  // They are added pool by pool, so that one row's values lie together, and then turned round.
  Buffer<int64_t> fixed(pools.size() * bins.size(), 0);
  corpus_.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const int32_t pool = of_row_[first_row - corpus_.my_rows().first + i];
      if (!pools.contains(pool)) continue;
      const RowView<double> row = block[i];
      int64_t* own = &fixed[(pool - pools.first) * bins.size()];
      for (size_t entry = 0; entry < row.size(); ++entry) {
        if (const int32_t line = line_of[row.bin(entry)]; line >= 0)
          own[line] += static_cast<int64_t>(scale_ * row.values[entry]);
      }
    }
  });
  context_.comm.sum_in_place(fixed);
  Rows<double> result(pools.size(), false);
  result.values.resize(fixed.size());
  constexpr size_t band = 16;
  for (size_t first = 0; first < pools.size(); first += band) {
    for (size_t line = 0; line < bins.size(); ++line) {
      for (size_t pool = first; pool < std::min(first + band, pools.size()); ++pool)
        result.values[line * pools.size() + pool] = static_cast<double>(fixed[pool * bins.size() + line]) / scale_;
    }
  }
  return result;
}

}  // namespace aitch
