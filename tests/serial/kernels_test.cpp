#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "kernels/elementwise.hpp"
#include "kernels/keys.hpp"
#include "kernels/normal_densities.hpp"
#include "kernels/product.hpp"
#include "kernels/select.hpp"
#include "kernels/sparse_screen.hpp"
#include "kernels/tidy.hpp"
#include "kernels/unshuffle.hpp"
#include "medoids/cost_table.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using testing_support::random_points;

/// Runs a test on every instruction set that this CPU has.
class Kernels : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

std::vector<int64_t> targets() {
  std::vector<int64_t> built = hwy::SupportedAndGeneratedTargets();
  std::erase(built, HWY_SSSE3);
  return built;
}

INSTANTIATE_TEST_SUITE_P(All, Kernels, testing::ValuesIn(targets()));

TEST_P(Kernels, NormalDensitiesMatchAPlainLoop) {
  constexpr size_t width = 2 * kernels::NormalLanes::padding;
  RandomStream random(7, 0);
  for (const size_t dimensions : {1, 5}) {
    kernels::NormalLanes normals{std::vector<float>(dimensions * width), std::vector<float>(width),
                                 std::vector<float>(width)};
    std::vector<float> point(dimensions), found(width);
    for (std::vector<float>* values : {&normals.means, &normals.heights, &point}) random.fill_normal(*values);
    random.fill_uniform(normals.slopes);
    const kernels::DensitySummary summary = kernels::relative_densities(normals, point, found);
    double total = 0;
    for (size_t k = 0; k < width; ++k) {
      double log = normals.heights[k];
      for (size_t axis = 0; axis < dimensions; ++axis) {
        log -= normals.slopes[k] * std::pow(point[axis] - normals.means[axis * width + k], 2);
      }
      EXPECT_NEAR(std::log(found[k]) + summary.highest_log, log, 1e-5);
      total += found[k];
    }
    EXPECT_FLOAT_EQ(std::ranges::max(found), 1);
    EXPECT_NEAR(summary.total, total, 1e-5);
  }
}

template <class T>
void expect_exp_and_log_like_libm(T reach, T tolerance) {
  std::vector<T> inputs(1001);
  RandomStream random(1, 0);
  for (T& value : inputs) value = static_cast<T>((2 * random.uniform() - 1) * reach);
  std::vector<T> powers = inputs;
  kernels::exp_in_place(powers);
  std::vector<T> logs = powers;
  kernels::log_in_place(logs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_NEAR(powers[i] / std::exp(inputs[i]), 1, tolerance);
    EXPECT_NEAR(logs[i], std::log(powers[i]), tolerance * std::max<T>(1, std::abs(inputs[i])));
  }
  std::vector<T> extremes{-INFINITY, -2000, 2000}, zero{0};
  kernels::exp_in_place(extremes);
  kernels::log_in_place(zero);
  EXPECT_EQ(extremes, (std::vector<T>{0, 0, INFINITY}));
  EXPECT_EQ(zero[0], -INFINITY);
}

TEST_P(Kernels, ExpAndLogMatchLibm) {
  expect_exp_and_log_like_libm<float>(80, 2e-6);
  expect_exp_and_log_like_libm<double>(700, 1e-13);
}

