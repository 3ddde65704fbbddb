#include "core/hash.hpp"

#include <gtest/gtest.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aitch {
namespace {

TEST(Digest, IsTheSameWithAnyInstructions) {
  std::vector<uint64_t> words;
  for (const size_t count : {0, 1, 30, 31, 129, 5000}) {
    while (words.size() < count) words.push_back(mix(words.size() + 1));
    const XXH128_hash_t plain = XXH3_128bits(words.data(), count * sizeof(uint64_t));
    EXPECT_EQ(digest_bytes(std::as_bytes(std::span(words)), 7), (Digest{mix(7, plain.low64), mix(7, plain.high64)}));
  }
}

}  // namespace
}  // namespace aitch
