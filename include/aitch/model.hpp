#pragma once

#include <span>

#include "aitch/result.hpp"

#pragma GCC visibility push(default)

namespace aitch {

/// A metric. It needs no session, and no MPI_Init.
class Model : public Result {
 public:
  /// That of a model.h5, or of any result that aitch made under one. Throws Error, naming the file and the cause.
  explicit Model(const std::string& path);
  explicit Model(const Result& result);

  /// How many counts a row has.
  std::size_t bins() const;
  /// In the order of a row's counts; empty if the data had no names.
  const std::vector<std::string>& bin_names() const;

  /// The point of a row: for a learned metric, the unit vector that `aitch transform` writes. Throws
  /// std::invalid_argument unless there are bins() counts, finite, not negative and not all zero.
  std::vector<float> map(std::span<const double> counts) const;
  /// Between two points from map(), as `aitch knn` gives it. Throws std::invalid_argument for any other length.
  float distance(std::span<const float> a, std::span<const float> b) const;

  /// Writes a file that the program takes as -m. Throws Error. Under MPI, call it on one rank.
  void save(const std::string& path) const;

 private:
  struct __attribute__((visibility("hidden"))) Mapping;
  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace aitch

#pragma GCC visibility pop
