#include "aitch/model.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "api/model_state.hpp"
#include "io/bins.hpp"
#include "io/metric_file.hpp"

namespace aitch {

Model::Model(const std::string& path) {
  const ResultReader reader(path);
  Metric metric = read_metric(reader, path);
  const std::vector<double> stated = reader.number_attribute("bins");
  const bool is_stated = metric.alpha.empty() && !stated.empty() && stated[0] >= 2 && stated[0] <= max_bins;
  const size_t bins = is_stated ? static_cast<size_t>(stated[0]) : metric.alpha.size();
  if (bins == 0) throw std::runtime_error(fmt::format("{} does not say how many bins it has; give a model.h5", path));
  state_ = std::make_shared<const State>(std::move(metric), read_bins(reader, path, bins));
}

size_t Model::bins() const { return state_->bins.count; }

const std::vector<std::string>& Model::bin_names() const { return state_->bins.names; }

void Model::save(const std::string& path) const {
  Communicator alone = Communicator::self();
  ResultWriter writer(alone, path, {"model"});
  add_metric(writer, state_->metric);
  add_bins(writer, state_->bins);
  writer.attribute("bins", static_cast<double>(bins()));
  writer.commit();
}

std::vector<float> Model::map(std::span<const double> counts) const {
  if (counts.size() != bins()) {
    throw std::invalid_argument(fmt::format("the row has {} bins, and the model {}", counts.size(), bins()));
  }
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] >= 0 && std::isfinite(counts[bin])) continue;
    throw std::invalid_argument(fmt::format("bin {} holds {}; counts are finite and not negative", bin, counts[bin]));
  }
  if (is_empty_row({counts})) throw std::invalid_argument("the row is all zeros, so it is no histogram");
  Mapper mapper = state_->mapper;
  Points points = mapper.make_points(bins(), false);
  mapper.append({counts}, points);
  return {points.values.begin(), points.values.end()};
}

float Model::distance(std::span<const float> a, std::span<const float> b) const {
  const Metric& metric = state_->metric;
  const size_t length = metric.projection ? metric.projection->components() : bins();
  if (a.size() != length || b.size() != length) {
    throw std::invalid_argument(
        fmt::format("the points have {} and {} values, and this model's have {}", a.size(), b.size(), length));
  }
  return aitch::distance(metric.distance, {a}, {b}, length);
}

}  // namespace aitch
