#include "store/metric_file.hpp"

#include <cmath>

#include <fmt/core.h>

#include "core/hash.hpp"

namespace aitch {

void add_metric(BundleWriter& writer, const Metric& metric) {
  writer.attribute("metric", metric.name);
  if (is_angular(metric.distance)) {
    writer.add_replicated<double>("alpha", metric.alpha);
    writer.add_replicated<double>("lambda", metric.lambda);
  }
  if (metric.distance == Distance::aitchison) writer.attribute("pseudocount", metric.pseudocount);
  if (metric.projection) {
    writer.add_replicated<double>("projection/basis", metric.projection->basis, metric.projection->components());
    writer.add_replicated<double>("projection/mean", metric.projection->mean);
  }
}

Metric read_metric(const Bundle& reader) {
  const std::string& path = reader.name();
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw InputError(fmt::format("{} holds no usable metric: {}; make one with aitch learn", path, fault));
  };
  const auto all_finite = [](const std::vector<double>& values, double above) {
    return std::ranges::all_of(values, [&](double value) { return value > above && std::isfinite(value); });
  };

  Metric metric{reader.text_attribute("metric")};
  if (metric.name == "normals") {
    throw InputError(path + " embeds ordinary points, and serves only kernel and classify with `embed` normals");
  }
  if (metric.name.empty()) metric.name = "learned";
  if (metric.name != "learned") metric.distance = fixed_metric_distance(metric.name);
  if (is_angular(metric.distance)) {
    require(reader.has("alpha") && reader.has("lambda"), "/alpha or /lambda is missing");
    const std::vector<int64_t> shape = reader.shape("alpha");
    require(shape.size() == 1 && shape == reader.shape("lambda"), "/alpha and /lambda are not vectors of one length");
    require(shape[0] >= 2 && shape[0] <= max_bins, "its number of bins is out of range");
    metric.alpha = reader.read<double>("alpha");
    metric.lambda = reader.read<double>("lambda");
    require(all_finite(metric.alpha, 0) && all_finite(metric.lambda, 0),
            "/alpha and /lambda must be positive and finite");
  }
  if (metric.distance == Distance::aitchison) {
    const std::vector<double> pseudocount = reader.number_attribute("pseudocount");
    require(pseudocount.size() == 1 && all_finite(pseudocount, 0), "the pseudocount is missing");
    metric.pseudocount = pseudocount[0];
  }
  if (reader.has("projection")) {
    Projection projection{reader.read<double>("projection/basis"), reader.read<double>("projection/mean")};
    require(!projection.basis.empty() && projection.basis.size() == metric.alpha.size() * projection.components() &&
                all_finite(projection.basis, -INFINITY) && all_finite(projection.mean, -INFINITY),
            "the projection does not fit the bins");
    metric.projection = std::move(projection);
  }
  return metric;
}

std::string metric_fingerprint(const Metric& metric) {
  uint64_t hash = 0;
  const auto add = [&](std::span<const double> values) { hash = digest_bytes(std::as_bytes(values), hash).low; };
  add(metric.alpha);
  add(metric.lambda);
  add({&metric.pseudocount, 1});
  if (metric.projection) add(metric.projection->basis);
  return fmt::format("{} {:016x}", metric.name, hash);
}

}  // namespace aitch