TEST_P(Kernels, RowArithmeticMatchesPlainLoopsAtEveryLength) {
  for (size_t length = 1; length < 70; ++length) {
    std::vector<double> a(length), b(length);
    std::iota(a.begin(), a.end(), 0);
    std::iota(b.rbegin(), b.rend(), 2);
    EXPECT_EQ(kernels::sum(a), std::accumulate(a.begin(), a.end(), 0.0));
    EXPECT_EQ(kernels::dot(a, b), std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
    EXPECT_EQ(kernels::maximum(a), a.back());
    std::vector<int64_t> positives(length), fixed(length, 1);
    const kernels::ValueSummary summary = kernels::summarize(b, positives);
    EXPECT_TRUE(summary.valid && summary.whole && summary.smallest_positive == 2 && summary.largest == b[0]);
    EXPECT_EQ(positives, fixed);
    kernels::add_fixed_point(fixed, 4, std::vector<float>(length, -0.8F));
    EXPECT_EQ(fixed, std::vector<int64_t>(length, -2));
    kernels::add_scaled(a, 1, b);
    EXPECT_EQ(a, std::vector<double>(length, static_cast<double>(length + 1)));
    for (const double bad : {-1.0, double{NAN}, double{INFINITY}}) {
      a.back() = bad;
      EXPECT_FALSE(kernels::summarize(a, {}).valid);
    }
  }
}

TEST_P(Kernels, RootsOfSharesAreThoseOfPlainDivision) {
  RandomStream random(3, 0);
  std::vector<double> values(501);
  std::vector<float> roots(values.size());
  for (const double total : {1.0, 3.0, 7919.0, 0.1, 1e-200, 1e200}) {
    for (double& value : values) value = total * static_cast<double>(random.below(1000)) / 999;
    kernels::root_of_share(values, total, roots);
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(roots[i], std::sqrt(static_cast<float>(values[i] / total)));
  }
}

TEST_P(Kernels, UnshufflingGathersEachValuesBytes) {
  constexpr size_t count = 131;
  RandomStream random(4, 0);
  for (const size_t width : {2, 3, 4, 8}) {
    std::vector<std::byte> planes(count * width), values(planes.size());
    for (std::byte& byte : planes) byte = static_cast<std::byte>(random.below(256));
    kernels::unshuffle(planes, width, values.data());
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], planes[i % width * count + i / width]);
  }
}

TEST_P(Kernels, HitsInATileAreThoseOfAPlainLoop) {
  RandomStream random(5, 0);
  Buffer<kernels::Hit> room;
  for (const size_t columns : {1, 16, 33, 100}) {
    const size_t stride = round_up(columns, 16);
    std::vector<int32_t> tile(7 * stride), limits{-1, 0, 3, 10, 25, 49, 1};
    for (int32_t& value : tile) value = static_cast<int32_t>(random.below(50));
    std::vector<size_t> expected, found;
    for (size_t place = 0; place < tile.size(); ++place) {
      if (place % stride < columns && tile[place] <= limits[place / stride]) expected.push_back(place);
    }
    for (const kernels::Hit hit : kernels::collect_in_tile(tile.data(), stride, columns, limits, room)) {
      found.push_back(hit.line * stride + hit.column);
    }
    std::ranges::sort(found);
    EXPECT_EQ(found, expected);
  }
}

TEST_P(Kernels, GapsEqualPlainIntegerSumsDenseAndSparse) {
  for (const size_t bins : {2, 7, 64, 301}) {
    const Points dense = random_points({.rows = 113, .bins = bins, .depth = 60});
    const Codes plain = quantize(dense);
    for (const Codes& codes : {plain, quantize(dense.with_layout(true))}) {
      const Panel panel(codes, Range{10, 113});
      for (const int64_t queries : {1, 2, 8, 60}) {
        const size_t wanted = 37;
        Buffer<int32_t> gaps, leading;
        panel.gaps(codes, Range{0, queries}, gaps);
        panel.gaps(codes, numbers_in({0, queries}), leading, wanted);
        for (size_t query = 0; query < queries; ++query) {
          for (size_t column = 0; column < panel.size(); ++column) {
            int64_t squares = 0;
            for (size_t bin = 0; bin < bins; ++bin) {
              const int64_t step = plain.rows[query].values[bin] - plain.rows[10 + column].values[bin];
              squares += step * step;
            }
            const int32_t gap = gaps[query * panel.stride() + column];
            ASSERT_EQ(gap, gap_between(codes, query, codes, 10 + column));
            ASSERT_TRUE(2 * gap >= squares && 2 * gap <= squares + 2);
            ASSERT_TRUE(column >= wanted || leading[query * panel.stride() + column] == gap);
          }
        }
      }
    }
  }
}

