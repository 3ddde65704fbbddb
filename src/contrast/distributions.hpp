#pragma once

#include <span>
#include <vector>

namespace aitch {

/// The chance of an F beyond `f`.
double f_tail(double f, double df, double residual_df);

/// Benjamini and Hochberg's false discovery rate at each of the p-values.
std::vector<double> q_values(std::span<const double> p);

struct ModeratedVariances {
  std::vector<double> variances;
  double df = 0;
};

/// Draws residual variances, each with `df` degrees of freedom, toward what is usual among them all, as far as their
/// spread allows (Smyth, 2004). With `abundances`, what is usual depends on those (Law and others, 2014).
ModeratedVariances moderate(std::vector<double> variances, double df, std::span<const double> abundances = {});

/// Of at least one value.
double median_of(std::vector<double> values);

}  // namespace aitch
