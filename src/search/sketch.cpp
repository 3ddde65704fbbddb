#include "search/sketch.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"

namespace aitch {

Sketcher::Sketcher(Points basis, std::vector<float> centre) : basis_(std::move(basis)), centre_(std::move(centre)) {
  Points centre_row(centre_.size(), false);
  centre_row.append({centre_});
  const Points along = kernels::multiply(centre_row, basis_);
  centre_coordinates_.assign(along.values.begin(), along.values.end());
}

Points Sketcher::coordinates(const Points& points, Range range) const {
  Points along = kernels::multiply(points, range, basis_);
  Points result(axes() + 1, false);
  result.reserve(range.size() * result.bins);
  for (size_t row = 0; row < range.size(); ++row) {
    const std::span<float> values = along.values_of(row);
    kernels::add_scaled(values, -1, centre_coordinates_);
    const float radius =
        points.sparse ? 0 : distance(Distance::euclidean, points[range.first + row], {centre_}, points.bins);
    result.append({values});
    result.values.push_back(std::max(0.0F, radius * radius - kernels::dot(values, values)));
  }
  return result;
}

Codes Sketcher::shadows(const Points& points) const {
  constexpr size_t block_rows = 192;
  Codes codes(axes() + 1, false);
  codes.rows.reserve(points.size() * codes.rows.bins);
  for (size_t first = 0; first < points.size(); first += block_rows) {
    Points block = coordinates(points, batch_at(first, block_rows, points.size()));
    for (size_t row = 0; row < block.size(); ++row) {
      const std::span<float> values = block.values_of(row);
      values.back() = std::sqrt(values.back());
      for (float& value : values) value *= shrink;
      codes.append(block[row]);
    }
  }
  return codes;
}

int32_t Sketcher::largest_gap(double chord) {
  // Covers rounding to codes, and the root of a float's error in a squared length that is near zero.
  constexpr double slack = 0.004;
  const double reach = (chord + slack) * code_scale * shrink;
  return static_cast<int32_t>(reach * reach / 2);
}

Codes Sketcher::sketches(const Codes& shadows, size_t axes, float residual_weight) {
  Codes codes(axes, false);
  codes.rows.values.assign(shadows.size() * codes.rows.bins, 0);
  for (size_t row = 0; row < shadows.size(); ++row) {
    const std::span<const int16_t> kept = shadows.rows[row].values.first(axes);
    std::ranges::copy(kept, codes.rows.values_of(row).begin());
    int32_t squares = 0;
    for (const int16_t value : kept) squares += value * value;
    const int32_t own = (squares + 1) / 2;
    codes.offsets.push_back(own +
                            static_cast<int32_t>(residual_weight * static_cast<float>(shadows.offsets[row] - own)));
  }
  return codes;
}

std::vector<SketchTrial> sketch_trials(size_t axes, size_t candidates) {
  std::vector<SketchTrial> trials;
  for (size_t width = 16; width < axes + 16; width += 16) {
    for (const float weight : {0.2F, 0.4F, 0.6F, 0.8F, 1.0F}) {
      trials.push_back({std::min(width, axes), weight, std::vector<int64_t>(candidates)});
    }
  }
  return trials;
}

void add_to_trials(std::vector<SketchTrial>& trials, PointView query, const Points& rivals, size_t k) {
  const size_t candidates = rivals.size(), all_axes = rivals.bins - 1;
  std::vector<float> along(candidates), left_out(candidates), estimates(candidates);
  size_t done = 0;
  for (size_t i = 0; i < candidates; ++i) {
    const std::span<const float> row = rivals[i].values;
    left_out[i] = row[all_axes] + kernels::dot(row.first(all_axes), row.first(all_axes));
  }
  for (SketchTrial& trial : trials) {
    for (size_t i = 0; i < candidates; ++i) {
      const std::span<const float> row = rivals[i].values;
      for (size_t axis = done; axis < trial.axes; ++axis) {
        along[i] += (row[axis] - query.values[axis]) * (row[axis] - query.values[axis]);
        left_out[i] -= row[axis] * row[axis];
      }
      estimates[i] = along[i] + trial.residual_weight * left_out[i];
    }
    done = trial.axes;
    for (size_t i = 0; i < k; ++i) {
      ++trial.rank_counts[std::ranges::count_if(estimates, [&](float other) { return other < estimates[i]; })];
    }
  }
}

}  // namespace aitch
