#pragma once

#include "core/rows.hpp"

namespace aitch {

struct Grouping {
  Points centres;
  std::vector<int32_t> of_row;
};

/// k-means of a few dense unit rows, starting from rows that are far apart.
Grouping group_rows(const Points& rows, size_t count, uint64_t key);

}  // namespace aitch
