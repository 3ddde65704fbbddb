#pragma once

#include "aitch/settings.hpp"
#include "api/learn.hpp"
#include "api/metric_choice.hpp"

namespace aitch {

/// One of a job's result files.
struct Output {
  std::string path;
  Identity identity;
  bool finished = false;
};

/// The first stage of a job that fills a folder: a metric that is learned or given, and kept in a model file.
/// Everything but the accessors is collective.
class ModelStage {
 public:
  /// Checks the settings, and reads a model that was given.
  ModelStage(Job& job, MetricSettings metric, LearnSettings learn, LearnedFor use = LearnedFor::itself);

  /// Null if the metric is to be learned.
  const MetricChoice* given() const { return given_ ? &*given_ : nullptr; }
  const ExpectedBins* expected_bins() const { return given_ ? given_->expected_bins() : nullptr; }
  size_t components() const { return given_ ? given_->components() : metric_.components.value_or(0); }

  /// The model file that is to be at `path`. It counts as finished if it is the very file that was given.
  Output plan(Input& input, const std::string& path);
  /// What decides the mapped rows, and so every later stage.
  Identity identity_of_rows(const Output& model) const;
  /// Writes the model unless it is finished, and returns its metric.
  Metric produce(Input& input, const Output& model);

 private:
  Job& job_;
  MetricSettings metric_;
  LearnSettings learn_;
  LearnedFor use_;
  std::optional<MetricChoice> given_;
  std::optional<Metric> resolved_;
};

}  // namespace aitch
