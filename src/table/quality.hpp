#pragma once

#include "table/dataset.hpp"

namespace aitch {

/// Those with the names of mitochondrial genes, ascending.
std::vector<int32_t> mitochondrial_bins(const Bins& bins);

/// What each row's own counts say of its quality, as columns: `total`, `bins_in_use` and, if the names of the bins show
/// mitochondrial genes, `mito_percent`.
class RowQuality {
 public:
  explicit RowQuality(const Bins& bins);

  /// Returns the row's total.
  double add(RowView<double> row);

  std::vector<RowColumn> columns;

 private:
  std::vector<int32_t> mitochondrial_;
};

}  // namespace aitch
