#pragma once

#include "search/hashed/router.hpp"

namespace aitch {

/// Charikar's sign hash with multi-probe. All histograms lie in one orthant, so the planes pass through their centre.
class SignRouter : public Router {
 public:
  /// `centre` is the mean code.
  SignRouter(std::span<const float> centre, size_t bits, uint64_t key);

  size_t buckets() const override { return size_t{1} << planes_.bins; }
  std::vector<uint32_t> route(const Codes& codes, size_t probes) const override;
  double work(size_t probes) const override;

 private:
  std::vector<float> centre_;
  Points planes_;  // one in each column
};

}  // namespace aitch
