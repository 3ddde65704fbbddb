#pragma once

#include "core/rows.hpp"
#include "normals/mixture.hpp"

namespace aitch {

inline constexpr size_t max_point_columns = 4096;
inline constexpr int64_t max_truncation = 512;
/// A power of 4, so that 1 over its root is exact, and a point's kernel with itself is exactly 1.
inline constexpr size_t posterior_samples = 64;

/// Takes rows to where the priors are set: the origin is their mean, and their coordinates have a mean variance of 1.
struct Frame {
  std::vector<int32_t> columns;  // those that vary, ascending
  std::vector<double> centres, scales;

  /// Dense points, with a coordinate for each of `columns`.
  Points place(const Counts& rows) const;
};

/// Lebanon's embedding. In each posterior sample of the mixture, a point stands for the normal of its component.
struct Embedding {
  Frame frame;
  std::vector<Mixture> samples;  // each with the components that had rows
  int64_t seed = 0;              // of the points' draws

  size_t dimensions() const { return frame.columns.size(); }
  /// Over all samples.
  size_t components() const;
  /// What an embedded point holds at each of its components.
  float entry() const;

  /// Sparse unit vectors with a bin for every component of every sample, and an entry for the one that the point drew
  /// in each. The draws follow from a point's coordinates, so equal points are embedded alike, in any file.
  Points embed(const Points& placed) const;
  /// Whether `points` have that form.
  bool could_give(const Points& points) const;
};

/// Mixtures as plain arrays, for files and checkpoints.
struct PackedMixtures {
  std::vector<int64_t> sizes;
  std::vector<double> weights, variances, means;

  static PackedMixtures of(std::span<const Mixture> mixtures);
  /// The arrays' lengths must fit each other.
  std::vector<Mixture> unpack() const;
};

}  // namespace aitch
