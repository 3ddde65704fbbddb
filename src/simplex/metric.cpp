#include "simplex/metric.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

struct FixedMetric {
  std::string_view name;
  Distance distance;
  double alpha = 1;
  bool uses_idf = false;
};

constexpr std::array<FixedMetric, 12> fixed_metrics{{
    {"fisher", Distance::angle},
    {"cosine", Distance::angle, 2},
    {"tfidf", Distance::angle, 2, true},
    {"sqrt-tfidf", Distance::angle, 1, true},
    {"hellinger", Distance::hellinger},
    {"euclidean", Distance::euclidean},
    {"tv", Distance::total_variation},
    {"braycurtis", Distance::total_variation},
    {"chi2", Distance::chi2},
    {"js", Distance::jensen_shannon},
    {"ilr", Distance::aitchison},
    {"aitchison", Distance::aitchison},
}};

const FixedMetric& find_fixed(std::string_view name) {
  for (const FixedMetric& metric : fixed_metrics) {
    if (metric.name == name) return metric;
  }
  std::string message = "there is no metric called '" + std::string(name) + "'; choose from";
  for (const FixedMetric& metric : fixed_metrics) message.append(" ").append(metric.name);
  throw InputError(message);
}

}  // namespace

const std::vector<std::string>& fixed_metric_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    all.reserve(fixed_metrics.size());
    for (const FixedMetric& metric : fixed_metrics) all.emplace_back(metric.name);
    return all;
  }();
  return names;
}

Distance fixed_metric_distance(std::string_view name) { return find_fixed(name).distance; }

bool needs_statistics(std::string_view name) {
  return find_fixed(name).uses_idf || find_fixed(name).distance == Distance::aitchison;
}

std::vector<double> inverse_document_frequency(const CorpusStatistics& statistics) {
  std::vector<double> idf;
  idf.reserve(statistics.rows_using_bin.size());
  for (const int64_t users : statistics.rows_using_bin) {
    idf.push_back(std::log(static_cast<double>(1 + statistics.filled_rows) / static_cast<double>(1 + users)) + 1);
  }
  return idf;
}

Metric fixed_metric(std::string_view name, size_t bins, const CorpusStatistics& statistics,
                    std::optional<double> pseudocount) {
  const FixedMetric& fixed = find_fixed(name);
  Metric metric{std::string(name), fixed.distance};
  if (is_angular(fixed.distance)) {
    std::vector<double> weights = fixed.uses_idf ? inverse_document_frequency(statistics) : std::vector(bins, 1.0);
    for (double& weight : weights) weight *= weight;
    metric.alpha.assign(bins, fixed.alpha);
    metric.lambda = closure(weights);
  } else if (fixed.distance == Distance::aitchison) {
    const double half_smallest = std::max(statistics.smallest_positive / 2, std::numeric_limits<double>::denorm_min());
    metric.pseudocount = pseudocount.value_or(statistics.whole_counts ? 1 : half_smallest);
  }
  return metric;
}

}  // namespace aitch
