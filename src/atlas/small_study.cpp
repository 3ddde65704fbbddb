#include "atlas/small_study.hpp"

#include <nlohmann/json.hpp>

#include "atlas/map_sample.hpp"
#include "kernels/elementwise.hpp"
#include "metric/principal_axes.hpp"
#include "scores/cosines.hpp"
#include "simplex/mapper.hpp"

namespace aitch {

Json describe_small_study(const Context& context, Input& input, const Metric& metric, std::span<const int64_t> rows) {
  constexpr size_t most_stacked = 12;
  Counts counts = input.corpus().replicate(rows).with_layout(true);
  const PrincipalCoordinates coordinates = principal_coordinates(Mapper(metric).map(counts), context.seed);
  std::vector<float> sums(counts.bins);
  for (size_t row = 0; row < counts.size(); ++row)
    kernels::divide(counts[row].values, kernels::sum(counts[row].values), counts.values_of(row));
  for (size_t entry = 0; entry < counts.values.size(); ++entry)
    sums[counts.indices[entry]] += static_cast<float>(counts.values[entry]);
  Json stacked = Json::array();
  for (const uint32_t bin : places_of_largest(sums, std::min(most_stacked, sums.size()))) {
    std::vector<double> shares(counts.size());
    for (size_t row = 0; row < counts.size(); ++row) {
      const auto entry = std::ranges::lower_bound(counts[row].indices, bin) - counts[row].indices.begin();
      if (entry < counts[row].size() && counts[row].indices[entry] == bin)
        shares[row] = std::round(1e4 * counts[row].values[entry]) / 1e4;
    }
    stacked.push_back({{"name", cut_to(input.bin_name(bin))}, {"shares", shares}});
  }
  return {{"x", coordinates.x}, {"y", coordinates.y}, {"variance_shares", coordinates.shares}, {"stacked", stacked}};
}

}  // namespace aitch
