#include "kernels/overlap_panel.hpp"

#include <bit>
#include <numbers>

#include "kernels/elementwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/overlap_panel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using OverlapTag = hn::CappedTag<float, 16>;
using Visit = OverlapPanel::Visit;
using Entries = OverlapPanel::Entries;

/// The overlaps of one entry with the `left` entries from `place` on, or with a vector of them.
template <Distance kind>
HWY_INLINE hn::Vec<OverlapTag> overlaps_of(OverlapPanel::Entry entry, const Entries& columns, size_t place,
                                           size_t left = SIZE_MAX) {
  const OverlapTag d;
  const auto x = Set(d, entry.share), z = load_padded(d, columns.shares.data() + place, left, 0.0F);
  if constexpr (kind == Distance::total_variation) {
    return Min(x, z);  // both are whole already
  } else if constexpr (kind == Distance::chi2) {
    return Round(Div(Mul(Add(x, x), z), Add(x, z)));
  } else {
    const auto both = Add(x, z), logarithm = hn::Log(d, Mul(both, Set(d, 2.0F / OverlapPanel::disjoint_key)));
    const auto apart = Add(Set(d, entry.entropy), load_padded(d, columns.entropies.data() + place, left, 0.0F));
    const auto bits = Mul(MulSub(both, logarithm, apart), Set(d, std::numbers::log2e_v<float> / 2));
    return IfThenZeroElse(Eq(z, Zero(d)), Round(bits));
  }
}

template <Distance kind>
void sum_strip(std::span<const Visit> visits, const Entries& strips, size_t start, size_t columns, float* totals) {
  const OverlapTag d;
  const size_t n = Lanes(d);
  size_t column = 0;
  for (; column + 2 * n < columns; column += 4 * n) {
    auto total0 = Zero(d), total1 = Zero(d), total2 = Zero(d), total3 = Zero(d);
    for (const Visit& visit : visits) {
      const size_t place = start + visit.first * OverlapPanel::strip_columns + column;
      total0 = Add(total0, overlaps_of<kind>(visit.entry, strips, place));
      total1 = Add(total1, overlaps_of<kind>(visit.entry, strips, place + n));
      total2 = Add(total2, overlaps_of<kind>(visit.entry, strips, place + 2 * n));
      total3 = Add(total3, overlaps_of<kind>(visit.entry, strips, place + 3 * n));
    }
    StoreU(total0, d, totals + column);
    StoreU(total1, d, totals + column + n);
    StoreU(total2, d, totals + column + 2 * n);
    StoreU(total3, d, totals + column + 3 * n);
  }
  for (; column < columns; column += n) {
    auto total = Zero(d);
    for (const Visit& visit : visits) {
      const size_t place = start + visit.first * OverlapPanel::strip_columns + column;
      total = Add(total, overlaps_of<kind>(visit.entry, strips, place));
    }
    StoreU(total, d, totals + column);
  }
}

template <Distance kind>
void sum_postings(std::span<const Visit> visits, const Entries& postings, const uint32_t* columns, float* totals) {
  const OverlapTag d;
  HWY_ALIGN float terms[hn::MaxLanes(d)];
  for (const Visit& visit : visits) {
    for (size_t place = visit.first; place < visit.end; place += Lanes(d)) {
      Store(overlaps_of<kind>(visit.entry, postings, place, postings.shares.size() - place), d, terms);
      const size_t count = std::min<size_t>(Lanes(d), visit.end - place);
#pragma GCC unroll 1
      for (size_t i = 0; i < count; ++i) totals[columns[place + i]] += terms[i];
    }
  }
}

/// Sets the totals of the strip that begins at `start`, and may write to its padding too.
void strip_overlaps(Distance kind, std::span<const Visit> visits, const Entries& strips, size_t start, size_t columns,
                    float* totals) {
  (kind == Distance::total_variation ? sum_strip<Distance::total_variation>
   : kind == Distance::chi2          ? sum_strip<Distance::chi2>
                                     : sum_strip<Distance::jensen_shannon>)(visits, strips, start, columns, totals);
}

