#include "compare/paired_accuracy.hpp"

#include <cmath>

#include "kernels/random.hpp"
#include "neighbors/index.hpp"
#include "scores/vote.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

/// Collective. The sample is bounded, so each rank takes all of it and searches for its own rows. Cut into shards, it
/// would cost every rank a search for every row.
NeighborLists sample_graph(Communicator& comm, const Shard& sample) {
  Communicator alone = Communicator::self();
  Shard whole = make_shard(alone, sample.distance, comm.concatenate_rows(sample.points));
  NeighborLists lists(sample.mine.size(), scoring_neighbors);
  if (sample.points.empty()) return lists;
  const Shard mine = make_shard(alone, sample.distance, sample.points);
  const SearchResult found =
      find_neighbors(QuietContext(alone), std::move(whole), &mine, {scoring_neighbors + 1, 1, "exact"});
  for (size_t row = 0; row < lists.size(); ++row) {
    for (const Neighbor neighbor : found.neighbors[row]) {
      if (neighbor.position != sample.mine.first + row) lists.offer(row, neighbor);
    }
  }
  return lists;
}

}  // namespace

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
    const Shard shard = make_shard(comm, metric.distance, Mapper(metric).map(counts));
    return vote_outcomes(comm, sample_graph(comm, shard), shard.positions, row_labels, row_labels);
  };
  std::vector<double> outcomes = outcomes_under(first);
  const std::vector<double> others = outcomes_under(second);
  PairedAccuracy result{estimate_mean(comm, outcomes), estimate_mean(comm, others)};
  for (size_t i = 0; i < outcomes.size(); ++i) outcomes[i] -= others[i];
  result.difference = estimate_mean(comm, outcomes);
  return result;
}

}  // namespace aitch
