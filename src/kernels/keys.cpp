#include "kernels/keys.hpp"

#include <numbers>

#include "kernels/elementwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/keys.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

void centre_gaps(double level, std::span<const double> levels, int32_t* HWY_RESTRICT gaps) {
  for (size_t i = 0; i < levels.size(); ++i) {
    gaps[i] = std::max(0, gaps[i] - static_cast<int32_t>((level - levels[i]) * (level - levels[i])));
  }
}

int64_t sum_code(std::span<const int16_t> code) {
  int32_t sum = 0;  // at most the code's length times the root of the bins
  for (const int16_t value : code) sum += value;
  return sum;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(centre_gaps);
HWY_EXPORT(sum_code);

static void take_means_away(double level, std::span<const double> levels, int32_t* gaps) {
  HWY_DYNAMIC_DISPATCH(centre_gaps)(level, levels, gaps);
}

static int64_t sum_of(std::span<const int16_t> code) { return HWY_DYNAMIC_DISPATCH(sum_code)(code); }

}  // namespace kernels
namespace {

bool has_codes(Distance kind) { return follows_chord(kind) || kind == Distance::aitchison; }

}  // namespace

KeyScale KeyScale::widened(const Points& points, Range range) const {
  if (kind != Distance::aitchison) return *this;
  float squares = 0;
  for (int64_t row = range.first; row < range.end; ++row) {
    squares = std::max(squares, kernels::dot(points[row].values, points[row].values));
  }
  return {kind, std::max<double>(longest, std::sqrt(squares))};
}

int32_t KeyScale::reach(int32_t key, size_t first_entries, size_t second_entries) const {
  // The pair with `key` may truly be an error farther, and its rival an error nearer than its key says.
  if (!has_codes(kind)) return key + 2 * OverlapPanel::key_error(kind, first_entries + second_entries);
  // Centring never lengthens the error of a code, but it cuts the gap to a whole number once more.
  const double centring = kind == Distance::aitchison ? 2 : 0;
  const double error = rounding_error_of(first_entries) + rounding_error_of(second_entries) + centring;
  const double chord = std::sqrt(2.0 * key) * (1 + 2e-6) + 2 * error;
  return static_cast<int32_t>(std::min(chord * chord / 2 + 2, INT32_MAX - 1.0));
}

void KeyScale::distances(std::span<const int32_t> keys, std::span<float> out) const {
  if (follows_chord(kind)) return distances_from_gaps(kind, keys, out);
  if (kind == Distance::aitchison) {
    distances_from_gaps(Distance::euclidean, keys, out);
    return kernels::scale(out.first(keys.size()), static_cast<float>(longest));
  }
  for (size_t i = 0; i < keys.size(); ++i) out[i] = static_cast<float>(keys[i]) / OverlapPanel::disjoint_key;
  if (kind != Distance::jensen_shannon) return;
  for (size_t i = 0; i < keys.size(); ++i) out[i] = std::sqrt(out[i] * std::numbers::ln2_v<float>);
}

bool KeyScale::too_rough_for(double distance) const {
  constexpr double shortest_chord = 60 / code_scale, least_key = 1 << 14;  // over a hundred times the usual errors
  if (has_codes(kind)) return (kind == Distance::hellinger ? std::sqrt(distance) : distance / longest) < shortest_chord;
  return (kind == Distance::jensen_shannon ? distance * distance : distance) * OverlapPanel::disjoint_key < least_key;
}

KeyedRows::KeyedRows(KeyScale scale, const Points& points, std::vector<uint32_t> rows)
    : kind_(scale.kind), points_(points), rows_(std::move(rows)), codes_(points.bins, points.sparse) {
  if (follows_chord(kind_)) {
    codes_ = quantize(points, rows_);
  } else if (kind_ == Distance::aitchison) {
    if (!points.sparse) codes_.rows.reserve(rows_.size() * codes_.rows.bins);
    const double per_sum = 1 / std::sqrt(2.0 * static_cast<double>(points.bins));
    std::vector<float> shrunk;
    for (const uint32_t row : rows_) {
      shrunk.assign(points[row].values.begin(), points[row].values.end());
      kernels::scale(shrunk, static_cast<float>(1 / scale.longest));
      codes_.append({shrunk, points[row].indices, points.sparse});
      levels_.push_back(static_cast<double>(kernels::sum_of(codes_.rows[levels_.size()].values)) * per_sum);
    }
  } else {
    for (const uint32_t row : rows_) codes_.most_entries = std::max(codes_.most_entries, points[row].size());
  }
}

KeyPanel::KeyPanel(const KeyedRows& columns) : levels_(columns.levels_) {
  if (has_codes(columns.kind_)) {
    gaps_.emplace(columns.codes_, Range{0, std::ssize(columns.rows_)});
  } else {
    overlaps_.emplace(columns.kind_, columns.points_, columns.rows_);
  }
}

void KeyPanel::keys(const KeyedRows& queries, std::span<const uint32_t> which, Buffer<int32_t>& out) const {
  if (overlaps_) {
    std::vector<uint32_t> rows(which.size());
    for (size_t i = 0; i < which.size(); ++i) rows[i] = queries.rows_[which[i]];
    return overlaps_->keys(queries.points_, rows, out);
  }
  gaps_->gaps(queries.codes_, which, out);
  for (size_t i = 0; i < which.size() && !levels_.empty(); ++i) {
    kernels::take_means_away(queries.levels_[which[i]], levels_, &out[i * stride()]);
  }
}

}  // namespace aitch
#endif
