#include "kernels/random.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/philox.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/random.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

constexpr size_t batch_blocks = 16;
constexpr size_t batch_words = 4 * batch_blocks;

/// Philox4x32-10 on 16 counters side by side. Word w of block b lands in `out[16 * w + b]`.
HWY_INLINE void philox_batch(uint64_t key, uint64_t row, uint64_t& block, uint32_t* HWY_RESTRICT out) {
  // Each word sits in the low half of a 64-bit lane, where the widening multiply wants it. High halves are never read.
  using Wide = hn::CappedTag<uint64_t, batch_blocks>;
  const Wide d;
  const auto times = [](hn::Vec<Wide> words, uint32_t factor) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
    return Set(Wide(), uint64_t{static_cast<uint32_t>(GetLane(words))} * factor);
#else
    const hn::Repartition<uint32_t, Wide> halves;
    return MulEven(BitCast(halves, words), Set(halves, factor));
#endif
  };
  constexpr size_t lanes = hn::MaxLanes(Wide()), vectors = batch_blocks / lanes;
  hn::Vec<Wide> words[vectors][4];
#pragma GCC unroll 16
  for (size_t i = 0; i < vectors; ++i) {
    words[i][0] = Add(Iota(d, i * lanes), Set(d, block));
    words[i][1] = hn::ShiftRight<32>(words[i][0]);
    words[i][2] = Set(d, row);
    words[i][3] = Set(d, row >> 32);
  }
  auto k0 = Set(d, key), k1 = Set(d, key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
#pragma GCC unroll 16
    for (auto& c : words) {
      const auto p0 = times(c[0], philox_factors[0]), p1 = times(c[2], philox_factors[1]);
      c[0] = Xor(hn::ShiftRight<32>(p1), Xor(c[1], k0));
      c[1] = p1;
      c[2] = Xor(hn::ShiftRight<32>(p0), Xor(c[3], k1));
      c[3] = p0;
    }
    k0 = Add(k0, Set(d, philox_key_steps[0]));
    k1 = Add(k1, Set(d, philox_key_steps[1]));
  }
  const hn::Rebind<uint32_t, Wide> narrow;
#pragma GCC unroll 16
  for (size_t i = 0; i < vectors; ++i) {
    for (size_t w = 0; w < 4; ++w) StoreU(TruncateTo(narrow, words[i][w]), narrow, out + w * batch_blocks + i * lanes);
  }
  block += batch_blocks;
}

HWY_INLINE void uniform_batch(uint64_t key, uint64_t row, uint64_t& block, float* HWY_RESTRICT out) {
  uint32_t words[batch_words];
  philox_batch(key, row, block, words);
  for (size_t i = 0; i < batch_words; ++i) {
    out[i] = (static_cast<float>(static_cast<int32_t>(words[i] >> 9)) + 0.5F) * 0x1p-23F;
  }
}

void random_bits(uint64_t key, uint64_t row, uint64_t& block, std::span<uint32_t> out) {
  for (size_t first = 0; first < out.size(); first += batch_words) {
    uint32_t words[batch_words];
    philox_batch(key, row, block, words);
    std::copy_n(words, std::min(batch_words, out.size() - first), out.data() + first);
  }
}

void random_uniform(uint64_t key, uint64_t row, uint64_t& block, std::span<float> out) {
  for (size_t first = 0; first < out.size(); first += batch_words) {
    float batch[batch_words];
    uniform_batch(key, row, block, batch);
    std::copy_n(batch, std::min(batch_words, out.size() - first), out.data() + first);
  }
}

