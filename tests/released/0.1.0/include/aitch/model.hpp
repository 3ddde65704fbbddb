#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace aitch {

/// The metric of a model.h5, or of any result that aitch made under one. It needs no MPI_Init. Copies are cheap, and
/// threads may share one; but load one at a time, as HDF5 demands.
class Model {
 public:
  /// Throws std::runtime_error, naming the file and the cause.
  explicit Model(const std::string& path);

  /// How many counts a row has.
  std::size_t bins() const;
  /// In the order of a row's counts; empty if the data had no names.
  const std::vector<std::string>& bin_names() const;

  /// The point of a row: for a learned metric, the unit vector that `aitch transform` writes. Throws
  /// std::invalid_argument unless there are bins() counts, finite, not negative and not all zero.
  std::vector<float> map(std::span<const double> counts) const;

  /// Between two points from map(), as `aitch knn` gives it. Throws std::invalid_argument for any other length.
  float distance(std::span<const float> a, std::span<const float> b) const;

 private:
  struct __attribute__((visibility("hidden"))) State;
  std::shared_ptr<const State> state_;
};

}  // namespace aitch

#pragma GCC visibility pop
