#include "table/memory_matrix.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/row_source.hpp"
#include "kernels/tidy.hpp"

namespace aitch {
namespace {

template <class T>
void widen_run(const T* __restrict narrow, size_t count, double* __restrict wide) {
  constexpr size_t lanes = 16;  // a fixed count, which g++ vectorises at -O2
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    for (size_t lane = 0; lane < lanes; ++lane) wide[i + lane] = static_cast<double>(narrow[i + lane]);
  }
  for (; i < count; ++i) wide[i] = static_cast<double>(narrow[i]);
}

template <class T>
Counts widen_dense(const MemoryMatrix& matrix, const T* values, Range range) {
  Counts counts(matrix.bins, false);
  counts.values.resize(range.size() * matrix.bins);
  const auto bins = static_cast<int64_t>(matrix.bins);
  // Where a column's values lie together, a few columns at a time use whole cache lines on both sides.
  const int64_t band = matrix.bin_step == 1 ? bins : 8;
  for (int64_t first = 0; first < bins; first += band) {
    const int64_t width = std::min(band, bins - first);
    for (int64_t row = range.first; row < range.end; ++row) {
      const T* from = values + row * matrix.row_step.value_or(bins) + first * matrix.bin_step;
      double* to = counts.values.data() + (row - range.first) * bins + first;
      if (matrix.bin_step == 1) {
        widen_run(from, width, to);
      } else {
        for (int64_t bin = 0; bin < width; ++bin) to[bin] = static_cast<double>(from[bin * matrix.bin_step]);
      }
    }
  }
  return counts;
}

template <class T>
Counts widen_sparse(const MemoryMatrix& matrix, const T* values, Range range) {
  Counts counts(matrix.bins, true);
  const int64_t first = matrix.offsets[range.first], size = matrix.offsets[range.end] - first;
  counts.values.resize(size);
  widen_run(values + first, size, counts.values.data());
  counts.indices.assign(matrix.indices.data() + first, matrix.indices.data() + first + size);
  for (int64_t row = range.first; row < range.end; ++row) counts.offsets.push_back(matrix.offsets[row + 1] - first);
  if (kernels::is_tidy(counts)) return counts;
  return canonical(counts);
}

}  // namespace

int64_t checked_rows(const MemoryMatrix& matrix) {
  const auto& [values, value_count, bins, indices, offsets, row_step, bin_step] = matrix;
  if (!matrix.sparse()) {
    if (bins > 0 && value_count % bins == 0) return static_cast<int64_t>(value_count / bins);
    throw InputError(fmt::format("{} values do not make whole rows of {} bins", value_count, bins));
  }
  if (offsets.empty() || indices.size() != value_count || offsets[0] != 0 || offsets.back() != std::ssize(indices) ||
      !std::ranges::is_sorted(offsets)) {
    throw InputError("the offsets of sparse rows must rise from 0 to the number of values, and of indices");
  }
  for (const int32_t bin : indices) {
    if (static_cast<size_t>(bin) >= bins) throw InputError(fmt::format("a row names bin {}, of {} bins", bin, bins));
  }
  return std::ssize(offsets) - 1;
}

Counts read_rows(const MemoryMatrix& matrix, Range range) {
  return std::visit(
      [&](const auto* typed) {
        return matrix.sparse() ? widen_sparse(matrix, typed, range) : widen_dense(matrix, typed, range);
      },
      matrix.values);
}

}  // namespace aitch
