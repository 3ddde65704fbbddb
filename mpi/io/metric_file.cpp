#include "io/metric_file.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"

namespace aitch {

void add_metric(ResultWriter& writer, const Metric& metric) {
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
