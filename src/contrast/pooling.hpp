#pragma once

#include <cmath>

#include "kernels/random.hpp"
#include "table/input.hpp"

namespace aitch {

/// Adds up the rows of a corpus in *pools*, such as the cells of one type in one sample. The sums are in fixed point,
/// so neither ranks nor order change them, and whole counts stay exact. It keeps a reference to the input.
class Pooling {
 public:
  /// Collective. `of_row` has the pool of each of this rank's rows, or -1.
  Pooling(const Context& context, Input& input, std::vector<int32_t> of_row, size_t count);

  size_t count() const { return rows.size(); }
  /// How many sums to ask for at once.
  size_t affordable() const;

  /// Collective. One pass gives all ranks the sums of some `bins`, a line for each, in some `pools`.
  Rows<double> sums(std::span<const int32_t> bins, Range pools) const;

  std::vector<int64_t> rows;   // in each pool
  std::vector<double> totals;  // likewise
  /// What one count is worth in the values; and whether they are counts at all, which can be thinned.
  double one_count = 1;
  bool are_counts = true;

 private:
  const Context& context_;
  Corpus& corpus_;
  std::vector<int32_t> of_row_;
  double scale_;
};

/// Keeps each of the counts with this chance. A fraction of a count, as an estimate may have, is scaled.
inline double thinned(double count, double chance, RandomStream& random) {
  if (count == 0 || chance >= 1) return count;
  const double whole = std::floor(count);
  return random.binomial(whole, chance) + chance * (count - whole);
}

}  // namespace aitch
