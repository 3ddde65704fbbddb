#pragma once

#include "contrast/design.hpp"
#include "contrast/pooling.hpp"

namespace aitch {

/// The observations of a study as points on the sphere. The root of a share is biased in a shallow sample, so all are
/// first thinned to the depth of the shallowest (Schloss, 2024). It keeps references to its arguments.
class ObservationPoints {
 public:
  /// Collective.
  ObservationPoints(const Context& context, Input& input, const Study& study, const Metric& metric);

  /// To which they are thinned; 0 if they are not.
  double depth() const { return depth_; }
  /// Those of this rank. The ranks have them in order.
  Range mine() const { return mine_; }
  /// How many observations may hold each bin, at most.
  std::vector<int64_t> holders() const;

  /// Collective. Calls `visit` with the sparse point of each of this rank's observations, in order.
  void for_each(const std::function<void(PointView)>& visit) const;

  /// Collective. The points of a few observations, whose numbers ascend, on all ranks.
  Points some(std::span<const int64_t> observations) const;

 private:
  void append(Counts row, int64_t observation, Mapper& mapper, Points& points) const;

  const Context& context_;
  Corpus& corpus_;
  const Study& study_;
  const Metric& metric_;
  Pooling pooling_;
  double depth_ = 0;
  Range mine_;
  Points pooled_;  // rows that are units are read again in their place
};

}  // namespace aitch
