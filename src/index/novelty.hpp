#pragma once

#include <map>

#include "index/reference.hpp"

namespace aitch {

/// Turns outlier scores into novelty. Any row fits in the worse, the fewer counts it has, so a shallow query is judged
/// by how the anchors fit in when they are as shallow. Nothing is collective.
class Novelty {
 public:
  explicit Novelty(const Reference& reference) : reference_(reference) {}

  /// The score that a query would have at a usual depth.
  float at_usual_depth(float outlier_score, double depth);
  /// The share of the saved rows that fit in better.
  float of(float outlier_score) const;

 private:
  struct Spread {
    double median, width;
  };
  /// Of anchors whose total is the shallow one, halved so many times. With none, they are as they were.
  Spread after(int halvings);

  const Reference& reference_;
  std::map<int, Spread> spreads_;
};

/// A row's total; or infinity if its values are no counts.
double depth_of(RowView<double> row);

}  // namespace aitch
