#include "aitch/model.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "metric/metric_choice.hpp"
#include "simplex/mapper.hpp"
#include "store/metric_file.hpp"
#include "table/bins.hpp"

namespace aitch {

namespace {

/// A model in memory: the result itself if it is one, and else just its metric.
Result as_model(const Result& result) {
  const Bundle& bundle = result.state().bundle();
  const Metric metric = read_metric(bundle);
  const Bins bins = bins_of_model(bundle, metric);
  if (bins.count == 0) throw InputError(bundle.name() + " does not say how many bins it has; give a model.h5");
  if (bundle.kind() == "model") return Result::State{bundle.in_memory()}.result();
  Communicator alone = Communicator::self();
  BundleWriter writer(alone, {}, {"model"});
  add_metric(writer, metric);
  add_bins(writer, bins);
  writer.attribute("bins", static_cast<double>(bins.count));
  writer.commit();
  return Result::State{writer.result()}.result();
}

}  // namespace

struct Model::Mapping {
  explicit Mapping(const Bundle& model)
      : metric(read_metric(model)), bins(bins_of_model(model, metric)), mapper(metric) {}

  Metric metric;
  Bins bins;
  Mapper mapper;  // has scratch space, so each call works on a copy
};

Model::Model(const std::string& path) : Model(State{Bundle(path)}.result()) {}

Model::Model(const Result& result) : Result(as_model(result)), mapping_(std::make_shared<Mapping>(state().bundle())) {}

size_t Model::bins() const { return mapping_->bins.count; }

const std::vector<std::string>& Model::bin_names() const { return mapping_->bins.names; }

void Model::save(const std::string& path) const {
  if (path.empty()) throw InputError("the name of the file is empty");
  Communicator alone = Communicator::self();
  write_copy(alone, state().bundle(), path);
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
  Mapper mapper = mapping_->mapper;
  Points points = mapper.make_points(bins(), false);
  mapper.append({counts}, points);
  return {points.values.begin(), points.values.end()};
}

float Model::distance(std::span<const float> a, std::span<const float> b) const {
  const Metric& metric = mapping_->metric;
  const size_t length = metric.projection ? metric.projection->components() : bins();
  if (a.size() != length || b.size() != length) {
    throw std::invalid_argument(
        fmt::format("the points have {} and {} values, and this model's have {}", a.size(), b.size(), length));
  }
  return aitch::distance(metric.distance, {a}, {b}, length);
}

}  // namespace aitch
