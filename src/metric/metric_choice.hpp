#pragma once

#include "table/input.hpp"

namespace aitch {

/// The bins that a model, or a result under one, is for. Their count is 0 if it does not say.
Bins bins_of_model(const Bundle& model, const Metric& metric);

/// The metric that a user asked for, which takes two steps to get, since a model says which bins DATA must have:
///
///     MetricChoice choice(context, settings);
///     Input input(store, rows, {choice.expected_bins()});
///     Metric metric = choice.resolve(input);
class MetricChoice {
 public:
  /// Collective. Reads the model, if there is one. Refuses both, or neither, of a model and a name.
  MetricChoice(const Context& context, MetricSettings options);
  MetricChoice(const Context& context, const Bundle& model, std::optional<int64_t> components = {});

  const Bins* expected_bins() const { return bins_ ? &*bins_ : nullptr; }

  /// The model's metric, if there is a model.
  const Metric* stored() const { return stored_ ? &*stored_ : nullptr; }
  Distance distance() const { return stored_ ? stored_->distance : fixed_metric_distance(options_.name); }
  /// 0 without denoising.
  size_t components() const;

  /// What `earlier` has that this choice contradicts, such as "--metric fisher"; empty if nothing. What a corpus
  /// decides (idf, the pseudocount, the projection) is not compared.
  std::string difference_from(const Metric& earlier) const;

  /// Refuses a metric that is not an angle, saying that `purpose` needs one.
  void require_angular(const std::string& purpose) const;

  /// Collective. Surveys the corpus if the metric needs it, and fits the projection for --components.
  Metric resolve(Input& input) const;
  /// That of the input, with what decides its `resolved` metric. The bits of that would not do: weights and
  /// projections that are fitted to the data round differently on another type of CPU.
  Identity identity(Input& input, const Metric& resolved) const;

 private:
  Context context_;
  MetricSettings options_;
  std::optional<Metric> stored_;
  std::optional<Bins> bins_;
};

/// Collective. The whole job of mapping rows to unit vectors.
Bundle transform_rows(Store& store, const Histograms& rows, const MetricSettings& settings);

}  // namespace aitch
