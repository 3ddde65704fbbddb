#pragma once

#include "aitch/settings.hpp"
#include "metric/learn/model_step.hpp"
#include "metric/metric_choice.hpp"

namespace aitch {

/// The first step of an atlas or a run: a metric that is learned or given. Everything but the accessors is collective.
class ModelStage {
 public:
  /// Checks the settings, and reads a model that was given.
  ModelStage(const Context& context, MetricSettings metric, LearnSettings learn, LearnedFor use = LearnedFor::itself);

  /// Null if the metric is to be learned.
  const MetricChoice* given() const { return given_ ? &*given_ : nullptr; }
  const Bins* expected_bins() const { return given_ ? given_->expected_bins() : nullptr; }
  size_t components() const { return given_ ? given_->components() : metric_.components.value_or(0); }

  Step plan(Store& store, Input& input);
  /// What decides the mapped rows, and so every later step.
  Identity identity_of_rows(const Step& step) const;
  Bundle make(Input& input, const Step& step) const;
  Metric metric(Input& input, const Bundle& model) const;

 private:
  Context context_;
  MetricSettings metric_;
  LearnSettings learn_;
  LearnedFor use_;
  std::optional<MetricChoice> given_;
  std::optional<Metric> resolved_;
};

}  // namespace aitch
