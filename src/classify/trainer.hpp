#pragma once

#include <cmath>
#include <memory>

#include "classify/classifier.hpp"
#include "classify/diffusion.hpp"
#include "classify/training_set.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// Minimises the sum of a loss over rows plus `penalty / 2` times the squared length of the weights. Everything is
/// collective, and a result depends on the arguments alone, never on earlier calls.
class Trainer {
 public:
  struct Setting {
    double penalty = 1;
    double widest_time = 0;  // the diffusion time is this, halved so many times
    int halvings = 0;

    double time() const { return std::ldexp(widest_time, -halvings); }
  };

  virtual ~Trainer() = default;

  /// Improves `solution`, which is empty or came from any other setting. Unless `on_all_rows`, the validation rows take
  /// no part. Returns how many of those it then classifies rightly.
  virtual int64_t fit(const Setting& setting, bool on_all_rows, std::vector<float>& solution) = 0;

  /// Of the last fit.
  virtual DecisionFunction classifier(const std::vector<float>& solution) = 0;
};

/// L-BFGS on F(x) and, if there are `landmarks`, on the diffusion kernel against them. Keeps references to both.
std::unique_ptr<Trainer> make_linear_trainer(const Context& context, const TrainingSet& set, Loss loss,
                                             const Points& landmarks, const Embedding* embedding);

/// A support vector machine for each class against the rest, with the diffusion kernel among all `rows`. Those are
/// whole on every rank and in a random order; the kernel matrix is shared out. Keeps a reference to `rows`.
std::unique_ptr<Trainer> make_kernel_trainer(const Context& context, const TrainingSet& rows,
                                             const Embedding* embedding);

/// Matrices of the diffusion kernel, kept at a setting's time.
class KernelCache {
 public:
  /// `embedding` is null on the sphere.
  explicit KernelCache(const Embedding* embedding) : embedding_(embedding) {}

  /// `compute` gives the matrices. Returns whether they changed.
  bool move_to(const Trainer::Setting& setting, const std::function<std::vector<Points>(const Diffusion&)>& compute);

  const Points& operator[](size_t index) const { return matrices_[index]; }

 private:
  const Embedding* embedding_;
  std::vector<Points> matrices_;
  std::optional<Trainer::Setting> held_;
};

}  // namespace aitch