TEST_P(Kernels, AScreenFindsTheGapsWithinEitherLimitAndRoundsThemAlikeFromBothEnds) {
  Points points = random_points({.rows = 700, .bins = 3000, .sparse = true, .groups = 5, .depth = 60});
  for (size_t entry = 0; entry < points.values.size(); entry += 7) points.values[entry] *= -1;
  const Codes codes = quantize(points);
  SparseScreen screen(codes.rows.bins);
  std::map<std::pair<size_t, size_t>, int32_t> seen;
  for (const Range members : {Range{2, 690}, Range{5, 6}, Range{40, 173}, Range{0, 128}}) {
    screen.assign(codes, numbers_in(members));
    const SparseScreen::Limits none(members.size());
    SparseScreen::Limits every_third(members.size());
    for (size_t column = 0; column < members.size(); column += 3) every_third.set(column, INT32_MAX);
    screen.pass(codes, {0, 250}, [&](size_t row) {
      std::vector<int32_t> gaps;
      for (const auto [column, gap] : screen.near(INT32_MAX, none)) {
        const size_t other = members.first + column;
        ASSERT_NEAR(gap, gap_between(codes, row, codes, other), SparseScreen::error_of(codes.rows[row].size()));
        ASSERT_EQ(seen.emplace(std::minmax(row, other), gap).first->second, gap);
        gaps.push_back(gap);
      }
      ASSERT_EQ(gaps.size(), members.size());
      const int32_t limit = screen.limit_for(10), penalty = 1 << 20;
      std::vector<uint32_t> expected, found;
      for (uint32_t column = 0; column < gaps.size(); ++column) {
        if (column % 3 == 0 || gaps[column] + penalty <= limit) expected.push_back(column);
      }
      for (const SparseScreen::Near near : screen.near(limit, every_third, penalty)) found.push_back(near.column);
      ASSERT_EQ(found, expected);
      std::ranges::sort(gaps);
      ASSERT_EQ(limit, gaps[std::min<size_t>(9, gaps.size() - 1)]);
    });
  }
}

TEST_P(Kernels, NarrowGapsEqualPlainSumsAndStayNearTheWideOnes) {
  for (const size_t bins : {2, 7, 202}) {
    const Codes wide = quantize(random_points({.rows = 43, .bins = bins})), codes = narrowed(wide);
    const Panel panel(codes, Range{0, 43});
    Buffer<int32_t> gaps;
    panel.gaps(codes, Range{0, 43}, gaps);
    for (size_t a = 0; a < 43; ++a) {
      for (size_t b = 0; b < 43; ++b) {
        const int32_t gap = gaps[a * panel.stride() + b];
        ASSERT_EQ(gap, gap_between(codes, a, codes, b));
        ASSERT_NEAR(std::sqrt(2.0 * gap / narrow_gap_factor) / narrow_scale,
                    std::sqrt(2.0 * gap_between(wide, a, wide, b)) / code_scale, 0.03);
      }
    }
  }
}

TEST_P(Kernels, NarrowSignedGapsNeverStretchAChordAndKeepTheShortOnes) {
  for (const size_t bins : {2, 7, 362, 4096}) {
    Points points = Points::zeros(40, bins);
    for (size_t row = 0; row < 40; ++row) {  // pairs of near rows, and then their opposites
      RandomStream(1, row / 4).fill_normal(points.values_of(row));
      points.values_of(row)[0] += 0.01F * static_cast<float>(row % 2 * bins);
      kernels::scale_to_length(points.values_of(row), row % 4 < 2 ? 1 : -1);
    }
    const Codes wide = quantize(points), codes = narrowed(wide, true);
    Buffer<int32_t> gaps;
    const Panel panel(codes, Range{0, 40});
    panel.gaps(codes, Range{0, 40}, gaps);
    const double blur = std::sqrt(static_cast<double>(bins)) / narrow_scale;
    for (size_t at = 0; at < 40 * size_t{40}; ++at) {
      const size_t a = at / 40, b = at % 40;
      int64_t squares = 0;
      for (size_t byte = 0; byte < 2 * codes.rows.bins; ++byte) {
        const auto value = [&](size_t row) { return codes.rows[row].values[byte / 2] >> (byte % 2 * 8) & 255; };
        squares += int64_t{value(a) - value(b)} * (value(a) - value(b));
      }
      ASSERT_EQ(gaps[a * panel.stride() + b], squares * narrow_gap_factor / 2);
      ASSERT_EQ(gaps[a * panel.stride() + b], gap_between(codes, a, codes, b));
      const double excess =
          std::sqrt(squares) / narrow_scale - std::sqrt(2.0 * gap_between(wide, a, wide, b)) / code_scale;
      ASSERT_LE(bins > 100 ? std::abs(excess) : excess, blur);
    }
  }
}

