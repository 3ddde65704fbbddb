#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "classify/loss.hpp"

namespace aitch {

struct Embedding;

/// A row's products are `F(x) weights + K(F(x), landmarks) coefficients`, with K the diffusion kernel. Either part may
/// have no rows.
struct DecisionFunction {
  Loss loss = Loss::geodesic;
  size_t classes = 0;
  Points weights;
  Points landmarks;
  Points coefficients;
  double diffusion_time = 0;
  std::shared_ptr<const Embedding> embedding;  // of the rows, if they were ordinary points
};

/// Of the kinds geodesic, boost and diffusion.
inline Loss loss_of(std::string_view kind) {
  return kind == "geodesic" ? Loss::geodesic : kind == "boost" ? Loss::exponential : Loss::squared_hinge;
}

struct PredictedRows {
  std::vector<int32_t> labels;
  std::vector<float> scores;  // rows by classes
};

/// `points` may have either layout. Calls `on_progress` with the rows done, now and then.
PredictedRows predict(const DecisionFunction& classifier, const Points& points,
                      const std::function<void(size_t)>& on_progress = {});

}  // namespace aitch
