#pragma once

#include <span>
#include <vector>

/// The vector space of the simplex (Aitchison 1986). Arguments are non-negative, and not all zero.
namespace aitch {

/// `values` divided by their sum, even where that sum would overflow. `out` may be `values`.
void close(std::span<const double> values, std::span<double> out);
std::vector<double> closure(std::span<const double> values);

/// The closure of exp(logs).
std::vector<double> closure_of_logs(std::span<const double> logs);

/// The closure of the product bin by bin: the group operation.
std::vector<double> perturb(std::span<const double> x, std::span<const double> by);

/// The closure of `x` to the power `alpha`, bin by bin.
std::vector<double> power(std::span<const double> x, std::span<const double> alpha);

/// The point that perturbs the positive `x` into the centre of the simplex.
std::vector<double> group_inverse(std::span<const double> x);

}  // namespace aitch