TEST_P(Kernels, RoughDistancesStayWithinTheBoundEvenForOppositeRows) {
  Points points = random_points({.rows = 40, .bins = 200});
  for (size_t bin = 0; bin < 200; ++bin) points.values[bin] = -points.values[200 + bin];
  const Codes codes = quantize(points);
  const Panel panel(codes, Range{0, 40});
  Buffer<int32_t> gaps;
  panel.gaps(codes, Range{0, 40}, gaps);
  std::vector<float> chords(gaps.size()), angles(gaps.size());
  distances_from_gaps(Distance::euclidean, gaps, chords);
  distances_from_gaps(Distance::angle, gaps, angles);
  for (size_t a = 0; a < 40; ++a) {
    for (size_t b = 0; b < 40; ++b) {
      const float chord = chords[a * panel.stride() + b];
      EXPECT_NEAR(chord, distance(Distance::euclidean, points[a], points[b], 200),
                  2 * codes.rounding_error() / code_scale);
      EXPECT_NEAR(2 * std::sin(angles[a * panel.stride() + b] / 2), std::min(chord, 2.0F), 2e-6);
    }
  }
}

TEST_P(Kernels, ManyDistancesHaveTheBitsOfSingleOnes) {
  for (const size_t bins : {3, 8, 1100}) {
    Points points = random_points({.rows = 150, .bins = bins});
    for (size_t bin = 0; bin < bins; ++bin) points.values[9 * bins + bin] = -points.values[bin];
    const std::vector<uint32_t> chosen = numbers_in({0, 150});
    std::vector<float> angles(chosen.size());
    distances(Distance::angle, points[0], points, chosen, angles);
    for (const uint32_t row : chosen) {
      EXPECT_EQ(angles[row], distance(Distance::angle, points[0], points[row], bins));
      EXPECT_NEAR(std::cos(angles[row]), kernels::dot(points[0].values, points[row].values), 1e-5);
    }
  }
}

TEST_P(Kernels, NarrowingSaysWhetherItLostAnything) {
  std::vector<double> values(37, 1 << 24), back(values.size());
  std::vector<float> narrow(values.size());
  EXPECT_TRUE(kernels::convert(values, narrow));
  kernels::convert(narrow, back);
  EXPECT_EQ(back, values);
  values[35] += 1;
  EXPECT_FALSE(kernels::convert(values, narrow));
}

void expect_keys_like_distances(const char* metric, const testing_support::HistogramShape& shape) {
  const Distance kind = fixed_metric_distance(metric);
  const Points points = random_points(shape, metric), sparse = points.with_layout(true);
  const KeyScale scale = KeyScale{kind}.widened(points, {0, std::ssize(points)});
  const KeyedRows rows(scale, points), sparse_rows(scale, sparse);
  const KeyPanel panel(rows), few({scale, sparse, {3, 1, 4}});
  Buffer<int32_t> keys, few_keys;
  panel.keys(rows, numbers_in({0, 20}), keys);
  few.keys(sparse_rows, numbers_in({0, 20}), few_keys);
  for (size_t query = 0; query < 20; ++query) {
    const std::span own(&keys[query * panel.stride()], panel.size());
    ASSERT_EQ(few_keys[query * few.stride() + 2], own[4]);
    std::vector<float> rough(own.size());
    scale.distances(own, rough);
    std::vector<std::pair<float, int32_t>> sorted;
    for (size_t row = 0; row < own.size(); ++row) {
      sorted.emplace_back(distance(kind, points[query], points[row], points.bins), own[row]);
      ASSERT_NEAR(rough[row], sorted.back().first, (row == query ? 3e-3 : 1e-4) * scale.longest);
    }
    std::ranges::sort(sorted);
    int32_t largest = 0;
    for (const auto& [apart, key] : sorted) {
      largest = std::max(largest, key);
      ASSERT_LE(largest, scale.reach(key, rows.most_entries(), rows.most_entries()));
    }
  }
}

