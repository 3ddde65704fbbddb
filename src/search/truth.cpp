#include "search/truth.hpp"

#include "kernels/random.hpp"
#include "scores/scoring.hpp"

namespace aitch {
namespace {

constexpr size_t checking_queries = 240;  // kept from tuning, for the recall that is reported

/// Large corpora can afford a finer estimate, and gain more by a tight margin.
size_t tuning_queries(const Workload& workload) {
  constexpr size_t one_query_in = 4000, usual = 480, most = 1920;
  constexpr size_t most_neighbors = 200000, fewest = 60;  // long lists are replicated, and each says more of the recall
  const size_t affordable = std::clamp<size_t>(workload.queries.total() / one_query_in, usual, most);
  return std::min(affordable, std::max(fewest, most_neighbors / workload.settings.k));
}

/// The `count` nearest to each query at `positions`.
Truth search_sample(const Workload& workload, const LocalSearch& search, std::span<const int64_t> positions,
                    size_t count) {
  Communicator& comm = workload.context.comm;
  std::vector<int64_t> ascending(positions.begin(), positions.end()), own, local;
  std::ranges::sort(ascending);
  for (const int64_t position : ascending) {
    if (!workload.queries.mine.contains(position)) continue;
    local.push_back(position - workload.queries.mine.first);
    own.push_back(workload.is_graph ? position : -1);
  }
  const NeighborLists mine = search_all_ranks(comm, search, workload.queries.points.take(local), own, count);
  const std::vector<Neighbor> all = comm.concatenate(mine.entries());
  Truth truth{{positions.begin(), positions.end()}, NeighborLists(positions.size(), count)};
  for (size_t i = 0; i < positions.size(); ++i) {
    const size_t place = std::ranges::lower_bound(ascending, positions[i]) - ascending.begin();
    truth.neighbors.offer(i, std::span(all).subspan(place * count, count));
  }
  return truth;
}

/// Some of its queries, with lists cut to `length`.
Truth part_of(const Truth& truth, Range queries, size_t length) {
  Truth part{{truth.positions.begin() + queries.first, truth.positions.begin() + queries.end},
             NeighborLists(queries.size(), length)};
  for (size_t i = 0; i < queries.size(); ++i) part.neighbors.offer(i, truth.neighbors[queries.first + i]);
  return part;
}

}  // namespace

size_t Calibration::size(const Workload& workload) { return tuning_queries(workload) + checking_queries; }

Calibration calibrate(const Workload& workload, bool with_tuning, const LocalSearch& search) {
  const auto phase = workload.context.monitor.phase("sample");
  const size_t k = workload.settings.k;
  const std::vector<int64_t> sample =
      sample_without_replacement(workload.queries.total(), with_tuning ? Calibration::size(workload) : checking_queries,
                                 random_key(workload.context.seed, "knn.calibration"));
  const ExactIndex index(workload.corpus.distance, workload.corpus.points, workload.corpus.mine.first,
                         workload.surplus);
  if (!with_tuning) return {.checking = search_sample(workload, search_in(index), sample, k)};

  // Runners-up show which rows a sketch could mistake for neighbours. Every trial of a sketch ranks them all, so their
  // total is bounded.
  constexpr size_t spare_runners_up = 28, most_rivals = 6000, fewest_rivalled = 4, most_rivalled = 120;
  const size_t with_runners_up =
      std::min<size_t>(2 * k + spare_runners_up, workload.candidates - (workload.is_graph ? 1 : 0));
  const size_t checked = std::min(checking_queries, sample.size() / 3);
  const Range rivalled =
      batch_at(checked, std::clamp(most_rivals / with_runners_up, fewest_rivalled, most_rivalled), sample.size());
  // A search by bounds pays for every place in a list, and an index pays for every pass over the corpus.
  const Truth all = search ? search_sample(workload, search, sample, k)
                           : search_sample(workload, search_in(index), sample, with_runners_up);
  return {part_of(all, batch_at(checked, sample.size(), sample.size()), k),
          search ? search_sample(workload, search, std::span(sample).subspan(checked, rivalled.size()), with_runners_up)
                 : part_of(all, rivalled, with_runners_up),
          part_of(all, batch_at(0, checked, checked), k)};
}

void measure_recall(const SearchTask& task, const Truth& truth, SearchReport& report) {
  constexpr float rounding = 2e-6F;
  std::vector<double> recalls;
  for (size_t i = 0; i < truth.positions.size(); ++i) {
    if (!task.queries.mine.contains(truth.positions[i])) continue;
    // A resumed answer may have been rounded by another CPU, so its distance alone does not say whether it is true.
    const float limit = truth.neighbors[i].back().distance * (1 + rounding);
    const auto found = std::ranges::count_if(task.answers[truth.positions[i] - task.queries.mine.first],
                                             [&](const Neighbor& answer) { return answer.distance <= limit; });
    recalls.push_back(static_cast<double>(found) / static_cast<double>(task.settings.k));
  }
  const Estimate recall = estimate_mean(task.context.comm, recalls);
  report.recall = recall.mean;
  report.recall_error = recall.error;
  report.recall_sample = recall.count;
}

}  // namespace aitch
