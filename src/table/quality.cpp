#include "table/quality.hpp"

#include <cmath>

#include <boost/algorithm/string/predicate.hpp>

#include "kernels/elementwise.hpp"

namespace aitch {

std::vector<int32_t> mitochondrial_bins(const Bins& bins) {
  const auto is_named_so = [](const std::vector<std::string>& names, size_t bin) {
    return bin < names.size() && (boost::istarts_with(names[bin], "mt-") || names[bin].starts_with("mt:"));
  };
  std::vector<int32_t> found;
  for (int32_t bin = 0; bin < bins.names.size(); ++bin) {
    if (is_named_so(bins.names, bin) || is_named_so(bins.descriptions, bin)) found.push_back(bin);
  }
  return found;
}

RowQuality::RowQuality(const Bins& bins) : mitochondrial_(mitochondrial_bins(bins)) {
  for (const char* name : {"total", "bins_in_use", "mito_percent"})
    columns.push_back({.name = name, .kind = RowColumn::Kind::numbers});
  if (mitochondrial_.empty()) columns.pop_back();
}

double RowQuality::add(RowView<double> row) {
  const double total = columns[0].numbers.emplace_back(kernels::sum(row.values));
  columns[1].numbers.push_back(
      static_cast<double>(row.size() - (row.sparse ? 0 : std::ranges::count(row.values, 0.0))));
  if (mitochondrial_.empty()) return total;
  double part = 0;
  for (const int32_t bin : mitochondrial_) {
    const size_t entry = row.sparse ? std::ranges::lower_bound(row.indices, bin) - row.indices.begin() : bin;
    if (entry < row.size() && row.bin(entry) == bin) part += row.values[entry];
  }
  columns[2].numbers.push_back(total > 0 ? 100 * part / total : NAN);
  return total;
}

}  // namespace aitch
