#include "contrast/distributions.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include "core/rows.hpp"

namespace aitch {
namespace {

using Quick = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// What the logarithm of a variance with so many degrees of freedom lacks on average.
double log_bias(double df) { return std::log(df / 2) - boost::math::digamma(df / 2, Quick()); }

/// The degrees of freedom at which that logarithm has this variance, up to `most`.
double df_with_log_variance(double variance, double most) {
  double low = 1e-3, high = most;
  for (int step = 0; step < 60; ++step) {
    const double middle = std::sqrt(low * high);
    (boost::math::trigamma(middle / 2, Quick()) > variance ? low : high) = middle;
  }
  return high;
}

/// Means of the values in stretches of rising abundance, joined by straight lines. Returns how many there are.
size_t fit_trend(std::span<const double> values, std::span<const double> abundances, std::span<double> trend) {
  constexpr size_t least_stretch = 25, most_stretches = 20;
  const size_t count = abundances.empty() ? 1 : std::clamp<size_t>(values.size() / least_stretch, 1, most_stretches);
  std::vector<uint32_t> order = numbers_in({0, std::ssize(values)});
  if (count > 1) std::ranges::stable_sort(order, {}, [&](uint32_t i) { return abundances[i]; });
  std::vector<double> x(count), y(count), sizes(count);
  for (size_t place = 0; place < order.size(); ++place) {
    const size_t stretch = place * count / order.size();
    ++sizes[stretch];
    y[stretch] += (values[order[place]] - y[stretch]) / sizes[stretch];
    if (count > 1) x[stretch] += (abundances[order[place]] - x[stretch]) / sizes[stretch];
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t above = count > 1 ? std::ranges::upper_bound(x, abundances[i]) - x.begin() : 0;
    trend[i] = above == 0 ? y[0]
               : above == count
                   ? y.back()
                   : std::lerp(y[above - 1], y[above], (abundances[i] - x[above - 1]) / (x[above] - x[above - 1]));
  }
  return count;
}

}  // namespace

double f_tail(double f, double df, double residual_df) {
  if (!(f > 0)) return 1;
  return boost::math::ibeta(residual_df / 2, df / 2, residual_df / (residual_df + df * f), Quick());
}

std::vector<double> q_values(std::span<const double> p) {
  std::vector<uint32_t> order = numbers_in({0, std::ssize(p)});
  std::ranges::sort(order, {}, [&](uint32_t i) { return p[i]; });
  std::vector<double> q(p.size());
  double least = 1;
  for (size_t rank = p.size(); rank > 0; --rank)
    q[order[rank - 1]] = least =
        std::min(least, p[order[rank - 1]] * static_cast<double>(p.size()) / static_cast<double>(rank));
  return q;
}

ModeratedVariances moderate(std::vector<double> variances, double df, std::span<const double> abundances) {
  constexpr double least_relative = 1e-5, least = 1e-12;
  const double floor = std::max(least_relative * median_of(variances), least);
  std::vector<double> logs, trend(variances.size());
  for (double& variance : variances) logs.push_back(std::log(variance = std::max(variance, floor)) + log_bias(df));
  const size_t free = logs.size() - fit_trend(logs, abundances, trend);
  if (free < 2) return {variances, df};
  double spread = 0;
  for (size_t i = 0; i < logs.size(); ++i) spread += std::pow(logs[i] - trend[i], 2) / static_cast<double>(free);
  const double prior_df =
      df_with_log_variance(spread - boost::math::trigamma(df / 2, Quick()), df * static_cast<double>(free));
  for (size_t i = 0; i < logs.size(); ++i)
    variances[i] = (prior_df * std::exp(trend[i] - log_bias(prior_df)) + df * variances[i]) / (prior_df + df);
  return {variances, df + prior_df};
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace aitch
