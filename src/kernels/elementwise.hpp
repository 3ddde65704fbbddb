#pragma once

#include <cmath>
#include <cstdint>
#include <span>

/// Vector arithmetic over one row. A result depends on the values and their order, never on their address.
namespace aitch::kernels {

/// Underflow, and -infinity, give 0; overflow gives infinity. No NaN may be passed.
void exp_in_place(std::span<double> values);
void exp_in_place(std::span<float> values);

/// Values are finite and not negative; 0 gives -infinity.
void log_in_place(std::span<double> values);
void log_in_place(std::span<float> values);

double sum(std::span<const double> values);
double maximum(std::span<const double> values);
double dot(std::span<const double> a, std::span<const double> b);
float dot(std::span<const float> a, std::span<const float> b);

/// `target += factor * values`
void add_scaled(std::span<double> target, double factor, std::span<const double> values);
void add_scaled(std::span<float> target, float factor, std::span<const float> values);

void scale(std::span<float> values, float factor);

/// Adds 1 to `counts[i]` where `values[i]` is not 0.
void count_non_zeros(std::span<int64_t> counts, std::span<const float> values);

/// Scales the values to this length, or to 0 if they are all but zero. Returns the length that they had.
inline float scale_to_length(std::span<float> values, float length = 1) {
  const float before = std::sqrt(dot(values, values));
  scale(values, before > 1e-18F ? length / before : 0);
  return before;
}

/// `sums += trunc(scale * values)`, where each product fits 31 bits.
void add_fixed_point(std::span<int64_t> sums, float scale, std::span<const float> values);

/// `out = values / divisor`; the two may be the same array.
void divide(std::span<const double> values, double divisor, std::span<double> out);

/// `out = sqrt(values / total)`
void root_of_share(std::span<const double> values, double total, std::span<float> out);

/// Returns whether the values are unchanged.
bool convert(std::span<const double> values, std::span<float> out);
void convert(std::span<const float> values, std::span<double> out);

struct ValueSummary {
  double smallest_positive;  // infinity if there is none
  double largest;
  bool valid;  // all finite and not negative
  bool whole;
};

/// Also adds 1 to `positives[i]` where `values[i]` is positive, unless `positives` is empty.
ValueSummary summarize(std::span<const double> values, std::span<int64_t> positives);

}  // namespace aitch::kernels
