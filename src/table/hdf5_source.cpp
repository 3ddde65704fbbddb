#include "table/hdf5_source.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "kernels/tidy.hpp"

namespace aitch {
namespace {

class Hdf5Source : public RowSource {
 public:
  Hdf5Source(std::string path, std::string advice, int64_t rows, size_t bins)
      : path_(std::move(path)), advice_(std::move(advice)), rows_(rows), bins_(bins) {}

  int64_t rows() const override { return rows_; }
  size_t bins() const override { return bins_; }
  std::string name() const override { return path_; }
  std::string advice_on_negatives() const override { return advice_; }

  /// Rows that lie close together are read in one call, which costs as much as some thousands of values.
  Counts gather(std::span<const int64_t> numbers) const override {
    const int64_t row_values = entries() / std::max<int64_t>(rows_, 1) + 1;
    const int64_t widest_gap = 8192 / row_values + 1, longest_run = (1 << 17) / row_values;
    Counts counts(bins_, sparse());
    counts.reserve(numbers.size() * row_values);
    for (size_t first = 0, end = 1; first < numbers.size(); first = end++) {
      while (end < numbers.size() && numbers[end] - numbers[end - 1] <= widest_gap &&
             numbers[end] - numbers[first] <= longest_run) {
        ++end;
      }
      const Counts run = read({numbers[first], numbers[end - 1] + 1});
      for (size_t i = first; i < end; ++i) counts.append(run[numbers[i] - numbers[first]]);
    }
    return counts;
  }

 private:
  std::string path_, advice_;
  int64_t rows_;
  size_t bins_;
};

class DenseSource : public Hdf5Source {
 public:
  DenseSource(std::string path, std::string advice, hdf5::Array values, size_t axis)
      : Hdf5Source(std::move(path), std::move(advice), values.shape()[axis], values.shape()[1 - axis]),
        values_(std::move(values)),
        axis_(axis) {}

  bool sparse() const override { return false; }

  Counts read(Range range) const override {
    if (range.size() == 0) return {bins(), false};
    Counts counts(axis_ == 0 ? bins() : range.size(), false);
    counts.values = values_.read_widened(range, axis_);
    if (axis_ == 1) return counts.transposed();
    return counts;
  }

 private:
  hdf5::Array values_;
  size_t axis_;
};

class CsrSource : public Hdf5Source {
 public:
  CsrSource(const hdf5::File& file, const std::string& group, int64_t rows, size_t bins, hdf5::CacheBudget cache,
            std::string advice)
      : Hdf5Source(file.path(), std::move(advice), rows, bins),
        values_(file.streamed_array(group + "/data", 0, {cache.bytes_each / 2, cache.readers})),
        indices_(file.streamed_array(group + "/indices", 0, {cache.bytes_each / 2, cache.readers})),
        offsets_(file.streamed_array(group + "/indptr", 0, {cache.bytes_each / 2, cache.readers})) {
    for (const hdf5::Array* array : {&indices_, &offsets_}) {
      if (array->kind() != hdf5::Array::Kind::integer) refuse(*array, "does not hold whole numbers");
    }
    if (values_.shape().size() != 1 || indices_.shape() != values_.shape()) {
      refuse(indices_, fmt::format("is {}, but data is {}", hdf5::format_shape(indices_.shape()),
                                   hdf5::format_shape(values_.shape())));
    }
    if (offsets_.shape() != std::vector{rows + 1}) {
      refuse(offsets_,
             fmt::format("has {} entries, where {} rows need one more", hdf5::format_shape(offsets_.shape()), rows));
    }
    if (offsets_.read<int64_t>({0, 1})[0] != 0 || offsets_.read<int64_t>({rows, rows + 1})[0] != values_.rows()) {
      refuse(offsets_, fmt::format("does not run from 0 to {}, the number of values", values_.rows()));
    }
  }

  bool sparse() const override { return true; }
  int64_t entries() const override { return values_.rows(); }

  Counts read(Range range) const override {
    Counts counts(bins(), true);
    counts.offsets = offsets_.read<int64_t>({range.first, range.end + 1});
    for (size_t i = 0; i < range.size(); ++i) {
      const int64_t first = counts.offsets[i], end = counts.offsets[i + 1];
      if (first < 0 || end < first || end > entries()) {
        refuse(offsets_,
               fmt::format("falls or leaves the data: row {} runs from {} to {}", range.first + i, first, end));
      }
    }
    const Range stored{counts.offsets.front(), counts.offsets.back()};
    for (int64_t& offset : counts.offsets) offset -= stored.first;
    counts.values = values_.read_widened(stored);
    counts.indices = indices_.read<int32_t>(stored);  // wider ones saturate, and so stay out of range

    if (kernels::is_tidy(counts)) return counts;
    for (size_t i = 0; i < counts.size(); ++i) {
      for (const int32_t bin : counts[i].indices) {
        if (static_cast<size_t>(bin) < bins()) continue;
        refuse(indices_, fmt::format("is out of range: row {} names bin {}, of {} bins", range.first + i, bin, bins()));
      }
    }
    return canonical(counts);
  }

 private:
  [[noreturn]] static void refuse(const hdf5::Array& array, const std::string& fault) {
    throw InputError(fmt::format("{} {}. The sparse matrix is damaged; make the file again", array.name(), fault));
  }

  hdf5::Array values_, indices_, offsets_;
};

}  // namespace

std::unique_ptr<RowSource> open_dense_source(const hdf5::File& file, const std::string& matrix, bool transpose,
                                             hdf5::CacheBudget cache, std::string advice) {
  const size_t axis = transpose ? 1 : 0;
  hdf5::Array values = file.streamed_array(matrix, axis, cache);
  if (values.shape().size() != 2 || !values.numeric()) {
    throw InputError(fmt::format("{} ({}) is not a table of numbers; name one with `dataset`", values.name(),
                                 hdf5::format_shape(values.shape())));
  }
  return std::make_unique<DenseSource>(file.path(), std::move(advice), std::move(values), axis);
}

std::unique_ptr<RowSource> open_csr_source(const hdf5::File& file, const std::string& group, int64_t rows, size_t bins,
                                           hdf5::CacheBudget cache, std::string advice) {
  return std::make_unique<CsrSource>(file, group, rows, bins, cache, std::move(advice));
}

}  // namespace aitch