TEST_P(Kernels, KeysFollowEveryDistanceInAnyPanelAndLayout) {
  for (const char* metric : {"tv", "chi2", "js", "ilr"}) {
    SCOPED_TRACE(metric);
    expect_keys_like_distances(metric, {.rows = 150, .bins = 300, .depth = 80});  // common bins and rare ones
    expect_keys_like_distances(metric, {.rows = 70, .bins = 33, .depth = 1e6});
  }
}

TEST_P(Kernels, ACostTablePricesSwapsAsAPlainSumDoes) {
  constexpr size_t members = 90, pool = 75;
  const Points points = random_points({.rows = members});
  const CostScale scale(Distance::angle, points, 1);
  constexpr double ceiling = 0.9;
  CostTable table(scale, numbers_in({0, members}), ceiling / scale.distance_of(1));
  for (const Range some : {Range{0, 50}, Range{50, pool}}) table.append(points.slice(some));
  for (size_t member = 0; member < members; ++member) {
    for (size_t candidate = 0; candidate < pool; ++candidate) {
      const double apart = distance(Distance::angle, points[member], points[candidate], points.bins);
      ASSERT_NEAR(table.cost(member, candidate), std::min(apart / ceiling, 1.0) * kernels::highest_table_cost, 1);
    }
  }
  using Sets = std::vector<CostTable::Medoids>;
  for (const Sets& sets : {Sets{{7}}, Sets{{0, 70, 5}, {64, 63, 2}}}) {
    std::vector<uint32_t> expected;
    for (const CostTable::Medoids& set : sets) {
      for (size_t swap = 0; swap < set.size() * pool; ++swap) {
        CostTable::Medoids swapped = set;
        swapped[swap / pool] = swap % pool;
        expected.push_back(0);
        for (size_t member = 0; member < members; ++member) {
          const auto cost = [&](uint32_t medoid) { return table.cost(member, medoid); };
          expected.back() += cost(std::ranges::min(swapped, {}, cost));
        }
      }
    }
    EXPECT_EQ(table.price_swaps(sets), expected);
  }
}

TEST_P(Kernels, ProductsMatchPlainLoopsAndIgnoreARowsPlace) {
  for (const size_t columns : {1, 9, 16, 37}) {
    const Points rows = random_points({.rows = 203, .bins = 300, .depth = 150});
    const Points weights = random_points({.rows = 300, .bins = columns});
    const Points product = kernels::multiply(rows, weights);
    for (size_t place = 0; place < product.values.size(); ++place) {
      double total = 0;
      for (size_t bin = 0; bin < 300; ++bin)
        total += rows[place / columns].values[bin] * weights[bin].values[place % columns];
      ASSERT_NEAR(product.values[place], total, 2e-5);
    }
    EXPECT_EQ(kernels::multiply(rows, {5, 12}, weights).values, product.slice({5, 12}).values);
    EXPECT_EQ(kernels::multiply(rows.with_layout(true), weights).values, product.values);
  }
}