/// Adds the postings' overlaps to one query's totals, and turns those into keys.
void finish_keys(Distance kind, std::span<const Visit> visits, const Entries& postings, const uint32_t* columns,
                 float* totals, int32_t mass, std::span<const int32_t> masses, int32_t* HWY_RESTRICT keys) {
  (kind == Distance::total_variation ? sum_postings<Distance::total_variation>
   : kind == Distance::chi2          ? sum_postings<Distance::chi2>
                                     : sum_postings<Distance::jensen_shannon>)(visits, postings, columns, totals);
  for (size_t i = 0; i < masses.size(); ++i) {
    keys[i] = std::max(0, mass + masses[i] - 2 * static_cast<int32_t>(totals[i]));
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(strip_overlaps);
HWY_EXPORT(finish_keys);

template <class... Arguments>
static void run_strip(const Arguments&... arguments) {
  HWY_DYNAMIC_DISPATCH(strip_overlaps)(arguments...);
}

template <class... Arguments>
static void run_finish(const Arguments&... arguments) {
  HWY_DYNAMIC_DISPATCH(finish_keys)(arguments...);
}

}  // namespace kernels
namespace {

/// Floats hold every whole number up to twice this.
constexpr float whole_share = OverlapPanel::disjoint_key / 2.0F;
/// Above this share of the columns, a bin's postings cost more than a dense line.
constexpr double line_share = 0.08;

/// The entries of one row that are large enough to count.
class ScaledRow {
 public:
  void read(Distance kind, PointView point) {
    constexpr float negligible = 1e-3F;  // of a key's unit; it keeps denormal numbers out of the kernels
    bins.resize(point.size());
    shares_.resize(point.size());
    int32_t total = 0;
    for (size_t i = 0; i < point.size(); ++i) {  // apart from the next loop, so that it is vectorised
      const float share = point.values[i] * whole_share, rounded = (share + whole_share) - whole_share;
      total += static_cast<int32_t>(rounded);
      shares_[i] = kind == Distance::total_variation ? rounded : share;
    }
    mass = total;
    size_t count = 0;
    for (size_t i = 0; i < point.size(); ++i) {
      const float share = shares_[i];
      bins[count] = static_cast<int32_t>(point.bin(i));
      shares_[count] = share;
      count += share > negligible ? 1 : 0;
    }
    bins.resize(count);
    logarithms_.assign(count, 0);
    if (kind != Distance::jensen_shannon) return;
    for (size_t i = 0; i < count; ++i) logarithms_[i] = shares_[i] / whole_share;
    kernels::log_in_place(logarithms_);
  }

  OverlapPanel::Entry operator[](size_t i) const { return {shares_[i], shares_[i] * logarithms_[i]}; }

  Buffer<int32_t> bins;
  int32_t mass = 0;

 private:
  Buffer<float> shares_, logarithms_;
};

}  // namespace

int32_t OverlapPanel::key_error(Distance kind, size_t entries) {
  // Floating point adds a little to the rounding of the terms, most where entropies of up to 17 cancel.
  return static_cast<int32_t>(entries + entries / 16) + (kind == Distance::jensen_shannon ? 1024 : 64);
}

size_t OverlapPanel::slot_of(int32_t bin) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = static_cast<uint32_t>(bin) * size_t{0x9e3779b1} & mask;
  while (slots_[slot].bin != bin && slots_[slot].bin >= 0) slot = (slot + 1) & mask;
  return slot;
}

