#include "classify/distance_rows.hpp"

#include <cmath>

namespace aitch {
namespace {

double squared_length(PointView point) {
  double total = 0;
  for (const double value : point.values) total += value * value;
  return total;
}

}  // namespace

DistanceRows::DistanceRows(Distance kind, const Points& columns) : kind_(kind), columns_(columns) {
  if (!columns.sparse || !follows_chord(kind)) return;
  by_bin_ = columns.transposed();
  for (size_t column = 0; column < columns.size(); ++column) squares_.push_back(squared_length(columns[column]));
}

Points DistanceRows::of(const Points& rows) const {
  Points matrix = Points::zeros(rows.size(), columns_.size());
  if (!squares_.empty()) {
    for (size_t row = 0; row < rows.size(); ++row) by_shared_bins(rows[row], matrix.values_of(row));
    return matrix;
  }
  for (size_t column = 0; column < columns_.size(); ++column) {  // callers pass few enough rows to stay in cache
    for (size_t row = 0; row < rows.size(); ++row) {
      matrix.values_of(row)[column] = distance(kind_, rows[row], columns_[column], columns_.bins);
    }
  }
  return matrix;
}

// In doubles, the cancellation leaves a chord good to 1e-7 even near zero; equal points cancel exactly.
void DistanceRows::by_shared_bins(PointView row, std::span<float> out) const {
  std::vector<double> products(out.size());
  for (size_t entry = 0; entry < row.size(); ++entry) {
    const PointView users = by_bin_[row.indices[entry]];
    const double value = row.values[entry];
    for (size_t i = 0; i < users.size(); ++i) products[users.indices[i]] += value * users.values[i];
  }
  const double square = squared_length(row);
  for (size_t column = 0; column < out.size(); ++column) {
    const double squared_chord = std::max(square + squares_[column] - 2 * products[column], 0.0);
    const double chord = std::sqrt(squared_chord);
    out[column] = static_cast<float>(kind_ == Distance::angle       ? 2 * std::asin(std::min(chord / 2, 1.0))
                                     : kind_ == Distance::hellinger ? squared_chord
                                                                    : chord);
  }
}

}  // namespace aitch
