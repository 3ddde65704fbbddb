#include "classify/loss.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr double largest_sine = 0.999;    // asin's slope is infinite at 1, so past this the angle goes on straight
constexpr double steepest_exponent = 10;  // likewise for exp, or one wild trial step would overflow the sums

double arcsine_slope(double sine) {
  const double held = std::clamp(sine, -largest_sine, largest_sine);
  return 1 / std::sqrt(1 - held * held);
}

double arcsine(double sine) {
  const double held = std::clamp(sine, -largest_sine, largest_sine);
  return std::asin(held) + (sine == held ? 0 : (sine - held) * arcsine_slope(held));
}

}  // namespace

RowLoss::RowLoss(Loss loss, const Points& weights, size_t classes)
    : loss_(loss), lengths_(classes), sines_(classes), angles_(classes), margins_(classes) {
  if (loss != Loss::geodesic) return;
  for (size_t bin = 0; bin < weights.size(); ++bin) {
    const std::span<const float> row = weights[bin].values;
    for (size_t c = 0; c < classes; ++c) lengths_[c] += double{row[c]} * row[c];
  }
  for (double& length : lengths_) length = std::max(std::sqrt(length), 1e-30);
}

void RowLoss::find_margins(std::span<const float> products) {
  std::copy_n(products.begin(), margins_.size(), margins_.begin());
  if (loss_ != Loss::geodesic) return;
  for (size_t c = 0; c < margins_.size(); ++c) {
    sines_[c] = margins_[c] / lengths_[c];
    angles_[c] = arcsine(sines_[c]);
    margins_[c] = lengths_[c] * angles_[c];
  }
}

double RowLoss::softmax() {
  const double top = std::ranges::max(margins_);
  for (double& margin : margins_) margin -= top;
  kernels::exp_in_place(margins_);
  const double total = kernels::sum(margins_);
  kernels::divide(margins_, total, margins_);
  return top + std::log(total);
}

void RowLoss::to_scores(std::span<float> products) {
  if (loss_ == Loss::squared_hinge) return;
  find_margins(products);
  if (loss_ == Loss::exponential) {
    for (double& margin : margins_) margin *= 2;  // the loss is least where z is half the log-probability
  }
  softmax();
  std::ranges::copy(margins_, products.begin());
}

int32_t RowLoss::best_class(std::span<const float> products) {
  find_margins(products);
  return static_cast<int32_t>(std::ranges::max_element(margins_) - margins_.begin());
}

double RowLoss::differentiate(std::span<float> products, int32_t label, std::span<double> by_length) {
  find_margins(products);
  const double own = margins_[label];
  double loss = 0;
  if (loss_ == Loss::geodesic) {
    loss = softmax() - own;
    margins_[label] -= 1;
    for (size_t c = 0; c < margins_.size(); ++c) {
      const double slope = arcsine_slope(sines_[c]);
      products[c] = static_cast<float>(margins_[c] * slope);
      by_length[c] += margins_[c] * (angles_[c] - sines_[c] * slope) / lengths_[c];
    }
  } else if (loss_ == Loss::exponential) {
    double slopes = 0;
    for (size_t c = 0; c < margins_.size(); ++c) {
      if (c == label) continue;
      const double lead = margins_[c] - own, slope = std::exp(std::min(lead, steepest_exponent));
      loss += slope * (1 + std::max(lead - steepest_exponent, 0.0));
      products[c] = static_cast<float>(slope);
      slopes += slope;
    }
    products[label] = static_cast<float>(-slopes);
  } else {
    for (size_t c = 0; c < margins_.size(); ++c) {
      const double sign = c == label ? 1 : -1, shortfall = std::max(1 - sign * margins_[c], 0.0);
      loss += shortfall * shortfall;
      products[c] = static_cast<float>(-2 * sign * shortfall);
    }
  }
  return loss;
}

}  // namespace aitch
