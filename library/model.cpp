#include "aitch/model.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "io/hdf5.hpp"
#include "io/metric_file.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

/// Keeps HDF5 from printing errors, and then gives the caller's program its own setting back.
class QuietHdf5 {
 public:
  QuietHdf5() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, printer_, argument_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace

struct Model::State {
  explicit State(const ResultReader& reader, const std::string& path)
      : metric(read_metric(reader, path)), mapper(metric), bin_names(reader.read_names("feature_names")) {
    const std::vector<double> stated = reader.number_attribute("bins");
    const bool is_stated = metric.alpha.empty() && !stated.empty() && stated[0] >= 2 && stated[0] <= max_bins;
    bins = is_stated ? static_cast<size_t>(stated[0]) : metric.alpha.size();
    if (bins == 0) throw std::runtime_error(fmt::format("{} does not say how many bins it has; give a model.h5", path));
  }

  Metric metric;
  Mapper mapper;  // has scratch space, so each call works on a copy
  std::vector<std::string> bin_names;
  size_t bins = 0;
};

Model::Model(const std::string& path) {
  const QuietHdf5 quiet;
  state_ = std::make_shared<const State>(ResultReader(path), path);
}

size_t Model::bins() const { return state_->bins; }

const std::vector<std::string>& Model::bin_names() const { return state_->bin_names; }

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
