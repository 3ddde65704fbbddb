#include <cmath>
#include <numeric>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "simplex/aitchison.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using Row = std::vector<double>;

Row random_row(size_t bins, int least) {
  Row row;
  for (const int count : *rc::gen::container<std::vector<int>>(bins, rc::gen::inRange(least, 40))) row.push_back(count);
  row[*rc::gen::inRange<size_t>(0, bins)] += 1;
  return row;
}

Metric random_learned_metric(size_t bins) {
  Metric metric{"learned", Distance::angle, random_row(bins, 1), closure(random_row(bins, 1))};
  for (double& alpha : metric.alpha) alpha /= 11;
  return metric;
}

double measured(const Metric& metric, const Row& x, const Row& z, bool sparse = false) {
  Counts counts(x.size(), false);
  counts.append({x});
  counts.append({z});
  const Points points = Mapper(metric).map(counts.with_layout(sparse));
  return distance(metric.distance, points[0], points[1], x.size());
}

/// Each distance as it is defined, in doubles.
double defined(const Metric& metric, Row x, Row z) {
  const auto bins = static_cast<double>(x.size());
  for (Row* row : {&x, &z}) {
    const double total = std::accumulate(row->begin(), row->end(), 0.0);
    for (size_t j = 0; j < row->size(); ++j) {
      double& value = (*row)[j];
      value = metric.distance == Distance::aitchison ? std::log(value + metric.pseudocount) : value / total;
      if (is_angular(metric.distance)) value = metric.lambda[j] * std::pow(value, metric.alpha[j]);
    }
    const double sum = std::accumulate(row->begin(), row->end(), 0.0);
    for (double& value : *row) {
      if (is_angular(metric.distance)) value = std::sqrt(value / sum);
      if (metric.distance == Distance::aitchison) value -= sum / bins;
    }
  }
  double squares = 0, absolute = 0, chi2 = 0, divergence = 0;
  for (size_t j = 0; j < x.size(); ++j) {
    squares += (x[j] - z[j]) * (x[j] - z[j]);
    absolute += std::abs(x[j] - z[j]);
    if (x[j] + z[j] > 0) chi2 += (x[j] - z[j]) * (x[j] - z[j]) / (x[j] + z[j]);
    for (const double own : {x[j], z[j]}) divergence += own > 0 ? own * std::log(2 * own / (x[j] + z[j])) : 0;
  }
  switch (metric.distance) {
    case Distance::angle:
      return 2 * std::asin(std::sqrt(squares) / 2);
    case Distance::hellinger:
      return squares;
    case Distance::total_variation:
      return absolute / 2;
    case Distance::chi2:
      return chi2 / 2;
    case Distance::jensen_shannon:
      return std::sqrt(std::max(0.0, divergence / 2));
    default:
      return std::sqrt(squares);
  }
}

std::vector<Metric> every_metric(size_t bins) {
  CorpusStatistics statistics{50, {}, 1, true};
  for (const double users : random_row(bins, 0)) statistics.rows_using_bin.push_back(static_cast<int64_t>(users));
  std::vector<Metric> metrics{random_learned_metric(bins)};
  for (const std::string& name : fixed_metric_names()) metrics.push_back(fixed_metric(name, bins, statistics));
  return metrics;
}

TEST(Geometry, EveryDistanceMatchesItsDefinitionAndTheAxioms) {
  EXPECT_TRUE(rc::check([](bool sparse) {
    const size_t bins = *rc::gen::inRange(2, 50);
    const Row x = random_row(bins, 0), y = random_row(bins, 0), z = random_row(bins, 0);
    for (const Metric& metric : every_metric(bins)) {
      const double apart = measured(metric, x, z, sparse);
      RC_ASSERT(std::abs(apart - defined(metric, x, z)) <= 2e-6 * std::max(1.0, apart / 2));
      RC_ASSERT(apart == measured(metric, z, x, sparse));
      RC_ASSERT(measured(metric, x, x, sparse) == 0.0);
      if (metric.distance == Distance::hellinger || metric.distance == Distance::chi2) continue;  // both are squares
      RC_ASSERT(apart <= measured(metric, x, y, sparse) + measured(metric, y, z, sparse) + 1e-5);
    }
  }));
}

TEST(Geometry, TheSimplexIsAVectorSpace) {
  EXPECT_TRUE(rc::check([] {
    const size_t bins = *rc::gen::inRange(2, 20);
    const Row x = closure(random_row(bins, 1)), z = closure(random_row(bins, 1)),
              alpha = random_learned_metric(bins).alpha;
    const Row back = perturb(perturb(x, z), group_inverse(z));
    const Row together = power(perturb(x, z), Row(bins, alpha[0]));
    const Row apart = perturb(power(x, Row(bins, alpha[0])), power(z, Row(bins, alpha[0])));
    for (size_t j = 0; j < bins; ++j) RC_ASSERT(std::abs(back[j] - x[j]) + std::abs(together[j] - apart[j]) < 1e-12);
  }));
}

TEST(Geometry, ProportionalRowsAreAtDistanceZero) {
  const Metric learned{"learned", Distance::angle, {0.7, 1.9}, {0.2, 0.8}};
  for (const Metric& metric : {fixed_metric("fisher", 2), fixed_metric("cosine", 2), fixed_metric("js", 2), learned}) {
    EXPECT_EQ(measured(metric, {1, 1}, {7, 7}), 0);
    EXPECT_EQ(measured(metric, {1, 4}, {1, 4}), 0);
    EXPECT_EQ(measured(metric, {1e-300, 1e-300}, {1.5e308, 1.5e308}), 0);
    EXPECT_NEAR(measured(metric, {1e-300, 1e300}, {0, 1}), 0, 1e-6);
  }
}

TEST(Geometry, NearlyOppositeRowsKeepTheirAccuracy) {
  const std::vector<float> a{1, 0}, b{-std::cos(1e-4F), std::sin(1e-4F)};
  EXPECT_NEAR(distance(Distance::angle, {a}, {b}, 2), M_PI - 1e-4, 1e-6);
}

}  // namespace
}  // namespace aitch
