#pragma once

#include "api/input.hpp"

namespace aitch {

struct MetricSettings {
  std::string model;
  std::string name;
  std::optional<double> pseudocount;
  std::optional<int64_t> components;

  void validate() const;
  bool given() const { return !model.empty() || !name.empty(); }
};

/// The metric that a user asked for, which takes two steps to get, since a model says which bins DATA must have:
///
///     MetricChoice choice(job, metric_options);
///     Input input(job, input_options, output, choice.expected_bins());
///     Metric metric = choice.resolve(input);
class MetricChoice {
 public:
  /// Collective. Reads the model, if there is one. Refuses both, or neither, of -m and --metric.
  MetricChoice(Job& job, MetricSettings options);

  const ExpectedBins* expected_bins() const { return bins_ ? &*bins_ : nullptr; }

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
  Job& job_;
  MetricSettings options_;
  std::optional<Metric> stored_;
  std::optional<ExpectedBins> bins_;
};

}  // namespace aitch
