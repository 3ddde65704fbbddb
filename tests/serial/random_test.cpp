#include "kernels/random.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Random123/philox.h>
#include <gtest/gtest.h>

namespace aitch {
namespace {

TEST(Random, VectorAndScalarPhiloxEqualRandom123) {
  std::vector<uint32_t> words(128);
  RandomStream(0x123456789abcdef, 0xfedcba9876).fill_bits(words);
  RandomStream scalar(0x123456789abcdef, 0xfedcba9876);
  for (uint32_t block = 0; block < 32; ++block) {
    const uint32_t* word = &words[block / 16 * 64 + block % 16];
    const auto expected = r123::Philox4x32()({{block, 0, 0xdcba9876, 0xfe}}, {{0x89abcdef, 0x1234567}});
    for (size_t i = 0; i < 4; ++i) EXPECT_EQ(word[16 * i], expected[i]);
    EXPECT_EQ(scalar.bits(), uint64_t{word[16]} << 32 | word[0]);
    EXPECT_EQ(scalar.bits(), uint64_t{word[48]} << 32 | word[32]);
  }
}

TEST(Random, VectorNormalsEqualBoxMullerByLibm) {
  std::vector<float> uniforms(64), normals(61);
  RandomStream(5, 6).fill_uniform(uniforms);
  RandomStream(5, 6).fill_normal(normals);
  for (size_t i = 0; i < normals.size(); ++i) {
    const double radius = std::sqrt(-2 * std::log(uniforms[i % 32])), turn = 2 * M_PI * uniforms[32 + i % 32];
    EXPECT_NEAR(normals[i], radius * (i < 32 ? std::cos(turn) : std::sin(turn)), 1e-5);
  }
}

TEST(Random, NormalsHaveTheRightMoments) {
  std::vector<float> normals(200000);
  RandomStream(random_key(1, "test"), 0).fill_normal(normals);
  const std::array<double, 4> expected{0, 1, 0, 3};
  for (size_t power = 1; power <= 4; ++power) {
    double total = 0;
    for (const float value : normals) total += std::pow(value, power);
    EXPECT_NEAR(total / normals.size(), expected[power - 1], 0.02 * power);
  }
}

TEST(Random, AWholeSampleIsAPermutationAndASmallerOneItsPrefix) {
  for (const int64_t total : {1, 2, 5, 64, 1001}) {
    std::vector<int64_t> all = sample_without_replacement(total, total + 3, 9), in_order(total);
    const std::vector<int64_t> half = sample_without_replacement(total, total / 2, 9);
    EXPECT_TRUE(std::equal(half.begin(), half.end(), all.begin()));
    std::iota(in_order.begin(), in_order.end(), 0);
    std::ranges::sort(all);
    EXPECT_EQ(all, in_order);
  }
}

}  // namespace
}  // namespace aitch
