#pragma once

#include <span>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// How a row's products z = <F(x), w>, one for each class's weights w, are judged.
enum class Loss {
  geodesic,       // the logarithm of the softmax of |w| asin(z / |w|): the scaled angle to the great sphere across w
  exponential,    // the sum over the wrong classes of exp(z - z of the right class)
  squared_hinge,  // each class against the rest
};

/// A loss at given weights, which have a column for each class.
class RowLoss {
 public:
  RowLoss(Loss loss, const Points& weights, size_t classes);

  /// Turns products into probabilities, or for the hinge leaves them as margins.
  void to_scores(std::span<float> products);

  /// Returns the loss, and replaces the products by its derivatives. The geodesic loss also depends on |w|; that
  /// derivative over |w| is added to `by_length`.
  double differentiate(std::span<float> products, int32_t label, std::span<double> by_length);

  /// The class with the highest score; in a tie, the first.
  int32_t best_class(std::span<const float> products);

 private:
  /// Fills `margins_`, and for the geodesic loss `sines_` and `angles_`.
  void find_margins(std::span<const float> products);
  /// Turns `margins_` into probabilities, and returns the logarithm of their sum before scaling.
  double softmax();

  Loss loss_;
  std::vector<double> lengths_, sines_, angles_, margins_;
};

}  // namespace aitch
