#include "compare/plot_data.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "metric/learn/used_bins.hpp"
#include "metric/principal_axes.hpp"
#include "store/metric_file.hpp"

namespace aitch {
namespace {

constexpr size_t curve_points = 101;
constexpr size_t most_map_rows = 1500;

/// Evenly spaced values, the first and last among them, to four digits.
std::vector<double> thinned(const std::vector<double>& values) {
  const size_t count = std::min(values.size(), curve_points);
  std::vector<double> kept;
  for (size_t i = 0; i < count; ++i) {
    const double value = values[i * (values.size() - 1) / std::max<size_t>(count - 1, 1)];
    kept.push_back(std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr));
  }
  return kept;
}

std::vector<double> falling_quantiles(std::vector<double> values) {
  std::ranges::sort(values, std::greater());
  return thinned(values);
}

double total_variance(const Points& points, const std::vector<float>& centre) {
  double squares = 0;
  for (size_t row = 0; row < points.size(); ++row) squares += kernels::dot(points[row].values, points[row].values);
  return squares / static_cast<double>(points.size()) - kernels::dot(centre, centre);
}

/// The axes take room for every bin, and a sample of hashed features uses few of them.
Points without_unused_bins(Points points) {
  if (!points.sparse || points.bins <= many_bins) return points;
  std::vector<int32_t> used(points.indices.begin(), points.indices.end());
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (int32_t& bin : points.indices) bin = static_cast<int32_t>(std::ranges::lower_bound(used, bin) - used.begin());
  points.bins = used.size();
  return points;
}

}  // namespace

Json model_plots(const Context& context, const Bundle& model) {
  Json plots = Json::object();
  context.comm.agree([&] {
    Metric metric = read_metric(model);
    if (metric.alpha.empty()) return;
    const double mean = kernels::sum(metric.lambda) / static_cast<double>(metric.lambda.size());
    kernels::divide(metric.lambda, mean, metric.lambda);
    plots["alpha"] = falling_quantiles(metric.alpha);
    plots["lambda_over_mean"] = falling_quantiles(metric.lambda);
    for (const std::string name : {"step", "lambda_gradient", "alpha_gradient", "log_lambda_spread", "acceptance"}) {
      if (model.has("trace/" + name)) plots["trace"][name] = thinned(model.read<double>("trace/" + name));
    }
  });
  return plots;
}

Json cluster_map(const Context& context, Input& input, const Shard& shard, const Bundle& medoids) {
  const auto phase = context.monitor.phase("map");
  Communicator& comm = context.comm;
  const size_t values_per_row = input.corpus().survey().stored_values / shard.total() + 1;
  const size_t wanted = std::clamp<size_t>((size_t{1} << 20) / values_per_row, 200, most_map_rows);
  const uint64_t key = random_key(context.seed, "map");
  const std::vector<int64_t> positions = sample_without_replacement(shard.total(), wanted, key);

  std::vector<int64_t> clusters(positions.size());
  comm.agree([&] {
    for (size_t i = 0; i < positions.size(); ++i) {
      if (!shard.mine.contains(positions[i])) continue;
      const int64_t row = shard.row_numbers[positions[i] - shard.mine.first];
      clusters[i] = medoids.read<int32_t>("assignments", {row, row + 1})[0];
    }
  });
  comm.sum_in_place(clusters);

  const Points points = without_unused_bins(replicate_rows(comm, shard, positions));
  const PrincipalAxes axes = principal_axes(comm, points, {8, true, 4, key});
  const Points scores = multiply_shared(comm, points, axes.basis);
  const std::vector<float> centre = mean_row(scores);
  const double variance = total_variance(points, axes.centre);
  Json map{{"cluster", clusters}};
  for (size_t axis = 0; axis < 2; ++axis) {
    const bool spanned = axis < scores.bins && axes.spread[0] > 0 && variance > 0;
    std::vector<int64_t> places(scores.size());  // in hundredths of the first axis's standard deviation
    for (size_t row = 0; spanned && row < scores.size(); ++row) {
      places[row] = std::lround(100 * (scores[row].values[axis] - centre[axis]) / std::sqrt(axes.spread[0]));
    }
    map[axis == 0 ? "x" : "y"] = places;
    map["variance_shares"].push_back(spanned ? std::min(1.0, axes.spread[axis] / variance) : 0);
  }
  return map;
}

}  // namespace aitch
