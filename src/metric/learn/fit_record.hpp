#pragma once

#include "metric/learn/paper_protocol.hpp"
#include "table/input.hpp"

namespace aitch {

/// What a model file and the printed summary say of a likelihood fit.
class FitRecord {
 public:
  /// `grid` has no points unless the fit was chosen from one.
  FitRecord(const Fit& fit, const GridSearch& grid);

  /// Collective. Adds /fitted, /trace and the `smoothing` attribute. This record outlives the commit.
  void add_to(BundleWriter& writer) const;
  Json summary() const;
  void say(const Context& context) const;

 private:
  const Fit& fit_;
  const GridSearch& grid_;
  Metric fitted_;
  std::vector<int64_t> bins_at_bound_;
  std::vector<std::pair<std::string, std::vector<double>>> trace_;
};

/// The bins that gain and lose most under `metric`: `{"gained": [{"bin", "name", "factor"}], "lost": [...]}`. A factor
/// compares a bin's share of G with its share of x, in the row that is spread as the bins' use is. Unused bins are
/// left out, as are changes under 1%. Collective.
Json weight_changes(Input& input, const Metric& metric);

void say_weight_changes(const Context& context, const Json& changes);

}  // namespace aitch
