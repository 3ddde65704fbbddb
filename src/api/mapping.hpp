#pragma once

#include "api/metric_choice.hpp"

namespace aitch {

struct Embedding;

struct EmbedSettings {
  std::string kind;  // normals, or empty for histograms
  bool standardize = false;
  std::optional<int64_t> truncation, sweeps;

  bool has_options() const { return standardize || truncation || sweeps; }
  bool any_given() const { return !kind.empty() || has_options(); }
};

/// How kernel and classify take rows to where heat spreads: histograms by a metric, or ordinary points by an embedding.
/// A job calls prepare(), claims its output under identity(), and then calls fit() and load(). Those are collective.
class Mapping {
 public:
  virtual ~Mapping() = default;

  /// The user's settings, for this kind of rows.
  virtual InputSettings reading(InputSettings settings) const { return settings; }
  /// Those of a saved model, or null.
  virtual const ExpectedBins* expected_bins() const = 0;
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
  virtual void add_to(ResultWriter& writer) const = 0;
  virtual void summarize(Json& /*summary*/) const {}
};

/// Collective. Reads the model, if there is one, and refuses settings that do not go together.
std::unique_ptr<Mapping> choose_mapping(Job& job, const MetricSettings& metric, const EmbedSettings& embed);

}  // namespace aitch
