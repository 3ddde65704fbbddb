#include "table/input_table.hpp"

#include <fmt/core.h>

namespace aitch {

Range first_rows(const RowSource& source, int64_t fewest, int64_t most) {
  constexpr int64_t sampled_values = 1 << 18;
  return {0,
          std::min(source.rows(), std::clamp(sampled_values / (source.entries() / source.rows() + 1), fewest, most))};
}

void require_length(const std::string& list, int64_t length, bool for_rows, int64_t rows, size_t bins,
                    const DatasetOptions& options) {
  const auto columns = static_cast<int64_t>(bins);
  if (length == (for_rows ? rows : columns)) return;
  const bool fits_other_way = length == (for_rows ? columns : rows) || (for_rows && length == columns + 1);
  throw InputError(fmt::format(
      "{} has {} entries, but the table is {} x {} (rows x bins); {}", list, length, rows, bins,
      fits_other_way
          ? fmt::format("{} `{}transpose`", options.transpose ? "leave out" : "if samples are the columns, use",
                        options.setting_prefix)
          : fmt::format("it needs one for each {}", for_rows ? "row, with NA for no label" : "bin")));
}

}  // namespace aitch
