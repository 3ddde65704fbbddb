#pragma once

#include "batches/matching.hpp"
#include "metric/principal_axes.hpp"

namespace aitch {

/// How a batch came out of a fit. These numbers are stored.
enum class BatchFit : uint8_t { alike = 0, moved = 1, apart = 2 };

/// Fits the factors of any batch to some anchors. Here the factors multiply mapped rows, and not counts.
class FactorFitter {
 public:
  /// Collective. The anchors are sparse unit rows.
  FactorFitter(Communicator& comm, Points anchors, const AnchorLayout& layout, uint64_t seed);

  /// Takes up to so many steps from the present `factors` of the `batch`, whose `rows` are as they were given. It takes
  /// none that noise could account for.
  BatchFit improve(const Points& rows, int32_t batch, std::span<float> factors, int steps) const;

  /// The anchors as they are matched.
  const Points& short_vectors() const { return matcher_.points(); }

 private:
  Points shorten(const Points& rows) const;
  bool take_step(const Points& rows, const Matches& matches, std::span<float> factors) const;

  Points anchors_;
  PrincipalAxes axes_;
  Matcher matcher_;
  float usual_value_;
};

/// Multiplies a sparse unit row by the factors of its bins, and scales it back to length 1.
void perturb_point(Points& points, size_t row, std::span<const float> factors);

/// Makes factors of mapped rows into those of counts.
void to_factors_of_counts(std::span<float> factors, const Metric& metric);

/// The sparse unit rows of sparse counts, with no projection.
Points unit_rows(const Counts& counts, Metric metric);

}  // namespace aitch
