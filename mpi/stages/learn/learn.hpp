#pragma once

#include "stages/learn/paper_protocol.hpp"

namespace aitch {

struct LearnSettings {
  std::string method = "le-cuturi";  // or pfim, lebanon
  PaperProtocol paper;
};

struct LearnedModel {
  Metric metric;    // as it is used
  Fit fit;          // the one that it came from
  GridSearch grid;  // le-cuturi and pfim only: every setting's fit
};

/// Collective.
LearnedModel learn_metric(const Context& context, Corpus& corpus, const LearnSettings& settings);

}  // namespace aitch
