#include "contrast/bin_model.hpp"

#include <numbers>

#include "contrast/distributions.hpp"
#include "contrast/pooling.hpp"
#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr double prior_count = 0.5;
enum Place { of_bin, of_abundance, of_variance, of_coordinates };  // in a fit

/// How large each observation is, by its typical bin. A total would follow a bin that takes over. So each well-counted
/// bin has an equal say, and its count is cut off at a few times what the size would give.
std::vector<double> sizes_of(std::span<const double> totals, const Rows<double>& common) {
  constexpr double full_say_from = 10, most_ratio = 4, spare_counts = 3;
  constexpr int rounds = 6;
  std::vector<double> sizes(totals.begin(), totals.end());
  for (int round = 0; round < rounds; ++round) {
    const double usual = median_of(sizes);
    std::vector<double> sums(sizes.size());
    double says = 0;
    for (size_t bin = 0; bin < common.size(); ++bin) {
      const std::span<const double> counts = common[bin].values;
      double share = 0;
      for (size_t i = 0; i < counts.size(); ++i) share += counts[i] / sizes[i] / static_cast<double>(counts.size());
      if (share == 0) continue;
      const double say = std::min(share * usual, full_say_from);
      says += say;
      for (size_t i = 0; i < counts.size(); ++i)
        sums[i] += say / share * std::min(counts[i], most_ratio * share * sizes[i] + spare_counts);
    }
    constexpr double least_part = 1e-3;  // for an observation that has hardly any of the common bins
    for (size_t i = 0; i < sizes.size() && says > 0; ++i) sizes[i] = std::max(sums[i] / says, least_part * totals[i]);
  }
  return sizes;
}

/// The logarithm of a small count is biased, so levels must not differ in depth. This gives each observation the chance
/// of keeping a count that makes their sizes spread alike, and loses no more than that takes. A number's levels are its
/// thirds.
std::vector<double> chances_to_match(const Design& design, std::span<const double> sizes) {
  std::vector<uint32_t> order = numbers_in({0, std::ssize(sizes)});
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return design.values[i]; });
  const size_t parts = design.has_levels() ? design.level_names.size() : std::min<size_t>(3, sizes.size() / 2);
  std::vector<std::vector<uint32_t>> levels(parts);
  for (size_t place = 0; place < order.size(); ++place)
    levels[design.has_levels() ? static_cast<size_t>(design.values[order[place]]) : place * parts / order.size()]
        .push_back(order[place]);
  for (std::vector<uint32_t>& level : levels) std::ranges::stable_sort(level, {}, [&](uint32_t i) { return sizes[i]; });
  std::vector<double> chances(sizes.size(), 1);
  for (const std::vector<uint32_t>& level : levels) {
    for (size_t rank = 0; rank < level.size(); ++rank) {
      for (const std::vector<uint32_t>& other : levels) {
        const double theirs = sizes[other[(2 * rank + 1) * other.size() / (2 * level.size())]];
        chances[level[rank]] = std::min(chances[level[rank]], theirs / sizes[level[rank]]);
      }
    }
  }
  return chances;
}

/// The change that unchanged bins share, with its squared error: the median, and then that of the bins near it.
std::pair<double, double> common_change(const std::vector<double>& changes, std::span<const double> variances) {
  constexpr double near = 2;
  double centre = median_of(changes);
  std::vector<double> kept = changes;
  for (int round = 0; round < 5; ++round) {
    std::vector<double> close;
    for (size_t i = 0; i < changes.size(); ++i) {
      if (std::pow(changes[i] - centre, 2) < near * near * variances[i]) close.push_back(changes[i]);
    }
    if (4 * close.size() < changes.size() || close.empty()) break;
    centre = median_of(kept = close);
  }
  return {centre,
          std::numbers::pi / 2 * median_of({variances.begin(), variances.end()}) / static_cast<double>(kept.size())};
}

}  // namespace

BinModel::BinModel(Design design, std::span<const double> totals, const Rows<double>& common, bool are_counts,
                   uint64_t key)
    : design_(std::move(design)), model_(design_), key_(key), sizes_(sizes_of(totals, common)) {
  chances_ = are_counts ? chances_to_match(design_, sizes_) : std::vector<double>(sizes_.size(), 1);
  std::ranges::transform(sizes_, chances_, sizes_.begin(), std::multiplies());
  kernels::divide(sizes_, kernels::sum(sizes_) / static_cast<double>(sizes_.size()), sizes_);
  // A bin that only the smallest level has must pass, and the filter must not ask which observations those are.
  const auto count = static_cast<double>(design_.size());
  const double smallest =
      design_.has_levels() ? static_cast<double>(std::ranges::min(design_.level_sizes())) : count / 2;
  least_holders_ = std::max(2.0, std::min(smallest, std::max(4.0, count / 10)));
  least_count_ = std::min(10 * smallest, std::max(30.0, count));
}

bool BinModel::is_testable(const Design& design) {
  if (design.size() < 3 || (design.has_levels() && std::ranges::min(design.level_sizes()) < 2)) return false;
  const LinearModel model(design);
  return model.confounder().empty() && model.residual_df() > 0;
}

void BinModel::fit(int32_t bin, std::span<double> counts, std::vector<double>& fits) const {
  const auto is_rare = [&] {
    return kernels::sum(counts) < least_count_ ||
           static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0.0)) < least_holders_;
  };
  if (is_rare()) return;
  RandomStream random(key_, bin);
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = thinned(counts[i], chances_[i], random);
  if (is_rare()) return;
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = counts[i] / sizes_[i] + prior_count;
  kernels::log_in_place(counts);
  fits.resize(fits.size() + of_coordinates + model_.tested_df());
  const std::span<double> own = std::span(fits).last(of_coordinates + model_.tested_df());
  own[of_bin] = bin;
  own[of_abundance] = kernels::sum(counts) / static_cast<double>(counts.size());
  model_.fit(counts, own.subspan(of_coordinates));
  own[of_variance] = kernels::dot(counts, counts) / static_cast<double>(model_.residual_df());
}

std::vector<BinModel::Outcome> BinModel::test(std::span<const double> fits) const {
  if (fits.empty()) return {};
  const size_t df = model_.tested_df(), width = of_coordinates + df, count = fits.size() / width;
  const auto column = [&](size_t place) {
    std::vector<double> values;
    for (size_t at = place; at < fits.size(); at += width) values.push_back(fits[at]);
    return values;
  };
  const ModeratedVariances moderated =
      moderate(column(of_variance), static_cast<double>(model_.residual_df()), column(of_abundance));
  // Counts tell only how bins change beside each other. Two bins cannot say which of them did.
  std::vector<std::pair<double, double>> common(df);
  for (size_t i = 0; i < df && count > 2; ++i)
    common[i] = common_change(column(of_coordinates + i), moderated.variances);

  std::vector<Outcome> outcomes;
  std::vector<double> changes(df);
  for (size_t bin = 0; bin < count; ++bin) {
    double f = 0;
    for (size_t i = 0; i < df; ++i) {
      changes[i] = fits[bin * width + of_coordinates + i] - common[i].first;
      f += changes[i] * changes[i] / (moderated.variances[bin] + common[i].second) / static_cast<double>(df);
    }
    model_.to_coefficients(changes);
    outcomes.push_back({static_cast<int32_t>(fits[bin * width + of_bin]), largest_change(changes) / std::numbers::ln2,
                        f_tail(f, static_cast<double>(df), moderated.df)});
  }
  return outcomes;
}

}  // namespace aitch
