#include "stages/paired_accuracy.hpp"

#include <cmath>

#include "kernels/random.hpp"
#include "scores/vote.hpp"
#include "simplex/mapper.hpp"
#include "stages/knn/knn.hpp"

namespace aitch {

PairedAccuracy paired_accuracy(const Context& context, Corpus& corpus, std::span<const int32_t> labels,
                               const Metric& first, const Metric& second) {
  Communicator& comm = context.comm;
  const Survey& survey = corpus.survey();
  const auto phase = context.monitor.phase("paired accuracy");
  const auto values_per_row = static_cast<double>(divide_up(survey.stored_values, survey.positions.total()) + 50);
  const auto labelled = comm.sum(std::ranges::count_if(labels, [](int32_t label) { return label >= 0; }));
  const double share = std::sqrt(2.5e10 / values_per_row) / static_cast<double>(std::max<int64_t>(labelled, 1));

  const uint64_t key = random_key(context.seed, "paired accuracy");
  std::vector<int64_t> rows;
  std::vector<int32_t> row_labels;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int64_t row = corpus.my_rows().first + static_cast<int64_t>(i);
    if (labels[i] < 0 || row_lottery(key, row) > share || std::ranges::binary_search(survey.my_empty_rows, row))
      continue;
    rows.push_back(row);
    row_labels.push_back(labels[i]);
  }
  if (comm.sum(static_cast<int64_t>(rows.size())) <= scoring_neighbors) return {};
  Counts counts;
  comm.agree([&] { counts = corpus.source().gather(rows); });

  const auto outcomes_under = [&](const Metric& metric) {
    Shard shard = make_shard(comm, metric.distance, Mapper(metric).map(counts));
    const SearchResult found = find_neighbors(QuietContext(context), shard, nullptr, {scoring_neighbors, 1, "exact"});
    return vote_outcomes(comm, found.neighbors, shard.positions, row_labels, row_labels);
  };
  std::vector<double> outcomes = outcomes_under(first);
  const std::vector<double> others = outcomes_under(second);
  PairedAccuracy result{estimate_mean(comm, outcomes), estimate_mean(comm, others)};
  for (size_t i = 0; i < outcomes.size(); ++i) outcomes[i] -= others[i];
  result.difference = estimate_mean(comm, outcomes);
  return result;
}

}  // namespace aitch
