#pragma once

#include "kernels/codes.hpp"

namespace aitch {

/// A hash table's function: which bucket a code is stored in, and which buckets it searches.
class Router {
 public:
  static constexpr uint32_t no_bucket = UINT32_MAX;

  virtual ~Router() = default;
  virtual size_t buckets() const = 0;

  /// `probes` distinct buckets for each code, the likeliest first, padded with no_bucket. A row is stored in the
  /// bucket that one probe gives.
  virtual std::vector<uint32_t> route(const Codes& codes, size_t probes) const = 0;

  /// The counted work of routing one code.
  virtual double work(size_t probes) const = 0;
};

}  // namespace aitch
