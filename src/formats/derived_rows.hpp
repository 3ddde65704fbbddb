#pragma once

#include <memory>

#include "core/row_source.hpp"
#include "formats/column.hpp"

namespace aitch {

/// Where each bin goes among `bins` new ones, or -1 if it is dropped. No two go to one place.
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

/// For each of `names`, the value that stands beside the same name in `keys`, or nothing. Each batch of `batch_rows`
/// names costs one pass over the keys. Reading refuses a name with two values; `origin` is for that message.
std::shared_ptr<const Column> joined_by_name(std::shared_ptr<const Column> names, std::shared_ptr<const Column> keys,
                                             std::shared_ptr<const Column> values, size_t batch_rows,
                                             std::string origin);

/// The same labels, with those that stand for none made empty. Null stays null.
std::shared_ptr<const Column> without_missing(std::shared_ptr<const Column> labels);

/// Whether these rows are log(1 + x) of counts, scaled or not. Shares and other real values are not.
bool looks_logged(const Counts& rows);

}  // namespace aitch
