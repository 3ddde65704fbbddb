#include "classify/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <vector>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

using Vector = std::vector<float>;
using kernels::add_scaled;
using kernels::dot;

constexpr size_t remembered = (lbfgs_vectors - 4) / 2;
constexpr size_t window = 5;
constexpr int most_backtracks = 30;

struct Move {
  Vector step, change;  // of the point and of the gradient
  float overlap = 0;
};

/// The two-loop recursion: minus the gradient, times the inverse Hessian that the moves suggest.
void find_direction(const std::deque<Move>& moves, const Vector& gradient, Vector& direction) {
  direction = gradient;
  std::vector<float> parts(moves.size());
  for (size_t i = moves.size(); i-- > 0;) {
    parts[i] = dot(moves[i].step, direction) / moves[i].overlap;
    add_scaled(direction, -parts[i], moves[i].change);
  }
  const float scale = moves.empty() ? 1 / std::sqrt(dot(gradient, gradient))
                                    : moves.back().overlap / dot(moves.back().change, moves.back().change);
  for (float& value : direction) value *= -scale;
  for (size_t i = 0; i < moves.size(); ++i) {
    add_scaled(direction, -parts[i] - dot(moves[i].change, direction) / moves[i].overlap, moves[i].step);
  }
}

}  // namespace

void minimize(const Objective& objective, std::span<float> point, const MinimizeOptions& options) {
  Vector gradient(point.size()), direction, trial, trial_gradient(point.size());
  std::vector<double> values{objective(point, gradient)};
  std::deque<Move> moves;
  while (values.size() <= options.most_steps && dot(gradient, gradient) > 1e-20F) {
    find_direction(moves, gradient, direction);
    const double slope = dot(gradient, direction);
    if (!(slope < 0 && std::isfinite(slope))) return;
    // The objective cannot fall below 0, which bounds how far its tangent is worth following.
    float length = static_cast<float>(std::min(1.0, 4 * values.back() / -slope));
    for (int halvings = 0;; ++halvings, length /= 2) {
      if (halvings == most_backtracks) return;
      trial.assign(point.begin(), point.end());
      add_scaled(trial, length, direction);
      if (const double value = objective(trial, trial_gradient); value <= values.back() + 1e-4 * length * slope) {
        values.push_back(value);
        break;
      }
    }

    Move move;
    if (moves.size() == remembered) {
      move = std::move(moves.front());
      moves.pop_front();
    }
    move.step = trial;
    move.change = trial_gradient;
    add_scaled(move.step, -1, point);
    add_scaled(move.change, -1, gradient);
    move.overlap = dot(move.step, move.change);
    if (move.overlap > 1e-20F) moves.push_back(std::move(move));
    std::ranges::copy(trial, point.begin());
    gradient.swap(trial_gradient);
    if (values.size() > window &&
        values[values.size() - 1 - window] - values.back() < options.tolerance * values.back())
      return;
  }
}

}  // namespace aitch
