#pragma once

#include "core/borrowed_matrix.hpp"
#include "io/input_table.hpp"

namespace aitch {

/// A category or a number for each row, in a caller's memory.
class MemoryColumn : public Column {
 public:
  /// A code is a place in `categories`, or -1 for none. Throws InputError for any other.
  MemoryColumn(std::string name, std::span<const int32_t> codes, std::vector<std::string> categories);
  /// NaN is missing.
  MemoryColumn(std::string name, std::span<const double> numbers) : name_(std::move(name)), numbers_(numbers) {}

  const std::string& name() const { return name_; }
  const std::vector<std::string>& categories() const { return categories_; }
  int64_t size() const override { return std::ssize(codes_) + std::ssize(numbers_); }
  std::vector<std::string> read(Range range) const override;

 private:
  std::string name_;
  std::span<const int32_t> codes_;
  std::vector<std::string> categories_;
  std::span<const double> numbers_;
};

/// All that a data file would give, from the memory of one process. What is not known is empty.
struct MemoryTable {
  BorrowedMatrix matrix;
  std::vector<std::string> sample_names, bin_names, bin_descriptions, bin_ids;
  std::shared_ptr<const MemoryColumn> labels;
  std::vector<std::shared_ptr<const MemoryColumn>> metadata;
  std::string advice_on_negatives;
  bool says_logged = false, as_counts = false;
};

/// Collective, on threads. Opens `options.table`, which messages call `options.path`. Every bin is kept, since the
/// caller has chosen them.
InputTable open_memory_table(const Context& context, const DatasetOptions& options);

/// Whether its rows, which are few, are logarithms: "certain", "likely" or an empty text.
std::string logarithms_in(const MemoryTable& table);

}  // namespace aitch
