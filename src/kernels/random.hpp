#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/hash.hpp"

namespace aitch {

/// Names one family of random numbers. `purpose` is any text that no other use shares, such as "search.tuning".
constexpr uint64_t random_key(uint64_t seed, std::string_view purpose, uint64_t step = 0) {
  uint64_t key = mix(seed, step);
  for (const char letter : purpose) key = mix(key, static_cast<unsigned char>(letter));
  return key;
}

/// Philox4x32-10 numbers that follow from a key and a global row alone, whichever rank draws them.
class RandomStream {
 public:
  RandomStream(uint64_t key, uint64_t row) : key_(key), row_(row) {}

  uint64_t bits();
  /// In the open interval (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// From 0 to `bound` - 1.
  uint64_t below(uint64_t bound) { return static_cast<uint64_t>((static_cast<__uint128_t>(bits()) * bound) >> 64); }
  double normal();
  /// How many of a whole `count` are kept, each with this chance. Where that varies widely, it is a rounded normal.
  double binomial(double count, double chance);

  // Vectorised; each call starts at the next unused block of the stream.
  void fill_bits(std::span<uint32_t> out);
  void fill_uniform(std::span<float> out);
  void fill_normal(std::span<float> out);

 private:
  uint64_t key_;
  uint64_t row_;
  uint64_t block_ = 0;
  uint64_t spare_ = 0;
  bool has_spare_ = false;
};

/// A cheap uniform number in (0, 1) for one row, to thin a corpus.
inline double row_lottery(uint64_t key, int64_t row) {
  return (static_cast<double>(mix(key, row) >> 12) + 0.5) * 0x1p-52;
}

/// The first `count` numbers, at most `total`, of a random order of 0 to `total` - 1. Takes O(count) time.
std::vector<int64_t> sample_without_replacement(int64_t total, size_t count, uint64_t key);

/// Keeps `kept` of a row's whole counts, drawn without replacement; or all, if it has no more.
void thin_counts(std::span<double> counts, int64_t kept, RandomStream random);

}  // namespace aitch
