#include "kernels/unshuffle.hpp"

namespace aitch::kernels {
namespace {

/// Inlined so that the compiler vectorises it for each constant width.
[[gnu::always_inline]] inline void interleave(std::span<const std::byte> planes, size_t width,
                                              std::byte* __restrict values) {
  const size_t count = planes.size() / width;
  for (size_t value = 0; value < count; ++value) {
    for (size_t byte = 0; byte < width; ++byte) values[value * width + byte] = planes[byte * count + value];
  }
}

}  // namespace

void unshuffle(std::span<const std::byte> planes, size_t value_bytes, std::byte* values) {
  if (value_bytes == 2) return interleave(planes, 2, values);
  if (value_bytes == 4) return interleave(planes, 4, values);
  if (value_bytes == 8) return interleave(planes, 8, values);
  interleave(planes, value_bytes, values);
}

}  // namespace aitch::kernels
