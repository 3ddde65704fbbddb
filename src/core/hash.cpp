#include "core/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aitch {

Digest digest_bytes(std::span<const std::byte> bytes, uint64_t salt) {
  // Salting afterwards spares XXH3 deriving a new secret for every row.
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {mix(salt, hash.low64), mix(salt, hash.high64)};
}

}  // namespace aitch
