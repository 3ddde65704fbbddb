#include "contrast/linear_model.hpp"

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr double least_new_part = 1e-12;  // of a column's variance

void take_off(std::span<double> values, const Rows<double>& basis, size_t count) {
  for (size_t i = 0; i < count; ++i)
    kernels::add_scaled(values, -kernels::dot(basis[i].values, values), basis[i].values);
}

/// Whether it had more than `least_square`; if not, it is left as zeros.
bool normalize(std::span<double> values, double least_square) {
  const double square = kernels::dot(values, values);
  kernels::divide(values, square > least_square ? std::sqrt(square) : INFINITY, values);
  return square > least_square;
}

}  // namespace

LinearModel::LinearModel(const Design& design) : blocks_(design.blocks), basis_(design.size(), false) {
  block_sizes_.resize(std::ranges::max(blocks_) + 1);
  for (const int32_t block : blocks_) ++block_sizes_[block];
  const Rows<double> tested = design.tested();
  const auto note_confounder = [&](const std::string& name) {
    first_tested_ = basis_.size();
    if (extend(tested) < tested.size() && confounder_.empty()) confounder_ = name;
  };
  note_confounder(design.within.empty() ? design.by : design.within);
  for (const auto& [name, columns] : design.adjustments) {
    basis_.values.resize(first_tested_ * basis_.bins);
    adjustment_dfs_.push_back(extend(columns));
    note_confounder(name);
  }
  tested_on_basis_ = Rows<double>(tested.size(), false);
  for (size_t i = first_tested_; i < basis_.size(); ++i) {
    for (size_t column = 0; column < tested.size(); ++column)
      tested_on_basis_.values.push_back(kernels::dot(basis_[i].values, tested[column].values));
  }
}

void LinearModel::take_off_blocks(std::span<double> values) const {
  if (block_count() == 1) {
    const double mean = kernels::sum(values) / block_sizes_[0];
    for (double& value : values) value -= mean;
    return;
  }
  std::vector<double> sums(block_count());
  for (size_t i = 0; i < values.size(); ++i) sums[blocks_[i]] += values[i];
  for (size_t i = 0; i < values.size(); ++i) values[i] -= sums[blocks_[i]] / block_sizes_[blocks_[i]];
}

size_t LinearModel::extend(const Rows<double>& columns) {
  const size_t before = basis_.size();
  for (size_t column = 0; column < columns.size(); ++column) {
    std::vector<double> values(columns[column].values.begin(), columns[column].values.end());
    const double first = values[0];
    for (double& value : values) value -= first;
    const double square = kernels::dot(values, values);
    for (int pass = 0; pass < 2; ++pass) {  // the second mends the rounding of the first
      take_off_blocks(values);
      take_off(values, basis_, basis_.size());
    }
    if (normalize(values, least_new_part * square)) basis_.append({values});
  }
  return basis_.size() - before;
}

void LinearModel::fit(std::span<double> values, std::span<double> coordinates) const {
  take_off_blocks(values);
  for (size_t i = 0; i < tested_df(); ++i) coordinates[i] = kernels::dot(basis_[first_tested_ + i].values, values);
  take_off(values, basis_, basis_.size());
}

void LinearModel::to_coefficients(std::span<double> coordinates) const {
  for (size_t i = coordinates.size(); i-- > 0;) {
    const std::span<const double> line = tested_on_basis_[i].values;
    coordinates[i] = (coordinates[i] - kernels::dot(line.subspan(i + 1), coordinates.subspan(i + 1))) / line[i];
  }
}

void LinearModel::orthonormalize(Rows<double>& vectors) const {
  for (size_t i = 0; i < vectors.size(); ++i) {
    take_off_blocks(vectors.values_of(i));
    take_off(vectors.values_of(i), basis_, first_tested_);
    take_off(vectors.values_of(i), vectors, i);
    normalize(vectors.values_of(i), least_new_part);
  }
}

}  // namespace aitch
