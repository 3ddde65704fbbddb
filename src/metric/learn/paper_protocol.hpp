#pragma once

#include "metric/learn/fit.hpp"

namespace aitch {

struct PaperProtocol {
  std::string grid = "short";  // or full; or one, for a single middling setting
  size_t clusters = 10;        // of the K-medoids runs that judge a setting
  PaperSchedule schedule;
};

struct GridPoint {
  PaperSetting setting;
  Fit fit;
  std::optional<double> davies_bouldin;  // absent if there was no choice to make
};

struct GridSearch {
  std::vector<GridPoint> points;
  size_t best = 0;
};

/// Collective. Le and Cuturi's protocol: fits each setting of the grid to a bounded sample, and prefers the one whose
/// K-medoids clusters have the lowest Davies-Bouldin index.
GridSearch search_paper_grid(const Context& context, Corpus& corpus, bool learn_alpha, const PaperProtocol& protocol);

}  // namespace aitch
