#pragma once

#include <cstdint>
#include <span>

namespace aitch::kernels {

/// Sets `minima[i]` to the least of the `values` whose place is i modulo the number of minima, which is at most the
/// number of values. The k-th smallest of many minima is a tight upper bound on the k-th smallest value.
void fold_minima(std::span<const int32_t> values, std::span<int32_t> minima);

}  // namespace aitch::kernels
