#pragma once

#include "table/row_column.hpp"

namespace aitch {

/// Refuses a name that no column has, naming the `setting` that gave it.
const RowColumn& column_named(std::span<const RowColumn> columns, const std::string& name, const std::string& setting);
/// The same for a list with commas, which may be empty.
std::vector<const RowColumn*> columns_named(std::span<const RowColumn> columns, const std::string& list,
                                            const std::string& setting);

/// Whether a row has a value.
bool has_value(const RowColumn& column, size_t row);

/// Rows sorted by their values in some columns of any kind.
struct Factor {
  std::vector<std::string> levels;  // in the columns' own order, and the same on all ranks
  std::vector<int32_t> codes;       // of this rank's rows; -1 if a row is not used, or lacks a value
  std::vector<int64_t> sizes;       // of the levels, on all ranks
};

/// Collective. The levels are the combinations that the `used` rows have. Empty if there are over `most`.
std::optional<Factor> factor_of(Communicator& comm, std::span<const RowColumn* const> columns,
                                const std::vector<bool>& used, size_t most);

/// Collective. Tells one sorting of the rows from another, for identities.
std::string checksum_of(Communicator& comm, const Factor& factor, int64_t first_row);

}  // namespace aitch
