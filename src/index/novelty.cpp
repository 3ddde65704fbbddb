#include "index/novelty.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"

namespace aitch {

Novelty::Spread Novelty::after(int halvings) {
  if (const auto known = spreads_.find(halvings); known != spreads_.end()) return known->second;
  constexpr size_t most_tried = 160;
  const Anchors& anchors = reference_.anchors();
  std::vector<uint32_t> some;
  for (uint32_t place = 0; place < anchors.size(); place += divide_up(anchors.size(), most_tried))
    some.push_back(place);
  Anchors tried = anchors;
  tried.keep(some);
  const int64_t depth = std::llround(std::ceil(std::ldexp(reference_.head().shallow_total, -halvings)));
  for (size_t row = 0; row < tried.size() && halvings > 0; ++row)
    thin_counts(tried.counts.values_of(row), depth, RandomStream(random_key(0, "query.thinning", halvings), row));

  std::vector<double> scores;
  for (const Answer& answer :
       reference_.answerer(1).answer(reference_.place_anchors(canonical(tried.corrected()), some), tried.rows))
    scores.push_back(answer.outlier_score);
  std::ranges::sort(scores);
  const size_t tenth = scores.size() / 10;
  return spreads_[halvings] = {scores[scores.size() / 2], scores[scores.size() - 1 - tenth] - scores[tenth] + 1e-6};
}

float Novelty::at_usual_depth(float outlier_score, double depth) {
  if (depth >= reference_.head().shallow_total) return outlier_score;
  const double halvings = std::log2(reference_.head().shallow_total / depth), part = halvings - std::floor(halvings);
  const Spread usual = after(0), deeper = after(static_cast<int>(halvings)),
               shallower = after(static_cast<int>(halvings) + 1);
  const double excess = outlier_score - std::lerp(deeper.median, shallower.median, part);
  return static_cast<float>(usual.median + excess * usual.width / std::lerp(deeper.width, shallower.width, part));
}

float Novelty::of(float outlier_score) const {
  const std::vector<float>& saved = reference_.head().outlier_scores;
  return static_cast<float>(std::ranges::lower_bound(saved, outlier_score) - saved.begin()) /
         static_cast<float>(saved.size());
}

double depth_of(RowView<double> row) {
  return kernels::summarize(row.values, {}).whole ? kernels::sum(row.values) : INFINITY;
}

}  // namespace aitch
