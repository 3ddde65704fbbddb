#include "search/hashed/sign_router.hpp"

#include "kernels/product.hpp"
#include "kernels/random.hpp"

namespace aitch {

SignRouter::SignRouter(std::span<const float> centre, size_t bits, uint64_t key)
    : centre_(centre.begin(), centre.end()), planes_(Points::zeros(centre.size(), bits)) {
  RandomStream(key, 0).fill_normal(planes_.values);
}

double SignRouter::work(size_t probes) const {
  constexpr size_t projecting = 4, merging = 200;  // a bin in floating point, and a probe, for each bit; as in work.hpp
  return static_cast<double>(planes_.bins * (projecting * centre_.size() + merging * probes));
}

std::vector<uint32_t> SignRouter::route(const Codes& codes, size_t probes) const {
  Points centred = Points::zeros(codes.size(), centre_.size());
  for (size_t row = 0; row < codes.size(); ++row) {
    const std::span<float> values = centred.values_of(row);
    for (size_t bin = 0; bin < values.size(); ++bin) values[bin] = codes.rows[row].values[bin] - centre_[bin];
  }
  const Points heights = kernels::multiply(centred, planes_);

  // Flipping a bit costs the square of the height over its plane (Lv et al. 2007). Each bit in turn merges the
  // cheapest sets of flips so far with those same sets plus itself.
  using Flips = std::pair<float, uint32_t>;
  std::vector<Flips> cheapest, with_bit, merged;
  std::vector<uint32_t> buckets(codes.size() * probes, no_bucket);
  for (size_t row = 0; row < codes.size(); ++row) {
    uint32_t home = 0;
    cheapest.assign(1, {0, 0});
    for (size_t bit = 0; bit < planes_.bins; ++bit) {
      const float height = heights[row].values[bit];
      home |= (height > 0 ? 1U : 0U) << bit;
      with_bit = cheapest;
      for (Flips& flips : with_bit) flips = {flips.first + height * height, flips.second | 1U << bit};
      merged.resize(2 * cheapest.size());
      std::ranges::merge(cheapest, with_bit, merged.begin(), {}, &Flips::first, &Flips::first);
      merged.resize(std::min(merged.size(), probes));
      cheapest.swap(merged);
    }
    for (size_t probe = 0; probe < cheapest.size(); ++probe)
      buckets[row * probes + probe] = home ^ cheapest[probe].second;
  }
  return buckets;
}

}  // namespace aitch
