#include "table/formats/logarithms.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace aitch {
namespace {

constexpr double largest_logarithm = 30;
constexpr double telling_multiple = 20;  // past it, the digits that a text file keeps may not show a whole number

/// The distinct positive values, ascending.
std::vector<double> levels_of(std::span<const double> values) {
  std::vector<double> levels;
  std::ranges::copy_if(values, std::back_inserter(levels), [](double value) { return value > 0; });
  std::ranges::sort(levels);
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  return levels;
}

/// How many of the lower levels are whole multiples of `unit`; 0 if one is not.
size_t whole_multiples(std::span<const double> levels, double unit) {
  size_t count = 0;
  for (const double level : levels) {
    const double multiple = level / unit;
    if (multiple > telling_multiple) break;
    if (std::abs(multiple - std::round(multiple)) > 0.002 * multiple + 0.003) return 0;
    ++count;
  }
  return count;
}

bool are_whole(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::abs(value - std::round(value)) <= 2e-6 * value; });
}

/// What one count is worth in a row that was scaled, if that shows. Its least value is seldom more than a few counts.
std::optional<double> unit_of(std::span<const double> levels) {
  if (are_whole(levels) && levels[0] < telling_multiple) return 1;
  for (const double counts : {1, 2, 3}) {
    if (whole_multiples(levels, levels[0] / counts) >= counts + 1) return levels[0] / counts;
  }
  return are_whole(levels) ? std::optional(1.0) : std::nullopt;
}

bool are_alike(const std::vector<double>& totals, double tolerance) {
  return std::ranges::max(totals) < (1 + tolerance) * std::ranges::min(totals);
}

bool are_small_fractions(const Counts& rows) {
  const auto is_small = [](double value) { return value >= 0 && value < largest_logarithm; };
  return std::ranges::all_of(rows.values, is_small) && !are_counts(rows);
}

/// What is the same in any base.
struct Evidence {
  explicit Evidence(const Counts& rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      std::vector<double> levels = levels_of(rows[i].values);
      if (levels.empty()) continue;
      totals.push_back(std::accumulate(rows[i].values.begin(), rows[i].values.end(), 0.0));
      if (levels.size() < 2) continue;
      ++varied_rows;
      if (whole_multiples(levels, levels[0]) < 2) unscaled_rows.push_back(std::move(levels));
    }
  }

  bool are_shares() const { return totals.size() >= 3 && are_alike(totals, 0.01); }

  std::vector<double> totals;                      // of the rows that are not empty
  size_t varied_rows = 0;                          // which have two levels or more
  std::vector<std::vector<double>> unscaled_rows;  // the levels of those that are not plainly scaled counts
};

bool undoing_gives_one_total(const Counts& rows, double base) {
  std::vector<double> totals;
  for (size_t i = 0; i < rows.size(); ++i) {
    double total = 0;
    for (const double value : rows[i].values) total += std::expm1(value * std::log(base));
    if (total > 0) totals.push_back(total);
  }
  return totals.size() >= 3 && are_alike(totals, 0.001);
}

bool undoing_gives_counts(const Evidence& evidence, double base) {
  constexpr size_t beyond_chance = 4;
  size_t rows = 0, coincidences = 0;
  for (std::vector<double> levels : evidence.unscaled_rows) {
    for (double& level : levels) level = std::expm1(level * std::log(base));
    const size_t multiples = are_whole(levels) && levels[0] < 1e4 ? levels.size() : whole_multiples(levels, levels[0]);
    if (multiples < 2) continue;
    ++rows;
    coincidences += multiples - 1;
  }
  return 2 * rows > evidence.varied_rows && coincidences >= beyond_chance;
}

/// Of a bin's positive values.
struct Moments {
  double count = 0, sum = 0, squares = 0;

  double mean() const { return sum / count; }
  double variance() const { return (squares - sum * mean()) / (count - 1); }
};

}  // namespace

bool are_counts(const Counts& rows) {
  return std::ranges::all_of(rows.values, [](double value) { return value >= 0 && value == std::floor(value); });
}

std::optional<double> certain_base(const Counts& rows) {
  if (!are_small_fractions(rows)) return {};
  const Evidence evidence(rows);
  for (const double base : {std::numbers::e, 2.0, 10.0}) {
    if (undoing_gives_counts(evidence, base) || (!evidence.are_shares() && undoing_gives_one_total(rows, base)))
      return base;
  }
  return {};
}

bool resemble_logarithms(const Counts& rows, bool says_so) {
  constexpr size_t fewest_values = 6, fewest_bins = 24;
  // In tables of amounts, the highest quarter of the bins spread over 4 times as widely as the lowest; logarithms, 2.
  constexpr double least_logarithm = 3, widening = 2.5, real_differences = 3;
  if (!are_small_fractions(rows)) return false;
  const Evidence evidence(rows);
  if (evidence.are_shares() || 2 * evidence.unscaled_rows.size() <= evidence.varied_rows) return false;
  if (says_so) return true;
  if (std::ranges::max(rows.values) < least_logarithm) return false;

  std::map<size_t, Moments> by_bin;
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t entry = 0; entry < rows[i].size(); ++entry) {
      const double value = rows[i].values[entry];
      if (value == 0) continue;
      Moments& bin = by_bin[rows[i].bin(entry)];
      bin = {bin.count + 1, bin.sum + value, bin.squares + value * value};
    }
  }
  std::vector<Moments> bins;
  Moments all;
  for (const auto& [number, bin] : by_bin) {
    if (bin.count < fewest_values) continue;
    bins.push_back(bin);
    all = {all.count + bin.count, all.sum + bin.sum};
  }
  if (bins.size() < fewest_bins) return false;
  std::ranges::stable_sort(bins, {}, &Moments::mean);
  double between = 0, within = 0, low = 0, high = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    between += bins[i].count * std::pow(bins[i].mean() - all.mean(), 2);
    within += bins[i].variance();
    if (i < bins.size() / 4) low += bins[i].variance(), high += bins[bins.size() - 1 - i].variance();
  }
  return between > real_differences * within && high < widening * widening * low;
}

void undo_logarithms(std::span<double> values, double base) {
  const double scale = std::log(base);
  for (double& value : values) value = value == 0 ? 0 : std::expm1(value * scale);
  const std::vector<double> levels = levels_of(values);
  if (levels.empty()) return;
  if (const std::optional<double> unit = levels.size() == 1 ? levels[0] : unit_of(levels)) {
    for (double& value : values) value = value > 0 ? std::round(value / *unit) : value;
  }
}

}  // namespace aitch
