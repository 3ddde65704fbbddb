#include "metric/learn/used_bins.hpp"

#include "kernels/elementwise.hpp"

namespace aitch {

bool UsedBins::pays(const RowSource& source, const CorpusStatistics& statistics) {
  return source.sparse() && source.bins() > many_bins &&
         2 * std::ranges::count(statistics.rows_using_bin, 0) > source.bins();
}

UsedBins::UsedBins(const RowSource& source, const CorpusStatistics& statistics) : source_(source) {
  const std::vector<int64_t>& users = statistics.rows_using_bin;
  stand_in_ = std::ranges::find(users, 0) - users.begin();
  for (size_t bin = 0; bin < users.size(); ++bin) {
    if (users[bin] > 0 || bin == stand_in_) kept_.push_back(static_cast<int32_t>(bin));
  }
}

Counts UsedBins::narrowed(Counts counts) const {
  for (int32_t& bin : counts.indices) bin = static_cast<int32_t>(std::ranges::lower_bound(kept_, bin) - kept_.begin());
  counts.bins = kept_.size();
  return counts;
}

void UsedBins::widen(std::vector<double>& values) const {
  std::vector<double> all(source_.bins(), values[stand_in_]);
  for (size_t place = 0; place < kept_.size(); ++place) all[kept_[place]] = values[place];
  values = std::move(all);
}

void UsedBins::widen(Metric& metric) const {
  widen(metric.alpha);
  widen(metric.lambda);
  kernels::divide(metric.lambda, kernels::sum(metric.lambda), metric.lambda);
}

void UsedBins::widen(LearnedModel& model) const {
  widen(model.metric);
  widen(model.fit.parameters.log_alpha);
  widen(model.fit.parameters.log_lambda);
  if (!model.selection) return;
  widen(model.selection->selected);
  widen(model.selection->refined);
}

}  // namespace aitch
