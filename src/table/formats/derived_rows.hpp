#pragma once

#include <functional>
#include <memory>

#include "core/row_source.hpp"
#include "table/formats/column.hpp"

namespace aitch {

/// Where each bin goes among `bins` new ones, or -1 if it is dropped. Those that go to one place add up.
struct BinMap {
  std::vector<int32_t> targets;
  size_t bins = 0;

  bool is_identity() const;
  Counts apply(const Counts& counts) const;
};

/// By name. Where a name repeats, its first bin goes to its first bin, its second to its second, and so on.
BinMap match_names(std::span<const std::string> from, std::span<const std::string> to);

std::unique_ptr<RowSource> with_bins_moved(std::unique_ptr<RowSource> source, BinMap map);

/// One source after another. They have the same bins; the result is sparse if any of them is.
std::unique_ptr<RowSource> concatenated(std::vector<std::unique_ptr<RowSource>> parts);

/// A part with no column gives empty texts.
struct ColumnPart {
  std::shared_ptr<const Column> column;
  int64_t rows = 0;
};

/// Null if no part has a column.
std::shared_ptr<const Column> concatenated(std::vector<ColumnPart> parts);

/// Changes the stored values of the row with this number, the same way whenever it is read. A dense row has no `bins`.
using RowEdit = std::function<void(int64_t row, std::span<const int32_t> bins, std::span<double> values)>;
std::unique_ptr<RowSource> with_rows_edited(std::shared_ptr<const RowSource> source, RowEdit edit);

}  // namespace aitch