OverlapPanel::OverlapPanel(Distance kind, const Points& points, std::span<const uint32_t> members) : kind_(kind) {
  size_t entries = 0;
  for (const uint32_t member : members) entries += points[member].size();
  slots_.resize(std::bit_ceil(std::min(points.bins, 2 * entries) + 1));
  ScaledRow row;
  for (const uint32_t member : members) {
    row.read(kind == Distance::jensen_shannon ? Distance::chi2 : kind, points[member]);  // the same bins, no logarithms
    masses_.push_back(row.mass);
    for (const int32_t bin : row.bins) {
      Slot& slot = slots_[slot_of(bin)];
      slot.bin = bin;
      ++slot.end;
    }
  }

  uint32_t posting_count = 1;  // so that no list ends at 0
  for (Slot& slot : slots_) {
    if (slot.bin < 0) continue;
    const uint32_t uses = slot.end;
    const bool is_line = uses > line_share * static_cast<double>(size());
    slot.first = is_line ? static_cast<uint32_t>(lines_++) : posting_count;
    slot.end = is_line ? 0 : std::exchange(posting_count, posting_count + uses);
  }
  const bool with_entropies = kind == Distance::jensen_shannon;
  strips_.shares.assign(round_up(size(), strip_columns) * lines_, 0);
  postings_.shares.assign(posting_count, 0);
  posted_columns_.resize(posting_count);
  if (with_entropies) strips_.entropies = strips_.shares, postings_.entropies = postings_.shares;

  for (uint32_t column = 0; column < size(); ++column) {
    row.read(kind, points[members[column]]);
    const size_t start = column / strip_columns * strip_columns * lines_ + column % strip_columns;
    for (size_t i = 0; i < row.bins.size(); ++i) {
      Slot& slot = slots_[slot_of(row.bins[i])];
      const bool is_line = slot.end == 0;
      const size_t place = is_line ? start + slot.first * strip_columns : slot.end++;
      Entries& home = is_line ? strips_ : postings_;
      home.shares[place] = row[i].share;
      if (with_entropies) home.entropies[place] = row[i].entropy;
      if (!is_line) posted_columns_[place] = column;
    }
  }
}

void OverlapPanel::keys(const Points& queries, std::span<const uint32_t> which, Buffer<int32_t>& out) const {
  size_t entries = 1;
  for (const uint32_t query : which) entries += queries[query].size();
  const bool has_postings = posted_columns_.size() > 1;
  Buffer<Visit> to_lines(entries), to_postings(has_postings ? entries : 1);
  std::vector<size_t> line_cuts{0}, posting_cuts{0};
  std::vector<int32_t> masses;
  ScaledRow row;
  for (const uint32_t query : which) {
    row.read(kind_, queries[query]);
    size_t lines = line_cuts.back(), postings = posting_cuts.back();
    for (size_t i = 0; i < row.bins.size(); ++i) {  // written both ways, as the way cannot be predicted
      const Slot slot = slots_[slot_of(row.bins[i])];
      const Entry entry = row[i];
      to_lines[lines] = {entry, slot.first, 0};
      lines += static_cast<size_t>(slot.end == 0) & static_cast<size_t>(slot.bin >= 0);
      if (!has_postings) continue;
      to_postings[postings] = {entry, slot.first, slot.end};
      postings += static_cast<size_t>(slot.end != 0);
    }
    line_cuts.push_back(lines);
    posting_cuts.push_back(postings);
    masses.push_back(row.mass);
  }

  const size_t stride = round_up(size(), strip_columns);
  Buffer<float> totals(which.size() * stride);
  for (size_t first = 0; first < size(); first += strip_columns) {  // a strip stays in cache for all the queries
    for (size_t i = 0; i < which.size(); ++i) {
      kernels::run_strip(kind_, std::span(&to_lines[line_cuts[i]], &to_lines[line_cuts[i + 1]]), strips_,
                         first * lines_, std::min(strip_columns, size() - first), &totals[i * stride + first]);
    }
  }
  out.resize(which.size() * size());
  for (size_t i = 0; i < which.size(); ++i) {
    kernels::run_finish(kind_, std::span(&to_postings[posting_cuts[i]], &to_postings[posting_cuts[i + 1]]), postings_,
                        posted_columns_.data(), totals.data() + i * stride, masses[i], masses_,
                        out.data() + i * size());
  }
}

}  // namespace aitch
#endif
