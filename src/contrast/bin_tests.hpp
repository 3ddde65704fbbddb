#pragma once

#include "contrast/groups.hpp"
#include "contrast/pooling.hpp"

namespace aitch {

struct BinTest {
  int32_t group;  // -1 for the whole rows
  int32_t bin;
  double log2_change, p, q;
};

struct BinTests {
  std::vector<BinTest> tests;     // group by group, and in each the smallest p first
  std::vector<int32_t> untested;  // the groups that too few units have

  /// A test that the report draws, with the bin's share in each observation; NaN where there is none.
  struct Leader {
    BinTest test;
    std::vector<double> shares;
  };
  std::vector<Leader> leaders;
};

/// Collective. Tests each bin in the whole rows and in each group, by a linear model of the logarithms of the
/// observations' sums. The q of the whole rows are one family, and those of all the groups another.
BinTests test_bins(const Context& context, Corpus& corpus, const Design& design, const GroupPools& pools,
                   const Pooling& pooling);

}  // namespace aitch
