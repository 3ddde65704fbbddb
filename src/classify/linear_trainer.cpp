#include "classify/diffusion.hpp"
#include "classify/lbfgs.hpp"
#include "classify/trainer.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "metric/principal_axes.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

/// One block of rows, with a row for each bin that it uses.
struct Block {
  Range rows;
  std::vector<int32_t> bins;
  Points by_bin;  // sparse rows only
};

Block make_block(const Points& points, Range rows) {
  Block block{rows};
  if (!points.sparse) return block;
  Points narrow = points.slice(rows);
  block.bins.assign(narrow.indices.begin(), narrow.indices.end());
  std::ranges::sort(block.bins);
  block.bins.erase(std::unique(block.bins.begin(), block.bins.end()), block.bins.end());
  block.bins.shrink_to_fit();
  for (int32_t& bin : narrow.indices) {
    bin = static_cast<int32_t>(std::ranges::lower_bound(block.bins, bin) - block.bins.begin());
  }
  narrow.bins = block.bins.size();
  block.by_bin = narrow.transposed();
  return block;
}

Points as_matrix(std::span<const float> values, size_t columns) {
  Points matrix(columns, false);
  matrix.values.resize(values.size());
  std::ranges::copy(values, matrix.values.begin());
  return matrix;
}

/// A solution has a row of weights for each bin, and then one for each whitened landmark feature.
class LinearTrainer : public Trainer {
 public:
  LinearTrainer(const Context& context, const TrainingSet& set, Loss loss, const Points& landmarks,
                const Embedding* embedding)
      : context_(context),
        set_(set),
        loss_(loss),
        landmarks_(landmarks),
        width_(round_up(set.classes, 8)),  // whole vectors; the spare columns stay zero
        bin_weights_(set.points.bins * width_),
        kernel_(embedding) {
    for (size_t first = 0; first < set.labels.size(); first += TrainingSet::block_rows) {
      blocks_.push_back(make_block(set.points, batch_at(first, TrainingSet::block_rows, set.labels.size())));
    }
  }

  int64_t fit(const Setting& setting, bool on_all_rows, std::vector<float>& solution) override {
    setting_ = setting;
    on_all_rows_ = on_all_rows;
    solution.resize(bin_weights_ + landmarks_.size() * width_);
    if (!landmarks_.empty() &&
        kernel_.move_to(setting, [&](const Diffusion& diffusion) { return compute_kernel(diffusion); })) {
      whitener_ = landmark_whitener(kernel_[blocks_.size()]);
      whitener_transposed_ = whitener_.transposed();
    }
    minimize([&](std::span<const float> point, std::span<float> gradient) { return evaluate(point, gradient); },
             solution);

    const DecisionFunction model = padded_classifier(solution);
    RowLoss loss(loss_, model.weights, set_.classes);
    int64_t right = 0;
    for (size_t index = 0; index < blocks_.size(); ++index) {
      const Points products = products_of(model, index);
      for (size_t i = 0, row = blocks_[index].rows.first; i < products.size(); ++i, ++row) {
        right += set_.validating[row] != 0 && loss.best_class(products[i].values) == set_.labels[row] ? 1 : 0;
      }
    }
    return context_.comm.sum(right);
  }

  DecisionFunction classifier(const std::vector<float>& solution) override {
    DecisionFunction model = padded_classifier(solution);
    model.landmarks = landmarks_;
    for (Points* matrix : {&model.weights, &model.coefficients}) {
      Points narrow(set_.classes, false);
      for (size_t row = 0; row < matrix->size(); ++row) narrow.append({(*matrix)[row].values.first(set_.classes)});
      *matrix = std::move(narrow);
    }
    return model;
  }

 private:
  /// Each block against the landmarks, and last the landmarks themselves.
  std::vector<Points> compute_kernel(const Diffusion& diffusion) const {
    const DiffusionKernel kernel(diffusion, landmarks_);
    std::vector<Points> matrices;
    matrices.reserve(blocks_.size() + 1);
    for (const Block& block : blocks_) matrices.push_back(kernel.against(set_.points, block.rows));
    const Range share = context_.comm.share(static_cast<int64_t>(landmarks_.size()));
    matrices.push_back(context_.comm.concatenate_rows(kernel.against(landmarks_, share)));
    return matrices;
  }