TEST_P(Kernels, SparseProductsMatchTheDenseOneAcrossBandsOfBins) {
  const Points rows = random_points({.rows = 40, .bins = 5000, .depth = 2000}), sparse = rows.with_layout(true);
  for (const size_t columns : {5, 128, 163}) {
    Points weights = random_points({.rows = 5000, .bins = columns});
    for (size_t place = 0; place < weights.values.size(); place += 3) weights.values[place] *= -1;
    const Points product = kernels::multiply(rows, weights), halved = kernels::HalvedWeights(weights).multiply(sparse);
    EXPECT_EQ(kernels::multiply(sparse, weights).values, product.values);
    EXPECT_EQ(kernels::multiply_transposed(sparse, product).values,
              kernels::multiply(rows.transposed(), product).values);
    ASSERT_EQ(halved.values.size(), product.values.size());
    for (size_t place = 0; place < product.values.size(); ++place)
      ASSERT_NEAR(halved.values[place], product.values[place], 5e-3);
    EXPECT_EQ(kernels::HalvedWeights(weights).multiply(sparse.slice({5, 12})).values, halved.slice({5, 12}).values);
  }
  const std::span<const float> first = rows[0].values, second = rows[1].values;
  EXPECT_NEAR(kernels::sparse_dot(sparse[0], second),
              std::inner_product(first.begin(), first.end(), second.begin(), 0.0), 1e-5);
}

TEST_P(Kernels, AnyFaultMakesSparseRowsUntidy) {
  Counts tidy(200, true);
  for (int32_t entry = 0; entry < 150; ++entry) tidy.indices.push_back(entry % 75 * 2);
  tidy.values.assign(150, 1);
  tidy.offsets = {0, 75, 75, 150};
  EXPECT_TRUE(kernels::is_tidy(tidy));
  for (size_t entry = 0; entry < 150; ++entry) {
    for (const int fault : {0, -1, 200, 1}) {
      Counts faulty = tidy;
      if (fault == 0) faulty.values[entry] = 0;
      if (fault != 0)
        faulty.indices[entry] = fault != 1 ? fault : tidy.indices[entry % 75 == 0 ? entry + 1 : entry - 1];
      EXPECT_FALSE(kernels::is_tidy(faulty)) << entry << ' ' << fault;
    }
  }
}

TEST(Rows, TransposingSwapsRowsAndBinsInBothLayouts) {
  for (const size_t count : {1, 16, 37}) {
    const Points rows = random_points({.rows = count}), turned = rows.transposed();
    ASSERT_EQ(turned.size(), rows.bins);
    for (size_t row = 0; row < count; ++row) {
      for (size_t bin = 0; bin < rows.bins; ++bin) EXPECT_EQ(turned[bin].values[row], rows[row].values[bin]);
    }
    EXPECT_EQ(rows.with_layout(true).transposed().with_layout(false).values, turned.values);
  }
}

TEST_P(Kernels, SelectionMatchesSorting) {
  RandomStream random(2, 0);
  for (size_t length = 1; length < 200; length += 3) {
    std::vector<int32_t> values(length), places(length), expected;
    std::vector<int64_t> keys;
    for (size_t i = 0; i < length; ++i) {
      values[i] = static_cast<int32_t>(random.below(50));
      keys.push_back(int64_t{values[i]} << 40 | static_cast<int64_t>(i));
      if (values[i] <= 3) expected.push_back(static_cast<int32_t>(i));
    }
    std::vector<int32_t> limits(values.rbegin(), values.rend()), within(values.size()), wanted;
    for (int32_t i = 0; i < std::ssize(values); ++i) {
      if (values[i] <= limits[i]) wanted.push_back(i);
    }
    within.resize(kernels::collect_at_most_each(values, limits.data(), within.data()));
    EXPECT_EQ(within, wanted);
    places.resize(kernels::collect_at_most(values, 3, places.data()));
    EXPECT_EQ(places, expected);
    EXPECT_EQ(kernels::place_of_minimum(values), std::ranges::min_element(values) - values.begin());

    const size_t count = 1 + random.below(length);
    std::vector<int64_t> sorted = keys;
    std::ranges::sort(sorted);
    EXPECT_GE(kernels::rough_quantile(values, count), sorted[count - 1] >> 40);
    EXPECT_EQ(kernels::keep_smallest(keys, count), sorted[count - 1]);
    EXPECT_TRUE(std::is_permutation(keys.begin(), keys.begin() + count, sorted.begin()));
  }
}

}  // namespace
}  // namespace aitch
