#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include <gtest/gtest.h>

#include "neighbors/signatures.hpp"
#include "search/bounded_search.hpp"
#include "search/exact_index.hpp"
#include "search/hashed/cell_router.hpp"
#include "search/hashed/locality_order.hpp"
#include "search/hashed/sign_router.hpp"
#include "support/brute_force.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using testing_support::random_points;

void expect_exact(Distance kind, const Points& points, size_t k) {
  std::vector<int64_t> own(100);
  std::iota(own.begin(), own.end(), 0);
  const NeighborLists found = ExactIndex(kind, points).search(points, {0, 100}, k, own);
  EXPECT_TRUE(
      std::ranges::equal(found.entries(), testing_support::brute_force(kind, points, points.slice({0, 100}), k, true)));
}

TEST(ExactIndex, EqualsBruteForceWithManyTies) {
  for (const char* name : {"fisher", "hellinger", "euclidean", "tv", "chi2", "js", "ilr"}) {
    for (const bool sparse : {false, true}) {
      const Points points = random_points({.rows = 2100, .bins = 9, .sparse = sparse, .depth = 6}, name);
      for (const size_t k : {1, 40}) expect_exact(fixed_metric_distance(name), points, k);
    }
  }
}

TEST(ExactIndex, EqualsBruteForceWhereCodesCannotTellRowsApart) {
  Counts counts = testing_support::random_histograms({.rows = 1500, .bins = 30});
  for (double& count : counts.values) count += 1e5;
  for (const char* name : {"fisher", "tv", "chi2", "js", "ilr"}) {
    expect_exact(fixed_metric_distance(name), Mapper(fixed_metric(name, 30)).map(counts), 5);
  }
}

TEST(ExactIndex, TakesQueriesFarLongerThanItsAitchisonPoints) {
  const Points points = random_points({.rows = 300}, "ilr"), queries = random_points({.depth = 1e9}, "ilr");
  const NeighborLists found = ExactIndex(Distance::aitchison, points).search(queries, {0, 100}, 5);
  EXPECT_TRUE(std::ranges::equal(found.entries(),
                                 testing_support::brute_force(Distance::aitchison, points, queries, 5, false)));
}

TEST(BoundedSearch, EqualsBruteForceWithTightBoundsAndWithLooseOnes) {
  const Points points = random_points({.rows = 900, .bins = 12, .groups = 30}), queries = points.slice({0, 50});
  std::vector<int64_t> own(50);
  std::iota(own.begin(), own.end(), 0);
  for (const size_t axes : {1, 11}) {
    Points basis = Points::zeros(12, axes);
    for (size_t axis = 0; axis < axes; ++axis) basis.values_of(axis)[axis] = 1;
    const Sketcher sketcher(basis, std::vector<float>(12, 0.2F));
    const NeighborLists found = BoundedSearch{
        Distance::angle, points, 0, std::vector<bool>(900), sketcher, sketcher.shadows(points)}(queries, own, 4);
    EXPECT_TRUE(
        std::ranges::equal(found.entries(), testing_support::brute_force(Distance::angle, points, queries, 4, true)));
  }
}

TEST(Shortlists, KeepTheSmallestKeysInAnyOrderOfArrival) {
  std::vector<int32_t> gaps(900);
  std::vector<std::pair<int32_t, int64_t>> sorted;
  RandomStream random(3, 0);
  for (int32_t& gap : gaps) {
    gap = static_cast<int32_t>(random.below(20000));
    sorted.emplace_back(Shortlists::coarsen(gap), sorted.size());
  }
  std::ranges::sort(sorted);
  for (const size_t length : {1, 7, 150}) {
    Shortlists lists(2, length);
    lists.add_gaps(0, gaps, 0);
    for (int64_t first = 870; first >= 0; first -= 30) lists.add_gaps(1, std::span(gaps).subspan(first, 30), first);
    for (const size_t query : {0, 1}) {
      std::set<int64_t> found, expected;
      for (const int64_t key : lists.keys(query)) found.insert(Shortlists::id_of(key));
      for (size_t i = 0; i < length; ++i) expected.insert(sorted[i].second);
      EXPECT_EQ(found, expected);
    }
  }
}

