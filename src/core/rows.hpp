#pragma once

#include <algorithm>
#include <span>

#include "core/buffer.hpp"

namespace aitch {

/// The most bins that a corpus may have.
inline constexpr size_t max_bins = size_t{1} << 24;

/// Consecutive row numbers, from `first` up to but not including `end`.
struct Range {
  int64_t first = 0;
  int64_t end = 0;
  size_t size() const { return end - first; }
  bool contains(int64_t row) const { return first <= row && row < end; }
};

/// `count` numbers from `first`, cut short at `end`.
inline Range batch_at(size_t first, size_t count, size_t end) {
  return {static_cast<int64_t>(std::min(first, end)), static_cast<int64_t>(std::min(first + count, end))};
}

/// The numbers in a range of one rank's rows.
inline std::vector<uint32_t> numbers_in(Range range) {
  std::vector<uint32_t> numbers(range.size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<uint32_t>(range.first + i);
  return numbers;
}

/// One row: every bin's value or, if sparse, those of the ascending bins in `indices`.
template <class T>
struct RowView {
  std::span<const T> values;
  std::span<const int32_t> indices;
  bool sparse = false;

  size_t size() const { return values.size(); }
  size_t bin(size_t entry) const { return sparse ? indices[entry] : entry; }
};

/// A block of rows, either dense and row-major or CSR.
template <class T>
struct Rows {
  size_t bins = 0;
  bool sparse = false;
  Buffer<T> values;
  Buffer<int32_t> indices;     // sparse only
  Buffer<int64_t> offsets{0};  // sparse only: where each row starts, and the last one ends

  Rows() = default;
  Rows(size_t bins, bool sparse) : bins(bins), sparse(sparse) {}

  /// A dense block of zeros.
  static Rows zeros(size_t count, size_t bins) {
    Rows rows(bins, false);
    rows.values.assign(count * bins, T{});
    return rows;
  }

  size_t size() const { return sparse ? offsets.size() - 1 : (bins == 0 ? 0 : values.size() / bins); }
  bool empty() const { return size() == 0; }
  size_t bytes() const { return values.size() * sizeof(T) + indices.size() * 4 + offsets.size() * 8; }

  RowView<T> operator[](size_t row) const {
    if (!sparse) return {{values.data() + row * bins, bins}, {}, false};
    const size_t first = offsets[row], count = offsets[row + 1] - first;
    return {{values.data() + first, count}, {indices.data() + first, count}, true};
  }

  std::span<T> values_of(size_t row) {
    if (!sparse) return {values.data() + row * bins, bins};
    return {values.data() + offsets[row], values.data() + offsets[row + 1]};
  }

  /// Appends a row with the same bins as `pattern`, and returns its values for the caller to fill.
  template <class U>
  std::span<T> append_like(RowView<U> pattern) {
    const size_t first = values.size();
    values.resize(first + pattern.size());
    if (sparse) {
      indices.resize(values.size());
      std::copy(pattern.indices.begin(), pattern.indices.end(), indices.data() + first);
      offsets.push_back(static_cast<int64_t>(values.size()));
    }
    return {values.data() + first, pattern.size()};
  }

  /// `row` has this block's layout and belongs to another block.
  void append(RowView<T> row) { std::copy(row.values.begin(), row.values.end(), append_like(row).data()); }

  void append(const Rows& others) {
    for (size_t row = 0; row < others.size(); ++row) append(others[row]);
  }

  /// Makes room for this many stored values in all.
  void reserve(size_t entries) {
    values.reserve(entries);
    if (sparse) indices.reserve(entries);
  }

  /// Frees most of the memory of the rows before `row`, which must not be read again.
  void release_before(size_t row) {
    const size_t entries = sparse ? offsets[row] : row * bins;
    release_pages(values.data(), entries * sizeof(T));
    if (sparse) release_pages(indices.data(), entries * sizeof(int32_t));
  }

  void clear() {
    values.clear();
    indices.clear();
    offsets.assign(1, 0);
  }

  template <class Numbers>
  Rows take(const Numbers& rows) const {
    Rows taken(bins, sparse);
    size_t entries = 0;
    for (const auto row : rows) entries += (*this)[row].size();
    taken.reserve(entries);
    for (const auto row : rows) taken.append((*this)[row]);
    return taken;
  }

  Rows slice(Range range) const {
    Rows taken(bins, sparse);
    taken.reserve(sparse ? offsets[range.end] - offsets[range.first] : range.size() * bins);
    for (int64_t row = range.first; row < range.end; ++row) taken.append((*this)[row]);
    return taken;
  }

  /// The same rows in the layout asked for.
  Rows with_layout(bool make_sparse) const {
    if (make_sparse == sparse) return *this;
    Rows result = make_sparse ? Rows(bins, true) : zeros(size(), bins);
    for (size_t row = 0; row < size(); ++row) {
      const RowView<T> source = (*this)[row];
      for (size_t entry = 0; entry < source.size(); ++entry) {
        if (!make_sparse) {
          result.values[row * bins + source.bin(entry)] = source.values[entry];
        } else if (source.values[entry] != 0) {
          result.values.push_back(source.values[entry]);
          result.indices.push_back(static_cast<int32_t>(entry));
        }
      }
      if (make_sparse) result.offsets.push_back(static_cast<int64_t>(result.values.size()));
    }
    return result;
  }

  /// Bins become rows, in the same layout.
  Rows transposed() const {
    const size_t count = size();
    Rows result(count, sparse);
    result.values.resize(values.size());
    if (!sparse) {
      constexpr size_t band = 16;  // rows at a time, to fill whole cache lines
      size_t first = 0;
      for (; first + band <= count; first += band) {
        for (size_t bin = 0; bin < bins; ++bin) {
          const T* __restrict from = &values[first * bins + bin];
          T* __restrict to = &result.values[bin * count + first];
          for (size_t i = 0; i < band; ++i) to[i] = from[i * bins];
        }
      }
      for (; first < count; ++first) {
        for (size_t bin = 0; bin < bins; ++bin) result.values[bin * count + first] = values[first * bins + bin];
      }
      return result;
    }
    result.indices.resize(values.size());
    result.offsets.assign(bins + 2, 0);
    for (const int32_t bin : indices) ++result.offsets[bin + 2];
    for (size_t bin = 2; bin < bins + 2; ++bin) result.offsets[bin] += result.offsets[bin - 1];
    for (size_t row = 0; row < count; ++row) {
      for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        const int64_t place = result.offsets[indices[entry] + 1]++;
        result.indices[place] = static_cast<int32_t>(row);
        result.values[place] = values[entry];
      }
    }
    result.offsets.pop_back();
    return result;
  }
};

/// Rows as the user gave them.
using Counts = Rows<double>;
/// Rows mapped by a metric: unit vectors if its distance is an angle.
using Points = Rows<float>;
using PointView = RowView<float>;

}  // namespace aitch
