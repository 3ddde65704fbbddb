#include "similarity/grouping.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"

namespace aitch {

Grouping group_rows(const Points& rows, size_t count, uint64_t key) {
  constexpr int grouping_steps = 8;
  RandomStream random(key, 0);
  Points centres(rows.bins, false);
  std::vector<double> gaps(rows.size(), 2), ends(rows.size());
  while (centres.size() < count) {
    std::transform_inclusive_scan(gaps.begin(), gaps.end(), ends.begin(), std::plus(),
                                  [](double gap) { return std::pow(gap, 4); });
    centres.append(rows[std::ranges::lower_bound(ends, random.uniform() * ends.back()) - ends.begin()]);
    for (size_t row = 0; row < rows.size(); ++row)
      gaps[row] = std::min<double>(gaps[row], 1 - kernels::dot(rows[row].values, centres[centres.size() - 1].values));
  }
  std::vector<int32_t> groups(rows.size());
  for (int step = 0; step < grouping_steps; ++step) {
    const Points cosines = kernels::multiply(rows, centres.transposed());
    centres = Points::zeros(count, rows.bins);
    for (size_t row = 0; row < rows.size(); ++row) {
      groups[row] = static_cast<int32_t>(std::ranges::max_element(cosines[row].values) - cosines[row].values.begin());
      kernels::add_scaled(centres.values_of(groups[row]), 1, rows[row].values);
    }
    for (size_t group = 0; group < count; ++group) kernels::scale_to_length(centres.values_of(group));
  }
  return {std::move(centres), std::move(groups)};
}

}  // namespace aitch
