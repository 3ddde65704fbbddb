#include "neighbors/signatures.hpp"

#include <bit>

#include <hwy/contrib/sort/vqsort.h>

#include "kernels/product.hpp"
#include "kernels/random.hpp"

namespace aitch {

Rows<uint8_t> sign_signatures(const Points& points, size_t bits, uint64_t key) {
  constexpr size_t block_rows = 192, block_bits = 64;  // the planes are made a few at a time, as bins may be many
  auto signatures = Rows<uint8_t>::zeros(points.size(), divide_up(bits, 8));
  Points planes = Points::zeros(points.bins, block_bits);
  for (size_t first_bit = 0; first_bit < bits; first_bit += block_bits) {
    RandomStream(key, first_bit).fill_normal(planes.values);
    for (size_t first = 0; first < points.size(); first += block_rows) {
      const Points heights = kernels::multiply(points, batch_at(first, block_rows, points.size()), planes);
      for (size_t row = 0; row < heights.size(); ++row) {
        const std::span<uint8_t> signature = signatures.values_of(first + row);
        for (size_t bit = first_bit; bit < std::min(bits, first_bit + block_bits); ++bit) {
          signature[bit / 8] |= (heights[row].values[bit - first_bit] > 0 ? 1 : 0) << bit % 8;
        }
      }
    }
  }
  return signatures;
}

BitOrder::BitOrder(size_t bits, uint64_t key) : tables_(divide_up(bits, 8)) {
  const std::vector<int64_t> order = sample_without_replacement(static_cast<int64_t>(bits), leading_bits, key);
  for (size_t place = 0; place < order.size(); ++place) {
    tables_[order[place] / 8][1U << order[place] % 8] = __uint128_t{1} << (127 - place);
  }
  for (auto& table : tables_) {
    for (unsigned byte = 1; byte < 256; ++byte)
      table[byte] = table[byte & (byte - 1)] | table[1U << std::countr_zero(byte)];
  }
}

void sort_words(std::span<__uint128_t> words) {
  static_assert(std::endian::native == std::endian::little && sizeof(hwy::uint128_t) == sizeof(__uint128_t));
  hwy::Sorter()(reinterpret_cast<hwy::uint128_t*>(words.data()), words.size(), hwy::SortAscending());
}

}  // namespace aitch
