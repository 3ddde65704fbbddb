#pragma once

#include "metric/learn/paper_protocol.hpp"
#include "metric/learn/selection.hpp"

namespace aitch {

struct LearnPlan {
  std::string method = "auto";  // or le-cuturi, pfim, lebanon
  /// Without it, the fitted parameters are used as they are.
  std::optional<SelectionSettings> selection = SelectionSettings{};
  /// For auto. Alpha stays at 1, where the chains mix well; selection moves it for all bins at once.
  FitSettings fit{.learn_alpha = false};
  PaperProtocol paper;
};

struct LearnedModel {
  Metric metric;    // as it is used
  Fit fit;          // the one that it came from
  GridSearch grid;  // le-cuturi and pfim only: every setting's fit
  std::optional<Selection> selection;
  std::optional<std::string> too_small;  // why the metric is Fisher's, with nothing fitted or tried
};

/// Collective.
LearnedModel learn_metric(const Context& context, Corpus& corpus, const LearnPlan& settings);

}  // namespace aitch
