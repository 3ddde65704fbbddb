#pragma once

#include <array>
#include <cstdint>

namespace aitch::kernels {

inline constexpr uint32_t philox_factors[] = {0xD2511F53, 0xCD9E8D57};
inline constexpr uint32_t philox_key_steps[] = {0x9E3779B9, 0xBB67AE85};

/// One block of Philox4x32-10. The tests hold it to Random123, which the build does without: conda-forge lacks it.
inline std::array<uint32_t, 4> philox(uint64_t key, uint64_t row, uint64_t block) {
  const auto low = [](uint64_t word) { return static_cast<uint32_t>(word); };
  std::array words{low(block), low(block >> 32), low(row), low(row >> 32)};
  uint32_t k0 = low(key), k1 = low(key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round, k0 += philox_key_steps[0], k1 += philox_key_steps[1]) {
    const uint64_t p0 = uint64_t{words[0]} * philox_factors[0], p1 = uint64_t{words[2]} * philox_factors[1];
    words = {low(p1 >> 32) ^ words[1] ^ k0, low(p1), low(p0 >> 32) ^ words[3] ^ k1, low(p0)};
  }
  return words;
}

}  // namespace aitch::kernels
