#include "parallel/exact_sums.hpp"

#include <cmath>

namespace aitch {
namespace {

constexpr int fraction_bits = 44;  // leaves room to add the fractions of 2^19 ranks
constexpr int64_t one = int64_t{1} << fraction_bits;

}  // namespace

void ExactSums::add(size_t index, double term) {
  if (!(std::abs(term) < 0x1p50)) throw std::overflow_error("a term of a sum is not finite, or is too large");
  const auto whole = static_cast<int64_t>(term);
  const int64_t fraction = limbs_[2 * index + 1] + static_cast<int64_t>((term - static_cast<double>(whole)) * one);
  limbs_[2 * index + 1] = fraction & (one - 1);
  if (__builtin_add_overflow(limbs_[2 * index], whole + (fraction >> fraction_bits), &limbs_[2 * index])) {
    throw std::overflow_error("a sum overflowed");
  }
}

void ExactSums::add(std::span<const double> terms, size_t first) {
  for (size_t i = 0; i < terms.size(); ++i) add(first + i, terms[i]);
}

std::vector<double> ExactSums::totals(Communicator& comm) const {
  const int64_t most = INT64_MAX / 2 / comm.size();
  for (size_t i = 0; i < size(); ++i) {
    if (limbs_[2 * i] > most || limbs_[2 * i] < -most) throw std::overflow_error("a sum overflowed");
  }
  std::vector<int64_t> limbs = limbs_;
  comm.sum_in_place(limbs);
  std::vector<double> result(size());
  for (size_t i = 0; i < size(); ++i) {
    const int64_t fraction = limbs[2 * i + 1];
    result[i] = static_cast<double>(limbs[2 * i] + (fraction >> fraction_bits)) +
                static_cast<double>(fraction & (one - 1)) / static_cast<double>(one);
  }
  return result;
}

}  // namespace aitch
