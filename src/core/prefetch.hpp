#pragma once

#include <algorithm>
#include <span>

namespace aitch {

/// Starts a row on its way from memory. The CPU follows a long one by itself, once it is being read.
/// Inlined by force: GCC takes a function of nothing but prefetches to have no effect, and drops its calls.
template <class T>
[[gnu::always_inline]] inline void prefetch(std::span<T> row) {
  const auto* bytes = reinterpret_cast<const char*>(row.data());
  for (size_t at = 0; at < std::min<size_t>(row.size_bytes(), 1024); at += 64) __builtin_prefetch(bytes + at);
}

}  // namespace aitch
