#pragma once

#include "contrast/design.hpp"
#include "table/factor.hpp"

namespace aitch {

/// The kinds of rows in a study, and its *pools*: the rows that one observation has of one kind, or of none.
struct GroupPools {
  std::string source;                         // such as the column's name; empty if there are no groups
  std::vector<std::string> names;             // of the groups
  std::string checksum;                       // of the rows' groups
  std::vector<int32_t> of_row;                // the pool of each of this rank's rows, or -1
  std::vector<int32_t> observations, groups;  // of each pool; -1 for no group
};

/// Collective. From `groups` or `atlas`, if either is given.
GroupPools find_groups(const Context& context, Input& input, const Study& study, const ContrastSettings& settings);

}  // namespace aitch
