#pragma once

#include "aitch/contrast.hpp"
#include "contrast/groups.hpp"

namespace aitch {

struct ShareTests {
  std::vector<ShareChange> tests;  // of each group
  Rows<double> shares;  // a line for each group, with its share of each observation's rows; NaN if that has none in any
};

/// Tests each group's share of the rows by a linear model of its arcsine root, with moderated variances (after Phipson
/// and others, 2022). `rows` has those of each pool. There are no tests if too few units have rows in any group.
ShareTests test_shares(const Design& design, const GroupPools& pools, std::span<const int64_t> rows);

}  // namespace aitch
