#pragma once

#include <optional>

#include "metric/learn/judge.hpp"

namespace aitch {

enum class Criterion { agreement, davies_bouldin, labels };

struct SelectionSettings {
  Criterion criterion = Criterion::agreement;
  size_t clusters = 10;             // for Criterion::davies_bouldin
  std::span<const int32_t> labels;  // for Criterion::labels; see label_judge
  bool try_as_fitted = false;       // whether the fitted parameters, unchanged, are a candidate too
  bool brisk = false;               // whether a quarter of a round's trials may settle what is beyond doubt
};

enum class Verdict { taken, outscored, no_clear_gain, predicts_worse, follows_totals };

/// One move that was tried, on the rows for choosing.
struct TriedMove {
  std::string step;  // weights, alpha or refinement
  std::string name;
  std::string meaning;
  double score = 0;
  Measured gain;  // over the metric that it would replace
  double prediction = 0;
  double total_tracking = 0;
  Verdict verdict = Verdict::no_clear_gain;
};

/// The last candidate against Fisher, on rows that no choice has seen.
struct GuardResult {
  size_t rows = 0;
  double fisher = 0;
  double candidate = 0;
  Measured gain;
  bool passed = false;
};

struct Selection {
  Metric selected;  // before refinement
  Metric refined;   // before the guard
  Metric metric;    // the result, which learn_metric moves out
  size_t rows = 0;
  size_t trials = 0;
  std::vector<TriedMove> moves;      // the first is Fisher itself
  std::optional<GuardResult> guard;  // absent if no move was taken
};

/// Why no score without labels means anything on this corpus, if that is so.
std::optional<std::string> too_small_to_select(const CorpusStatistics& statistics);

/// Collective. Starts from Fisher, and takes each move that clearly pays: weights along the direction of
/// `fitted.lambda` or of idf, a lower alpha, and weights by each bin's reliability. Goes back to Fisher unless the
/// gain holds on fresh rows. Saves a checkpoint between rounds of trials.
Selection select_metric(const Context& context, Corpus& corpus, const Metric& fitted,
                        const SelectionSettings& settings);

}  // namespace aitch