void random_normal(uint64_t key, uint64_t row, uint64_t& block, std::span<float> out) {
  const hn::CappedTag<float, batch_words / 2> d;
  for (size_t first = 0; first < out.size(); first += batch_words) {
    float batch[batch_words];
    uniform_batch(key, row, block, batch);
    for (size_t i = 0; i < batch_words / 2; i += Lanes(d)) {  // Box-Muller
      const auto radius = Sqrt(Mul(Set(d, -2.0F), hn::Log(d, LoadU(d, batch + i))));
      const auto turn = Mul(Set(d, 2 * std::numbers::pi_v<float>), LoadU(d, batch + batch_words / 2 + i));
      StoreU(Mul(radius, hn::Cos(d, turn)), d, batch + i);
      StoreU(Mul(radius, hn::Sin(d, turn)), d, batch + batch_words / 2 + i);
    }
    std::copy_n(batch, std::min(batch_words, out.size() - first), out.data() + first);
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(random_bits);
HWY_EXPORT(random_uniform);
HWY_EXPORT(random_normal);

static void fill(uint64_t key, uint64_t row, uint64_t& block, std::span<uint32_t> out) {
  HWY_DYNAMIC_DISPATCH(random_bits)(key, row, block, out);
}

static void fill(uint64_t key, uint64_t row, uint64_t& block, std::span<float> out, bool normal) {
  (normal ? HWY_DYNAMIC_DISPATCH(random_normal) : HWY_DYNAMIC_DISPATCH(random_uniform))(key, row, block, out);
}

}  // namespace kernels

void RandomStream::fill_bits(std::span<uint32_t> out) { kernels::fill(key_, row_, block_, out); }
void RandomStream::fill_uniform(std::span<float> out) { kernels::fill(key_, row_, block_, out, false); }
void RandomStream::fill_normal(std::span<float> out) { kernels::fill(key_, row_, block_, out, true); }

uint64_t RandomStream::bits() {
  has_spare_ = !has_spare_;
  if (!has_spare_) return spare_;
  const std::array words = kernels::philox(key_, row_, block_);
  ++block_;
  spare_ = uint64_t{words[3]} << 32 | words[2];
  return uint64_t{words[1]} << 32 | words[0];
}

double RandomStream::binomial(double count, double chance) {
  constexpr double normal_variance = 25;
  if (chance > 0.5) return chance >= 1 ? count : count - binomial(count, 1 - chance);
  if (const double variance = count * chance * (1 - chance); variance > normal_variance)
    return std::clamp(std::round(count * chance + std::sqrt(variance) * normal()), 0.0, count);
  const double odds = chance / (1 - chance);
  double kept = 0, mass = count == 1 ? 1 - chance : std::exp(count * std::log1p(-chance));
  for (double left = uniform(); left > mass && kept < count && mass > 0; ++kept) {
    left -= mass;
    mass *= odds * (count - kept) / (kept + 1);
  }
  return kept;
}

double RandomStream::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<int64_t> sample_without_replacement(int64_t total, size_t count, uint64_t key) {
  // A Feistel network permutes the next power of four; walking its cycles keeps the result below `total`.
  const int half_bits = (static_cast<int>(std::bit_width(static_cast<uint64_t>(total))) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  std::array<uint64_t, 6> round_keys{};
  for (size_t round = 0; round < round_keys.size(); ++round) round_keys[round] = mix(key, round);
  std::vector<int64_t> sample(std::min<size_t>(count, total));
  for (size_t place = 0; place < sample.size(); ++place) {
    uint64_t number = place;
    do {
      for (const uint64_t round_key : round_keys) {
        number = (number & mask) << half_bits | (((number >> half_bits) ^ mix(round_key + (number & mask))) & mask);
      }
    } while (number >= static_cast<uint64_t>(total));
    sample[place] = static_cast<int64_t>(number);
  }
  return sample;
}

void thin_counts(std::span<double> counts, int64_t kept, RandomStream random) {
  int64_t left = 0;
  for (const double count : counts) left += static_cast<int64_t>(count);
  for (double& count : counts) {
    const int64_t before = kept;
    for (auto unit = static_cast<int64_t>(count); unit > 0; --unit) kept -= random.below(left--) < kept ? 1 : 0;
    count = static_cast<double>(before - kept);
  }
}

}  // namespace aitch
#endif