TEST(CellRouter, ProbesTheNearestCentresOnOneLevelOrTwo) {
  const Codes centres = quantize(random_points({.rows = 60})), codes = quantize(random_points({.rows = 30, .seed = 2}));
  const std::vector<uint32_t> routes = CellRouter(centres).route(codes, 5);
  for (size_t code = 0; code < codes.size(); ++code) {
    std::vector<uint32_t> order = numbers_in({0, 60});
    std::ranges::stable_sort(
        order, {}, [&](uint32_t centre) { return Shortlists::coarsen(gap_between(codes, code, centres, centre)); });
    EXPECT_EQ(routes[5 * code], order[0]);
    EXPECT_TRUE(std::is_permutation(order.begin(), order.begin() + 5, &routes[5 * code]));
  }
  const CellRouter two_levels(CellCentres{centres, centres.take(std::vector<uint32_t>{0, 25}), {0, 25, 60}});
  EXPECT_EQ(two_levels.route(codes, 1), CellRouter(centres).route(codes, 1));  // it opens both groups
}

/// Row i lies on a circle at `angles[i]`.
Codes codes_at(std::span<const float> angles) {
  Points points(2, false);
  for (const float angle : angles) points.append({std::array{std::cos(angle), std::sin(angle)}});
  return quantize(points);
}

TEST(LocalityOrder, KeepsEachGroupInOneRunAndFollowsAnArc) {
  constexpr size_t groups = 7;
  std::vector<float> angles;
  for (size_t row = 0; row < 150; ++row) {  // the groups take turns, and each is far narrower than their gaps
    angles.push_back(0.2F * static_cast<float>(3 * row % groups) + 0.001F * static_cast<float>(row % 23));
  }
  std::vector<uint32_t> order = locality_order(codes_at(angles));
  for (uint32_t& row : order) row = 3 * row % groups;
  order.erase(std::unique(order.begin(), order.end()), order.end());
  if (order.front() > order.back()) std::ranges::reverse(order);
  EXPECT_EQ(order, numbers_in({0, groups}));
}

TEST(LocalityOrder, NamesEveryCodeOnceHoweverManyOrAlike) {
  for (const int64_t count : {0, 1, 2, 61, 2050}) {
    std::vector<float> angles(count);
    for (int64_t row = 0; row < count; ++row) angles[row] = 0.1F * static_cast<float>(row % 3);
    std::vector<uint32_t> order = locality_order(codes_at(angles));
    std::ranges::sort(order);
    EXPECT_EQ(order, numbers_in({0, count}));
  }
}

TEST(SignRouter, MoreProbesExtendFewerAndReachEveryBucket) {
  const Codes codes = quantize(random_points({.rows = 1}));
  const SignRouter router(std::vector<float>(20, 6000), 6, 1);
  std::vector<uint32_t> all = router.route(codes, 64);
  for (const size_t probes : {1, 2, 9})
    EXPECT_TRUE(std::ranges::equal(router.route(codes, probes), std::span(all).first(probes)));
  EXPECT_EQ(std::popcount(all[0] ^ all[1]), 1);
  EXPECT_EQ(all[0] ^ all[63], 63);
  std::ranges::sort(all);
  EXPECT_EQ(all, numbers_in({0, 64}));
}

TEST(Signatures, BitsAgreeWithProbabilityOneLessTheAngleOverPi) {
  constexpr size_t bits = 40000;
  const Points points = random_points({.rows = 8, .depth = 30});
  const Rows<uint8_t> signatures = sign_signatures(points, bits, 4);
  for (size_t other = 1; other < points.size(); ++other) {
    double differing = 0;
    for (size_t byte = 0; byte < bits / 8; ++byte)
      differing += std::popcount<unsigned>(signatures[0].values[byte] ^ signatures[other].values[byte]);
    EXPECT_NEAR(1 - differing / bits, 1 - distance(Distance::angle, points[0], points[other], 20) / M_PI, 0.01);
  }
}

TEST(Signatures, AnOrderPermutesTheBitsAndWordsSort) {
  const BitOrder order(20, 5);
  std::vector<__uint128_t> words;
  for (size_t bit = 0; bit < 20; ++bit) {
    std::array<uint8_t, 3> signature{};
    signature[bit / 8] = 1U << bit % 8;
    words.push_back(order.prefix(signature));
  }
  EXPECT_FALSE(std::ranges::is_sorted(words));
  sort_words(words);
  for (size_t i = 0; i < 20; ++i) EXPECT_TRUE(words[i] == __uint128_t{1} << (108 + i));
}

}  // namespace
}  // namespace aitch
