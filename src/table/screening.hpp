#pragma once

#include "table/corpus.hpp"
#include "table/dataset.hpp"

/// Rows that cannot be judged: empty droplets, failed samples, and rows with nothing in common with any other.
namespace aitch {

/// These numbers are stored.
enum class LeftOut : uint8_t { no = 0, empty = 1, shallow = 2, alone = 3, unchosen = 4 };

/// How many rows have each total, in eighths of an octave. That bounds it, and makes it the same on any ranks.
class TotalsHistogram {
 public:
  /// Collective. Totals of 0 do not count.
  TotalsHistogram(Communicator& comm, std::span<const double> totals);

  /// Rows with a smaller total are far below all the rest; 0 if there are none.
  double least_sound_total() const;

 private:
  size_t cut_below_heaps() const;
  size_t cut_below_strays(size_t first) const;
  size_t quantile(size_t first, double share) const;

  std::vector<int64_t> rows_;
};

struct Screening {
  std::vector<double> totals;      // of this rank's rows
  std::vector<LeftOut> verdicts;   // likewise
  double min_total = 0;            // that was applied
  int64_t shallow = 0, alone = 0;  // on all ranks
  std::vector<RowColumn> quality;  // as RowQuality has it
};

/// Collective. `min_total` takes the place of the rule on the totals, and 0 keeps every row that is not empty. Many
/// shallow rows go only if they `are_droplets` by their names or have no structure, so that short texts stay.
Screening screen_rows(const Context& context, Corpus& corpus, const Bins& bins, std::optional<double> min_total,
                      bool are_droplets);

/// Such as "3 rows are left out for having under 160 counts", with no full stop.
std::string left_out_finding(int64_t shallow, double min_total, int64_t alone);

}  // namespace aitch
