#include "core/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aitch {

Digest unsalted_digest_by_avx2(std::span<const std::byte> bytes);

static Digest unsalted_digest(std::span<const std::byte> bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return unsalted_digest_by_avx2(bytes);
#endif
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest digest_bytes(std::span<const std::byte> bytes, uint64_t salt) {
  // Salting afterwards spares XXH3 deriving a new secret for every row.
  const Digest hash = unsalted_digest(bytes);
  return {mix(salt, hash.low), mix(salt, hash.high)};
}

}  // namespace aitch
