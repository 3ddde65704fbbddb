#pragma once

#include "metric/metric_choice.hpp"

namespace aitch {

struct Embedding;

/// How kernel and classify take rows to where heat spreads: histograms by a metric, or ordinary points by an embedding.
/// A job calls prepare(), plans its step under identity(), and then calls fit() and load(). Those are collective.
class Mapping {
 public:
  virtual ~Mapping() = default;

  /// Of the rows to be mapped, such as the bins of a saved model.
  virtual InputNeeds needs() const = 0;
  /// For estimates of memory: the floats that a mapped row takes, or 0 if it keeps its bins.
  virtual size_t components() const = 0;
  /// Refuses a metric with no diffusion kernel, saying that `purpose` needs one.
  virtual void require_curved(const std::string& /*purpose*/) const {}

  virtual void prepare(Input& /*input*/) {}
  /// That of the input, with what decides the mapping.
  virtual Identity identity(Input& input) const = 0;
  /// The long work, which keeps checkpoints. A saved model needs none.
  virtual void fit(Input& /*input*/) {}
  virtual Shard load(Input& input) const = 0;

  virtual std::string name() const = 0;
  /// One of these two is null.
  virtual const Metric* metric() const { return nullptr; }
  virtual std::shared_ptr<const Embedding> embedding() const { return nullptr; }

  /// Makes a result serve as a model.
  virtual void add_to(BundleWriter& writer) const = 0;
  virtual void summarize(Json& /*summary*/) const {}
};

/// Collective. Reads the model, if there is one, and refuses settings that do not go together.
std::unique_ptr<Mapping> choose_mapping(const Context& context, const MetricSettings& metric,
                                        const EmbedSettings& embed);

}  // namespace aitch
