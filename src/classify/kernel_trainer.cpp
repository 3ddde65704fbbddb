#include "classify/diffusion.hpp"
#include "classify/trainer.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"

namespace aitch {
namespace {

constexpr size_t block_rows = 120;
constexpr size_t most_passes = 40;
constexpr float least_change = 0.003F;  // of a margin; smaller steps are not worth a pass over a row of the kernel
constexpr double tolerance = 0.01;      // on the root mean square of a pass's steps, over the support vectors

/// Coordinate descent on the dual of the hinge loss. A solution has a signed coefficient for each row and class, at
/// most 1 / penalty in size; that bound also keeps it finite where the kernel is not positive definite.
///
/// Each rank holds some columns of the kernel, and the margins of those rows. All ranks take the steps of a block of
/// rows alike, from its margins and its small diagonal block, and then each updates its own margins.
class KernelTrainer : public Trainer {
 public:
  KernelTrainer(const Context& context, const TrainingSet& rows, const Embedding* embedding)
      : context_(context),
        rows_(rows),
        classes_(rows.classes),
        mine_(context.comm.share(rows.total)),
        kernel_(embedding) {}

  int64_t fit(const Setting& setting, bool on_all_rows, std::vector<float>& solution) override {
    setting_ = setting;
    kernel_.move_to(setting, [&](const Diffusion& diffusion) { return compute_kernel(diffusion); });
    const auto bound = static_cast<float>(1 / setting.penalty);
    solution.resize(rows_.total * classes_);
    for (float& coefficient : solution) coefficient = std::clamp(coefficient, -bound, bound);
    margins_ = Points::zeros(classes_, mine_.size());
    spread({0, rows_.total}, solution);

    for (size_t pass = 0; pass < most_passes; ++pass) {
      double squares = 0;
      const uint64_t key = random_key(context_.seed, "classify.blocks", pass);
      for (const int64_t block : sample_without_replacement(static_cast<int64_t>(blocks()), blocks(), key)) {
        const std::vector<float> steps = descend(block, on_all_rows, bound, solution);
        spread(rows_of(block), steps);
        squares += kernels::dot(steps, steps);
      }
      context_.checkpoint.stop_if_signalled();
      const auto support = static_cast<double>(solution.size() - std::ranges::count(solution, 0.0F));
      if (squares <= tolerance * tolerance * support) break;
    }
    return context_.comm.sum(count_right());
  }

  DecisionFunction classifier(const std::vector<float>& solution) override {
    DecisionFunction model{.loss = Loss::squared_hinge,
                           .classes = classes_,
                           .landmarks = Points(rows_.points.bins, rows_.points.sparse),
                           .coefficients = Points(classes_, false),
                           .diffusion_time = setting_.time()};
    for (int64_t row = 0; row < rows_.total; ++row) {
      const std::span<const float> coefficients(&solution[row * classes_], classes_);
      if (std::ranges::count(coefficients, 0.0F) == classes_) continue;
      model.landmarks.append(rows_.points[row]);
      model.coefficients.append({coefficients});
    }
    return model;
  }

 private:
  size_t blocks() const { return divide_up(rows_.total, block_rows); }
  Range rows_of(size_t block) const { return batch_at(block * block_rows, block_rows, rows_.total); }

  /// The diagonal blocks, and last all rows against this rank's.
  std::vector<Points> compute_kernel(const Diffusion& diffusion) const {
    std::vector<Points> matrices;
    matrices.reserve(blocks() + 1);
    for (size_t block = 0; block < blocks(); ++block) {
      matrices.push_back(
          DiffusionKernel(diffusion, rows_.points, rows_of(block)).against(rows_.points, rows_of(block)));
    }
    matrices.push_back(DiffusionKernel(diffusion, rows_.points, mine_).against(rows_.points));
    return matrices;
  }

  /// Adds to this rank's margins what these changes of the coefficients of `rows` do.
  void spread(Range rows, std::span<const float> steps) {
    const Points& kernel = kernel_[blocks()];
    for (size_t i = 0; i < rows.size() && mine_.size() > 0; ++i) {
      for (size_t c = 0; c < classes_; ++c) {
        const float step = steps[i * classes_ + c];
        if (step != 0) kernels::add_scaled(margins_.values_of(c), step, kernel[rows.first + i].values);
      }
    }
  }

  /// Collective. One step for each row of a block and each class, in that order; returns the steps.
  std::vector<float> descend(size_t block, bool on_all_rows, float bound, std::vector<float>& solution) const {
    const Range rows = rows_of(block);
    Points held(classes_, false);
    for (int64_t row = std::max(rows.first, mine_.first); row < std::min(rows.end, mine_.end); ++row) {
      for (size_t c = 0; c < classes_; ++c) held.values.push_back(margins_[c].values[row - mine_.first]);
    }
    Points margins = context_.comm.concatenate_rows(held).transposed();
    std::vector<float> steps(rows.size() * classes_);
    for (size_t i = 0, row = rows.first; i < rows.size(); ++i, ++row) {
      if (!on_all_rows && rows_.validating[row] != 0) continue;
      for (size_t c = 0; c < classes_; ++c) {
        const float sign = rows_.labels[row] == c ? 1 : -1;
        float& coefficient = solution[row * classes_ + c];
        const float best = sign * std::clamp(sign * (coefficient - margins[c].values[i]) + 1, 0.0F, bound);
        if (std::abs(best - coefficient) < least_change * std::min(bound, 1.0F)) continue;
        steps[i * classes_ + c] = best - std::exchange(coefficient, best);
        kernels::add_scaled(margins.values_of(c), steps[i * classes_ + c], kernel_[block][i].values);
      }
    }
    return steps;
  }

  int64_t count_right() const {
    int64_t right = 0;
    for (size_t i = 0, row = mine_.first; i < mine_.size(); ++i, ++row) {
      size_t best = 0;
      for (size_t c = 1; c < classes_; ++c) best = margins_[c].values[i] > margins_[best].values[i] ? c : best;
      right += rows_.validating[row] != 0 && rows_.labels[row] == best ? 1 : 0;
    }
    return right;
  }

  const Context& context_;
  const TrainingSet& rows_;
  size_t classes_;
  Range mine_;
  KernelCache kernel_;
  Points margins_;  // a row for each class
  Setting setting_;
};

}  // namespace

std::unique_ptr<Trainer> make_kernel_trainer(const Context& context, const TrainingSet& rows,
                                             const Embedding* embedding) {
  return std::make_unique<KernelTrainer>(context, rows, embedding);
}

}  // namespace aitch
