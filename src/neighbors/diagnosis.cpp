#include "neighbors/diagnosis.hpp"

#include <cmath>

#include "parallel/exact_sums.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

/// For each of this rank's corpus rows: the lists that hold it, and the sum of their queries' log totals.
struct Mentions {
  std::vector<int64_t> lists;
  std::vector<int64_t> query_totals;  // fixed-point, so that the order of arrival does not matter
};

constexpr double fixed_point = 1 << 16;
constexpr double hub_factor = 5;        // times the mean number of lists
constexpr double least_mean_lists = 4;  // below, chance alone would make hubs
constexpr double least_spread = 0.01;   // of log totals; below, they are equal but for rounding

Mentions count_mentions(Communicator& comm, const NeighborLists& neighbors, const Shard& corpus, const Shard& queries) {
  Mentions mentions{std::vector<int64_t>(corpus.mine.size()), std::vector<int64_t>(corpus.mine.size())};
  const auto count = [&](int /*from*/, int64_t position, int64_t total) {
    ++mentions.lists[position - corpus.mine.first];
    mentions.query_totals[position - corpus.mine.first] += total;
  };
  Records<int64_t, int64_t> elsewhere(comm);
  const size_t step = divide_up(size_t{1} << 18, neighbors.k());
  for (size_t first = 0, most = comm.max(static_cast<int64_t>(neighbors.size())); first < most; first += step) {
    for (size_t query = first; query < std::min(first + step, neighbors.size()); ++query) {
      const auto total = static_cast<int64_t>(queries.log_totals[query] * fixed_point);
      for (const Neighbor& neighbor : neighbors[query]) {
        if (corpus.mine.contains(neighbor.position)) {
          count(0, neighbor.position, total);
        } else {
          elsewhere.post(corpus.positions.owner(neighbor.position), neighbor.position, total);
        }
      }
    }
    elsewhere.deliver().for_each(count);
  }
  return mentions;
}

}  // namespace

GraphDiagnosis diagnose(Communicator& comm, const NeighborLists& neighbors, const Shard& corpus, const Shard& queries) {
  const Mentions mentions = count_mentions(comm, neighbors, corpus, queries);
  const auto k = static_cast<double>(neighbors.k()), places = k * static_cast<double>(queries.total());
  const double hub_from = hub_factor * std::max({places / static_cast<double>(corpus.total()), k, least_mean_lists});

  enum { hubs, hub_places, own, own_squared, other, other_squared, product, sum_count };
  ExactSums sums(sum_count);
  for (const double total : queries.log_totals) sums.add(std::array{k * total, k * total * total}, own);
  for (size_t row = 0; row < mentions.lists.size(); ++row) {
    const auto lists = static_cast<double>(mentions.lists[row]);
    const double total = corpus.log_totals[row];
    if (lists > hub_from) sums.add(std::array{1.0, lists}, hubs);
    sums.add(std::array{lists * total, lists * total * total,
                        total * static_cast<double>(mentions.query_totals[row]) / fixed_point},
             other);
  }
  std::vector<double> mean = sums.totals(comm);
  GraphDiagnosis diagnosis{static_cast<int64_t>(mean[hubs])};
  for (double& value : mean) value /= places;
  diagnosis.hub_share = mean[hub_places];
  diagnosis.total_spread = std::sqrt(std::max(0.0, mean[own_squared] - mean[own] * mean[own]));
  const double other_spread = std::sqrt(std::max(0.0, mean[other_squared] - mean[other] * mean[other]));
  if (diagnosis.total_spread > least_spread) diagnosis.total_shift = (mean[other] - mean[own]) / diagnosis.total_spread;
  if (std::min(diagnosis.total_spread, other_spread) > least_spread) {
    diagnosis.total_correlation = (mean[product] - mean[own] * mean[other]) / (diagnosis.total_spread * other_spread);
  }
  return diagnosis;
}

}  // namespace aitch