  DecisionFunction padded_classifier(std::span<const float> solution) const {
    DecisionFunction model{loss_, set_.classes, as_matrix(solution.first(bin_weights_), width_)};
    if (landmarks_.empty()) return model;
    model.coefficients = multiply_shared(context_.comm, whitener_, as_matrix(solution.subspan(bin_weights_), width_));
    model.diffusion_time = setting_.time();
    return model;
  }

  Points products_of(const DecisionFunction& model, size_t index) const {
    Points products = kernels::multiply(set_.points, blocks_[index].rows, model.weights);
    if (landmarks_.empty()) return products;
    kernels::add_scaled(products.values, 1, kernels::multiply(kernel_[index], model.coefficients).values);
    return products;
  }

  /// Adds dense features' transpose times `slopes` to the sums from `first` on.
  void add_dense(const Points& features, const Points& slopes, size_t first, ExactSums& sums) const {
    const Points by_class = kernels::multiply(slopes.transposed(), {0, static_cast<int64_t>(set_.classes)}, features);
    for (size_t feature = 0; feature < features.bins; ++feature) {
      for (size_t c = 0; c < set_.classes; ++c) sums.add(first + feature * width_ + c, by_class[c].values[feature]);
    }
  }

  void add_gradient(size_t index, const Points& slopes, ExactSums& sums) const {
    const Block& block = blocks_[index];
    if (!landmarks_.empty()) add_dense(kernel_[index], slopes, bin_weights_, sums);
    if (!set_.points.sparse) return add_dense(set_.points.slice(block.rows), slopes, 0, sums);
    const Points by_bin = kernels::multiply(block.by_bin, slopes);
    for (size_t i = 0; i < block.bins.size(); ++i) {
      for (size_t c = 0; c < set_.classes; ++c) sums.add(block.bins[i] * width_ + c, by_bin.values[i * width_ + c]);
    }
  }

  double evaluate(std::span<const float> solution, std::span<float> gradient) const {
    context_.checkpoint.stop_if_signalled();
    const DecisionFunction model = padded_classifier(solution);
    RowLoss loss(loss_, model.weights, set_.classes);
    ExactSums sums(solution.size() + width_ + 1);  // the gradient, that by each class's length, and the loss
    for (size_t index = 0; index < blocks_.size(); ++index) {
      Points slopes = products_of(model, index);
      std::vector<double> tail(width_ + 1);
      for (size_t i = 0, row = blocks_[index].rows.first; i < slopes.size(); ++i, ++row) {
        if (on_all_rows_ || set_.validating[row] == 0) {
          tail.back() += loss.differentiate(slopes.values_of(i), set_.labels[row], tail);
        } else {
          std::ranges::fill(slopes.values_of(i), 0.0F);
        }
      }
      for (float& slope : slopes.values) slope = std::abs(slope) < 1e-12F ? 0 : slope;  // no slow denormals
      add_gradient(index, slopes, sums);
      tail.back() = std::min(tail.back(), 1e14);  // a wild trial step is refused either way
      sums.add(tail, solution.size());
    }

    const std::vector<double> totals = sums.totals(context_.comm);
    std::copy_n(totals.begin(), gradient.size(), gradient.begin());
    if (!landmarks_.empty()) {
      const std::span<float> by_coefficient = gradient.subspan(bin_weights_);
      std::ranges::copy(multiply_shared(context_.comm, whitener_transposed_, as_matrix(by_coefficient, width_)).values,
                        by_coefficient.begin());
    }
    double squares = 0;
    for (size_t first = 0; first < solution.size(); first += width_) {
      for (size_t c = 0; c < set_.classes; ++c) {
        const double weight = solution[first + c];
        gradient[first + c] += static_cast<float>((setting_.penalty + totals[solution.size() + c]) * weight);
        squares += weight * weight;
      }
    }
    return totals.back() + setting_.penalty / 2 * squares;
  }

  const Context& context_;
  const TrainingSet& set_;
  Loss loss_;
  const Points& landmarks_;
  size_t width_, bin_weights_;
  std::vector<Block> blocks_;
  KernelCache kernel_;
  Points whitener_, whitener_transposed_;
  Setting setting_;
  bool on_all_rows_ = false;
};

}  // namespace

std::unique_ptr<Trainer> make_linear_trainer(const Context& context, const TrainingSet& set, Loss loss,
                                             const Points& landmarks, const Embedding* embedding) {
  return std::make_unique<LinearTrainer>(context, set, loss, landmarks, embedding);
}

}  // namespace aitch
