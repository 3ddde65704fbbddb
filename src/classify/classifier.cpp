#include "classify/classifier.hpp"

#include "classify/diffusion.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"

namespace aitch {

PredictedRows predict(const DecisionFunction& classifier, const Points& points,
                      const std::function<void(size_t)>& on_progress) {
  constexpr size_t batch_rows = 4 * Panel::max_queries;
  const Diffusion diffusion(classifier.diffusion_time, classifier.embedding.get());
  const DiffusionKernel kernel(diffusion, classifier.landmarks);
  RowLoss loss(classifier.loss, classifier.weights, classifier.classes);
  PredictedRows predictions;
  predictions.scores.reserve(points.size() * classifier.classes);
  for (size_t first = 0; first < points.size(); first += batch_rows) {
    const Range batch = batch_at(first, batch_rows, points.size());
    Points products = classifier.weights.empty() ? Points::zeros(batch.size(), classifier.classes)
                                                 : kernels::multiply(points, batch, classifier.weights);
    if (!classifier.landmarks.empty()) {
      const Points rows = points.slice(batch).with_layout(classifier.landmarks.sparse);
      const Points values = kernel.against(rows);
      kernels::add_scaled(products.values, 1, kernels::multiply(values, classifier.coefficients).values);
    }
    for (size_t row = 0; row < batch.size(); ++row) {
      const std::span<float> scores = products.values_of(row);
      loss.to_scores(scores);
      predictions.labels.push_back(static_cast<int32_t>(std::ranges::max_element(scores) - scores.begin()));
      predictions.scores.insert(predictions.scores.end(), scores.begin(), scores.end());
    }
    if (on_progress) on_progress(batch.end);
  }
  return predictions;
}

}  // namespace aitch
