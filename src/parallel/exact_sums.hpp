#pragma once

#include <span>
#include <vector>

#include "parallel/communicator.hpp"

namespace aitch {

/// Sums of real numbers whose bits depend on neither the order of the terms nor the ranks that hold them. Each term is
/// cut to a multiple of 2^-44 and added as a wide integer. A term is one row's value, or the floating-point sum of a
/// fixed block of global rows; never a rank's own partial sum.
class ExactSums {
 public:
  explicit ExactSums(size_t count) : limbs_(2 * count) {}

  size_t size() const { return limbs_.size() / 2; }

  /// Throws std::overflow_error for a term that is not finite or not below 2^50, and if a sum overflows.
  void add(size_t index, double term);
  /// Adds `terms[i]` to sum `first + i`.
  void add(std::span<const double> terms, size_t first = 0);

  /// Collective. The totals over all ranks.
  std::vector<double> totals(Communicator& comm) const;

 private:
  std::vector<int64_t> limbs_;  // for each sum, its whole part and its fraction
};

}  // namespace aitch
