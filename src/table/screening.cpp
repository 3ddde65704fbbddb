#include "table/screening.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include <fmt/format.h>
#include <cfloat>
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "scores/structure.hpp"
#include "table/formats/text.hpp"
#include "table/quality.hpp"

namespace aitch {
namespace {

constexpr size_t octave = 8, octaves = 64;  // the first step also holds all totals under 1
constexpr double least_deep_total = 200;    // among shallower rows, such as short texts, a few counts are ordinary
constexpr int64_t rows_in_heap = 20;        // in its fullest octave
constexpr int64_t valley_depth = 4;

size_t step_of(double total) {
  return static_cast<size_t>(std::clamp(octave * std::log2(total), 0.0, octave * octaves - 1.0));
}
double total_at(size_t step) { return std::exp2(static_cast<double>(step) / octave); }

/// Far below a typical total, and too little to show what a row holds.
double too_few_beside(double typical) { return std::max(std::min(typical / 20, 500.0), typical / 1000); }

/// Collective. Whether the rows under `min_total` are more alike than chance would make them, as empty droplets, which
/// all draw on one soup, are not.
bool have_structure(const Context& context, Corpus& corpus, const Screening& screening, int64_t count) {
  constexpr double sampled = 1000, most_dealt = 1e5;
  const uint64_t key = random_key(0, "screening");  // which rows an atlas has must not depend on its seed
  std::vector<int64_t> rows;
  for (int64_t row = corpus.my_rows().first; const double total : screening.totals) {
    const bool drawn = row_lottery(key, row) * static_cast<double>(count) < sampled;
    if (drawn && total > 0 && total < std::min(screening.min_total, most_dealt)) rows.push_back(row);
    ++row;
  }
  const Counts counts = corpus.replicate(context.comm.concatenate(rows));
  const Counts soup = dealt_anew(counts, RandomStream(key, 0));
  // Texts repeat their words more often, or less, than chance would.
  const auto used = static_cast<double>(counts.with_layout(true).values.size()),
             by_chance = static_cast<double>(soup.values.size());
  if (std::abs(used - by_chance) > 0.01 * by_chance + 4 * std::sqrt(kernels::sum(soup.values) - by_chance)) return true;
  // The atlas's own test is biased on rows of a few counts, so it is held against what it finds in a true soup.
  const Metric fisher = fixed_metric("fisher", counts.bins);
  const Structure found = test_structure(counts, fisher, 0), in_soup = test_structure(soup, fisher, 0);
  return found.rows > 0 &&
         !Structure{found.rows, found.closeness / in_soup.closeness, found.main_trend / in_soup.main_trend}.is_absent();
}

/// Collective.
void choose_min_total(const Context& context, Corpus& corpus, bool are_droplets, Screening& screening) {
  constexpr int64_t one_in_many = 5;
  screening.min_total = TotalsHistogram(context.comm, screening.totals).least_sound_total();
  const int64_t count = context.comm.sum(
      std::ranges::count_if(screening.totals, [&](double total) { return total > 0 && total < screening.min_total; }));
  const bool many = one_in_many * count > corpus.survey().positions.total();
  if (!many || are_droplets || !have_structure(context, corpus, screening, count)) return;
  context.monitor.tell(
      fmt::format("{} rows have far fewer counts than the rest, and are kept since they have a structure of their own; "
                  "`min_total` {} leaves them out",
                  count, screening.min_total));
  screening.min_total = 0;
}

/// Finds the kept rows whose bins no other kept row uses, in the pass that counts the users of each bin.
class Loners {
 public:
  explicit Loners(size_t bins) : users_(bins) {}

  void add(RowView<double> row, int64_t number) {
    int64_t most_users = 0;
    for (const int32_t bin : row.indices) most_users = std::max(most_users, ++users_[bin]);
    for (size_t bin = 0; bin < row.size() && !row.sparse; ++bin) {
      if (row.values[bin] > 0) most_users = std::max(most_users, ++users_[bin]);
    }
    if (most_users > 1) return;
    std::vector<size_t>& bins = suspects_.emplace_back(number, std::vector<size_t>()).second;
    for (size_t entry = 0; entry < row.size(); ++entry) {
      if (row.values[entry] > 0) bins.push_back(row.bin(entry));
    }
  }

  /// Collective.
  std::vector<int64_t> find(Communicator& comm) {
    comm.sum_in_place(users_);
    std::vector<int64_t> rows;
    for (const auto& [number, bins] : suspects_) {
      if (std::ranges::all_of(bins, [&](size_t bin) { return users_[bin] == 1; })) rows.push_back(number);
    }
    return rows;
  }

