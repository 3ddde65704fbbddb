#include "stages/knn/truth.hpp"

#include "kernels/random.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

constexpr size_t checking_queries = 240;

/// Large corpora can afford a finer estimate, and gain more by a tight margin.
size_t tuning_queries(const SearchTask& task) {
  const size_t affordable = std::clamp<size_t>(task.queries.total() / 4000, 480, 1920);
  return std::min(affordable, std::max<size_t>(60, 200000 / task.settings.k));
}

/// The `count` nearest to each query at the ascending `positions`.
NeighborLists search_sample(const SearchTask& task, const LocalSearch& search, std::span<const int64_t> positions,
                            size_t count) {
  Communicator& comm = task.context.comm;
  std::vector<int64_t> own, local;
  for (const int64_t position : positions) {
    if (!task.queries.mine.contains(position)) continue;
    local.push_back(position - task.queries.mine.first);
    own.push_back(task.is_graph ? position : -1);
  }
  const ExactIndex index(task.corpus.distance, task.corpus.points, task.corpus.mine.first, task.surplus);
  const NeighborLists mine =
      search_all_ranks(comm, search ? search : search_in(index), task.queries.points.take(local), own, count);
  NeighborLists all(positions.size(), count);
  std::ranges::copy(comm.concatenate(mine.entries()), all.entries().begin());
  return all;
}

}  // namespace

size_t Calibration::size(const SearchTask& task) { return tuning_queries(task) + checking_queries; }

Calibration calibrate(const SearchTask& task, bool with_tuning, const LocalSearch& search) {
  const auto phase = task.context.monitor.phase("sample");
  const size_t k = task.settings.k;
  const size_t count = with_tuning ? std::min<size_t>(2 * k + 28, task.candidates - (task.is_graph ? 1 : 0)) : k;
  const std::vector<int64_t> sample =
      sample_without_replacement(task.queries.total(), with_tuning ? Calibration::size(task) : checking_queries,
                                 random_key(task.context.seed, "knn.calibration"));
  std::vector<int64_t> ascending = sample;
  std::ranges::sort(ascending);
  const NeighborLists found = search_sample(task, search, ascending, count);

  const auto truth_of = [&](std::span<const int64_t> positions, size_t length) {
    Truth truth{{positions.begin(), positions.end()}, NeighborLists(positions.size(), length)};
    for (size_t i = 0; i < positions.size(); ++i) {
      truth.neighbors.offer(i, found[std::ranges::lower_bound(ascending, positions[i]) - ascending.begin()]);
    }
    return truth;
  };
  const size_t checked = with_tuning ? std::min(checking_queries, sample.size() / 3) : sample.size();
  return {truth_of(std::span(sample).subspan(checked), count), truth_of(std::span(sample).first(checked), k)};
}

void measure_recall(const SearchTask& task, const Truth& truth, SearchReport& report) {
  std::vector<double> recalls;
  for (size_t i = 0; i < truth.positions.size(); ++i) {
    if (!task.queries.mine.contains(truth.positions[i])) continue;
    const float limit = truth.neighbors[i].back().distance;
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
