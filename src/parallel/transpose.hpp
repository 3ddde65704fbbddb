#pragma once

#include "parallel/records.hpp"

namespace aitch {

/// Collective. Given this rank's sparse `rows`, which start at `first_row` of `all_rows`, returns its even share of the
/// columns.
inline Points transpose_over_ranks(Communicator& comm, Points rows, int64_t first_row, size_t all_rows) {
  Points columns = std::exchange(rows, {}).transposed();
  columns.bins = all_rows;
  if (comm.size() == 1) return columns;
  for (int32_t& row : columns.indices) row += static_cast<int32_t>(first_row);
  const Partition owners = Partition::even(std::ssize(columns), comm.size());
  Records<int64_t, PointView> parts(comm);
  for (int64_t column = 0; column < owners.total(); ++column) {
    if (columns[column].size() > 0) parts.post(owners.owner(column), column, columns[column]);
  }
  columns = Points(all_rows, true);
  parts = parts.deliver();
  const Range mine = owners.of(comm.rank());
  std::vector<std::vector<PointView>> arrived(mine.size());
  parts.for_each([&](int, int64_t column, PointView part) { arrived[column - mine.first].push_back(part); });
  for (const std::vector<PointView>& column : arrived) {
    for (const PointView part : column) {
      columns.values.insert(columns.values.end(), part.values.begin(), part.values.end());
      columns.indices.insert(columns.indices.end(), part.indices.begin(), part.indices.end());
    }
    columns.offsets.push_back(std::ssize(columns.values));
  }
  return columns;
}

}  // namespace aitch