 private:
  std::vector<int64_t> users_;
  std::vector<std::pair<int64_t, std::vector<size_t>>> suspects_;  // they share no bin, so this is no longer than a row
};

/// Collective. Fills the totals, and returns this rank's loners among the rows that reach the least total.
std::vector<int64_t> measure_rows(Communicator& comm, Corpus& corpus, const Bins& bins, Screening& screening) {
  Loners loners(corpus.source().bins());
  RowQuality quality(bins);
  corpus.for_each_block([&](const Counts& block, int64_t first_row) {
    for (size_t i = 0; i < block.size(); ++i) {
      const double total = quality.add(block[i]);
      if (total > 0 && total >= screening.min_total) loners.add(block[i], first_row + static_cast<int64_t>(i));
    }
  });
  screening.totals = quality.columns[0].numbers;
  screening.quality = std::move(quality.columns);
  return loners.find(comm);
}

}  // namespace

TotalsHistogram::TotalsHistogram(Communicator& comm, std::span<const double> totals) : rows_(octave * octaves) {
  for (const double total : totals) {
    if (total > 0) ++rows_[step_of(total)];
  }
  comm.sum_in_place(rows_);
}

size_t TotalsHistogram::quantile(size_t first, double share) const {
  double left = share * std::accumulate(rows_.begin() + static_cast<int64_t>(first), rows_.end(), 0.0);
  while (first + 1 < rows_.size() && (left -= static_cast<double>(rows_[first])) > 0) ++first;
  return first;
}

/// Empty droplets make a heap of their own. Going down from the deepest rows, the cut is at the floor of the first
/// valley beneath which lies a heap of far too few counts.
size_t TotalsHistogram::cut_below_heaps() const {
  std::vector<int64_t> near(rows_.size());  // the rows in the octave round each step
  for (size_t step = 0; step < rows_.size(); ++step) {
    for (size_t other = std::max(step, octave / 2) - octave / 2; other < std::min(step + octave / 2, rows_.size());
         ++other)
      near[step] += rows_[other];
  }
  struct Heap {
    size_t peak, floor;
  };
  std::vector<Heap> heaps{{near.size() - 1, near.size() - 1}};
  for (size_t step = near.size(); step-- > 0;) {
    auto& [peak, floor] = heaps.back();
    const int64_t least = std::max(rows_in_heap, valley_depth * near[floor]);
    if (near[peak] >= least && near[step] >= least && floor != peak) {
      heaps.push_back({step, step});
    } else if (near[step] > near[peak]) {
      peak = floor = step;
    } else if (near[step] < near[floor]) {
      floor = step;
    }
  }
  for (size_t upper = 0; upper + 1 < heaps.size(); ++upper) {
    const double typical = total_at(heaps[upper].peak);
    if (typical >= least_deep_total && total_at(heaps[upper + 1].peak) <= too_few_beside(typical))
      return heaps[upper].floor;
  }
  return 0;
}

/// Failed samples are too few to make a heap. They lie past Tukey's fence, here at four times the distance between the
/// quartiles of the logarithms, and under an octave that no row is in. If rows above that have far too few
/// counts as well, the depths are just widely spread.
size_t TotalsHistogram::cut_below_strays(size_t first) const {
  constexpr size_t fence_width = 4;
  const double typical = total_at(quantile(first, 0.5));
  if (typical < least_deep_total) return first;
  const size_t too_few = std::max(first, step_of(too_few_beside(typical)));
  const size_t low = quantile(too_few, 0.25), spread = fence_width * (quantile(too_few, 0.75) - low);
  for (size_t cut = std::min(too_few, low - std::min(low, spread)) + 1; cut > first; --cut) {
    const auto above = std::span(rows_).subspan(cut, octave);
    if (rows_[cut - 1] == 0 || std::ranges::count(above, 0) < octave) continue;
    return quantile(cut, DBL_MIN) < too_few ? first : cut + octave / 2;
  }
  return first;
}

double TotalsHistogram::least_sound_total() const {
  const size_t cut = cut_below_strays(cut_below_heaps());
  return cut == 0 ? 0 : std::ceil(total_at(cut));
}

Screening screen_rows(const Context& context, Corpus& corpus, const Bins& bins, std::optional<double> min_total,
                      bool are_droplets) {
  const auto phase = context.monitor.phase("screen");
  Communicator& comm = context.comm;
  Screening screening{.min_total = min_total.value_or(0)};
  std::vector<int64_t> loners = measure_rows(comm, corpus, bins, screening);
  if (!min_total) choose_min_total(context, corpus, are_droplets, screening);
  if (!min_total && screening.min_total > 0) loners = measure_rows(comm, corpus, bins, screening);
  for (const double total : screening.totals) {
    screening.verdicts.push_back(total == 0                    ? LeftOut::empty
                                 : total < screening.min_total ? LeftOut::shallow
                                                               : LeftOut::no);
  }
  for (const int64_t row :
       min_total == 0.0 || corpus.survey().positions.total() == 1 ? std::vector<int64_t>() : loners) {
    screening.verdicts[row - corpus.my_rows().first] = LeftOut::alone;
  }
  screening.shallow = comm.sum(std::ranges::count(screening.verdicts, LeftOut::shallow));
  screening.alone = comm.sum(std::ranges::count(screening.verdicts, LeftOut::alone));
  return screening;
}

std::string left_out_finding(int64_t shallow, double min_total, int64_t alone) {
  const auto rows = [](int64_t count) {
    return count == 1 ? "1 row is" : grouped_digits(static_cast<double>(count)) + " rows are";
  };
  std::vector<std::string> parts;
  if (shallow > 0) parts.push_back(fmt::format("{} left out for having under {:g} counts", rows(shallow), min_total));
  if (alone > 0) parts.push_back(fmt::format("{} left out for having no bin in common with any other", rows(alone)));
  return fmt::to_string(fmt::join(parts, ", and "));
}

}  // namespace aitch
