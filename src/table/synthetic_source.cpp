#include "table/synthetic_source.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "kernels/poisson.hpp"
#include "kernels/product.hpp"

namespace aitch {
namespace {

constexpr size_t dimensions = 10;
constexpr size_t rows_at_once = 8;  // which share one pass over the loadings
constexpr size_t pilot_rows = 256;
constexpr size_t pilot_values = size_t{1} << 22;

Points draw_normal(size_t rows, size_t columns, float deviation, uint64_t key) {
  Points points = Points::zeros(rows, columns);
  for (size_t row = 0; row < rows; ++row) RandomStream(key, row).fill_normal(points.values_of(row));
  for (float& value : points.values) value *= deviation;
  return points;
}

void append_sparse(std::span<const double> row, Counts& counts) {
  for (size_t bin = 0; bin < row.size(); ++bin) {
    if (row[bin] == 0) continue;
    counts.values.push_back(row[bin]);
    counts.indices.push_back(static_cast<int32_t>(bin));
  }
  counts.offsets.push_back(static_cast<int64_t>(counts.values.size()));
}

}  // namespace

SyntheticSource::SyntheticSource(const SynthSettings& settings, uint64_t seed)
    : settings_(settings),
      seed_(seed),
      centres_(draw_normal(settings.classes, dimensions, 1.5F, random_key(seed, "synth.centres"))),
      loadings_(draw_normal(dimensions + 1, settings.bins, 0.25F, random_key(seed, "synth.loadings"))) {
  for (int64_t bin = 0; bin < settings.bins; ++bin) {
    loadings_.values_of(dimensions)[bin] = static_cast<float>(-0.5 * std::log(bin + 1));
  }
  const Counts pilot = SyntheticSource::read(
      batch_at(0, divide_up(pilot_values, settings.bins), std::min<size_t>(pilot_rows, settings.rows)));
  row_entries_ = static_cast<int64_t>(divide_up(pilot.values.size(), pilot.size()));
  sparse_ = 2 * pilot.values.size() < pilot.size() * pilot.bins;
}

int32_t SyntheticSource::label(int64_t row) const {
  return static_cast<int32_t>(RandomStream(random_key(seed_, "synth.class"), row).below(settings_.classes));
}

Counts SyntheticSource::read(Range range) const {
  const size_t width = settings_.bins;
  const uint64_t place_key = random_key(seed_, "synth.place");
  const uint64_t count_key = random_key(seed_, "synth.counts");
  Counts counts(width, sparse_);
  counts.values.resize(sparse_ ? 0 : range.size() * width);
  Points places = Points::zeros(rows_at_once, dimensions + 1);
  Buffer<float> weights(rows_at_once * width);
  const Buffer<float> ones(width, 1);
  Buffer<double> dense_row(width);
  for (int64_t first = range.first; first < range.end; first += rows_at_once) {
    const size_t count = batch_at(first, rows_at_once, range.end).size();
    for (size_t i = 0; i < count; ++i) {
      const std::span<float> place = places.values_of(i);
      RandomStream(place_key, first + i).fill_normal(place);
      kernels::add_scaled(place.first(dimensions), 1, centres_[label(first + i)].values);
      place[dimensions] = 1;
    }
    kernels::multiply(places, batch_at(0, count, count), loadings_, {weights.data(), count * width});
    for (size_t i = 0; i < count; ++i) {
      const std::span<float> means(&weights[i * width], width);
      kernels::exp_in_place(means);
      const auto scale = static_cast<float>(settings_.depth / kernels::dot(means, ones));
      for (float& mean : means) mean *= scale;
      RandomStream random(count_key, first + i);
      kernels::draw_poisson(random, means, sparse_ ? dense_row : counts.values_of(first + i - range.first));
      if (sparse_) append_sparse(dense_row, counts);
    }
  }
  return counts;
}

}  // namespace aitch
