#ifdef __x86_64__  // xxHash chooses its instructions as it is compiled, so AVX2 takes a second copy of it

#include <immintrin.h>

#include <hwy/base.h>

#include "core/hash.hpp"

HWY_PUSH_ATTRIBUTES("avx2")
#define XXH_INLINE_ALL
#define XXH_VECTOR XXH_AVX2
#include <xxhash.h>

namespace aitch {

Digest unsalted_digest_by_avx2(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace aitch
HWY_POP_ATTRIBUTES

#endif
