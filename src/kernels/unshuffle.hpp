#pragma once

#include <cstddef>
#include <span>

namespace aitch::kernels {

/// Undoes HDF5's shuffle, which stores the first bytes of all values, then their second bytes, and so on.
void unshuffle(std::span<const std::byte> planes, size_t value_bytes, std::byte* values);

}  // namespace aitch::kernels
