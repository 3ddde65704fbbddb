#include "contrast/share_tests.hpp"

#include "contrast/bin_model.hpp"
#include "contrast/distributions.hpp"
#include "kernels/elementwise.hpp"

namespace aitch {

ShareTests test_shares(const Design& whole, const GroupPools& pools, std::span<const int64_t> rows) {
  ShareTests found{{}, Rows<double>::zeros(pools.names.size(), whole.size())};
  std::vector<double> totals(whole.size());
  for (size_t pool = 0; pool < rows.size(); ++pool) {
    if (pools.groups[pool] < 0) continue;
    totals[pools.observations[pool]] += found.shares.values_of(pools.groups[pool])[pools.observations[pool]] =
        static_cast<double>(rows[pool]);
  }
  for (size_t cell = 0; cell < found.shares.values.size(); ++cell)
    found.shares.values[cell] /= totals[cell % totals.size()];
  std::vector<uint32_t> kept = numbers_in({0, std::ssize(totals)});
  std::erase_if(kept, [&](uint32_t i) { return totals[i] == 0; });
  const Design design = whole.only(kept);
  if (!BinModel::is_testable(design)) return found;

  const LinearModel model(design);
  const auto count = static_cast<double>(kept.size()), df = static_cast<double>(model.tested_df());
  const double half_a_row = 0.5 * count / kernels::sum(totals);
  double counting_noise = 0;
  for (const uint32_t i : kept) counting_noise += 0.25 / totals[i] / count;
  std::vector<int64_t> sizes = design.level_sizes();
  if (sizes.empty()) sizes = {std::ssize(kept)};
  std::vector<double> squares, variances, values(kept.size()), along(model.tested_df()), p;
  for (size_t group = 0; group < pools.names.size(); ++group) {
    const std::span<const double> shares = found.shares[group].values;
    ShareChange& test = found.tests.emplace_back(ShareChange{pools.names[group], std::vector<double>(sizes.size())});
    for (size_t i = 0; i < kept.size(); ++i) {
      const size_t level = design.has_levels() ? static_cast<size_t>(design.values[i]) : 0;
      test.shares[level] += shares[kept[i]] / static_cast<double>(sizes[level]);
      values[i] = std::log2(shares[kept[i]] + half_a_row);
    }
    model.fit(values, along);
    model.to_coefficients(along);
    test.log2_change = largest_change(along);
    std::ranges::transform(kept, values.begin(), [&](uint32_t i) { return std::asin(std::sqrt(shares[i])); });
    model.fit(values, along);
    squares.push_back(kernels::dot(along, along));
    variances.push_back(kernels::dot(values, values) / static_cast<double>(model.residual_df()));
  }
  const ModeratedVariances moderated = moderate(variances, static_cast<double>(model.residual_df()));
  for (size_t group = 0; group < squares.size(); ++group)
    p.push_back(f_tail(squares[group] / df / std::max(moderated.variances[group], counting_noise), df, moderated.df));
  for (size_t group = 0; const double q : q_values(p)) {
    found.tests[group].p = p[group];
    found.tests[group++].q = q;
  }
  return found;
}

}  // namespace aitch
