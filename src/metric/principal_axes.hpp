#pragma once

#include <array>

#include "parallel/communicator.hpp"

namespace aitch {

struct PrincipalAxes {
  Points basis;                // a row for each bin, a column for each axis; the columns are orthonormal
  std::vector<double> spread;  // the mean square of the rows along each axis, falling
  std::vector<float> centre;   // the mean row, or zeros if the rows were not centred
};

struct AxesOptions {
  size_t count = 2;
  bool centred = true;
  int iterations = 3;
  uint64_t key = 0;
};

/// Collective. The leading directions of a replicated `sample`, by subspace iteration with the products shared among
/// the ranks. Gives fewer axes than asked for if the sample spans fewer, but at least one.
PrincipalAxes principal_axes(Communicator& comm, const Points& sample, const AxesOptions& options);

/// The same of a sample that is too large to replicate. A rank holds some of the rows, and all the rows of its
/// share of the bins.
class ShardedSample {
 public:
  /// Collective. Takes each rank's sparse `rows`, which follow those of the lower ranks.
  ShardedSample(Communicator& comm, Points rows);

  /// Collective. The options must ask for centring.
  PrincipalAxes principal_axes(Communicator& comm, const AxesOptions& options) const;
  const Points& my_rows() const { return rows_; }
  const Partition& owners() const { return owners_; }

 private:
  Partition owners_;
  Points rows_, band_;  // one rank needs no band
};

/// The centred leading directions of sparse `rows` among those at right angles to the orthonormal columns of `known`,
/// which is also given transposed. It runs on this rank alone.
PrincipalAxes further_axes(const Points& rows, const Points& known, const Points& known_transposed,
                           const AxesOptions& options);

/// Where a few points lie along their first two principal axes.
struct PrincipalCoordinates {
  std::vector<double> x, y;
  std::array<double, 2> shares{};  // of the points' variance
};

PrincipalCoordinates principal_coordinates(const Points& points, uint64_t seed);

std::vector<float> mean_row(const Points& rows);

/// Collective. kernels::multiply of replicated operands, each rank doing its share of the rows.
Points multiply_shared(Communicator& comm, const Points& rows, const Points& weights);

}  // namespace aitch
