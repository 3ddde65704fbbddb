#include <numeric>

#include "parallel/records.hpp"
#include "search/task.hpp"

namespace aitch {
namespace {

constexpr int64_t queries_that_repay_panels = 2000;
constexpr size_t bytes_compared_in_a_second = size_t{1} << 38;
constexpr size_t cost_without_codes = 16;  // at most, of a distance's keys beside plain gaps

/// Collective. Sends each list to the rank that asked its query, which merges it into `merged`.
void return_lists(Communicator& comm, const Partition& askers, std::span<const uint32_t> queries,
                  const NeighborLists& lists, NeighborLists& merged) {
  Records<std::span<const uint32_t>, std::span<const Neighbor>> replies(comm);
  for (size_t first = 0, end = 0; first < queries.size(); first = end) {
    const int asker = askers.owner(queries[first]);
    end = std::ranges::lower_bound(queries, askers.of(asker).end) - queries.begin();
    replies.post(asker, queries.subspan(first, end - first),
                 lists.entries().subspan(first * lists.k(), (end - first) * lists.k()));
  }
  const int64_t my_first = askers.of(comm.rank()).first;
  replies.deliver().for_each([&](int, std::span<const uint32_t> asked, std::span<const Neighbor> found) {
    for (size_t i = 0; i < asked.size(); ++i) {
      merged.offer(asked[i] - my_first, found.subspan(i * lists.k(), lists.k()), true);
    }
  });
}

/// Collective. Answers the queries `which`, of `points` at the query `positions`, exactly and in batches.
void answer_exactly(SearchTask& task, const ExactIndex& index, const Points& points, std::span<const int64_t> positions,
                    std::span<const uint32_t> which) {
  Communicator& comm = task.context.comm;
  const size_t k = task.settings.k, most = comm.max(static_cast<int64_t>(which.size()));
  const size_t row_bytes = comm.max(static_cast<int64_t>(points.bytes() / std::max<size_t>(points.size(), 1) + 1));

  // A batch fits the memory, and takes a second or two, so that a signal is soon heard.
  const size_t effort = follows_chord(task.corpus.distance) ? 1 : cost_without_codes;
  const size_t by_time = bytes_compared_in_a_second / (effort * row_bytes * divide_up(task.candidates, comm.size()));
  const size_t by_memory = task.context.batch_bytes() / (row_bytes + 2 * k * sizeof(Neighbor));
  const size_t step =
      divide_up(std::max<size_t>(1, std::min(std::max(by_time, Panel::max_queries), by_memory)), comm.size());

  for (size_t first = 0; first < most; first += step) {
    const Range range = batch_at(first, step, which.size());
    const std::span<const uint32_t> batch = which.subspan(range.first, range.size());
    std::vector<int64_t> asked;
    for (const uint32_t query : batch) asked.push_back(positions[query]);
    const std::vector<int64_t> own = task.is_graph ? asked : std::vector<int64_t>(asked.size(), -1);
    task.deliver(asked, search_all_ranks(comm, search_in(index), points.take(batch), own, k), SearchTask::finished);
    task.context.monitor.progress("exact search", static_cast<double>(first + step), static_cast<double>(most));
    task.save_if_due();
  }
  const auto asked = static_cast<double>(comm.sum(static_cast<int64_t>(which.size())));
  task.work += asked * static_cast<double>(index.size() * row_bytes) / 4;
}

}  // namespace

LocalSearch search_in(const ExactIndex& index) {
  return [&index](const Points& queries, std::span<const int64_t> own_positions, size_t k) {
    return index.search(queries, {0, static_cast<int64_t>(queries.size())}, k, own_positions);
  };
}

NeighborLists search_all_ranks(Communicator& comm, const LocalSearch& search, const Points& queries,
                               std::span<const int64_t> own_positions, size_t k) {
  if (comm.size() == 1) return search(queries, own_positions, k);
  const Partition askers = comm.partition(queries.size());
  const Points all = comm.concatenate_rows(queries);
  const std::vector<int64_t> own = comm.concatenate(own_positions);

  // One of many ranks holds few of a query's k nearest, and measuring k on each would not scale. So each offers its
  // likely share, and searches again only for the queries that took all of that.
  const size_t share = 2 * divide_up(k, comm.size()) + 2, offered = 2 * share <= k ? share : k;
  const NeighborLists found = search(all, own, offered);
  NeighborLists merged(queries.size(), k);
  return_lists(comm, askers, numbers_in({0, askers.total()}), found, merged);
  if (offered == k) return merged;

  std::vector<Neighbor> limits(queries.size());
  for (size_t query = 0; query < limits.size(); ++query) limits[query] = merged[query].back();
  limits = comm.concatenate(limits);
  std::vector<uint32_t> again;
  std::vector<int64_t> own_again;
  for (uint32_t query = 0; query < limits.size(); ++query) {
    if (!found.full(query) || !(found[query].back() < limits[query])) continue;
    again.push_back(query);
    if (!own.empty()) own_again.push_back(own[query]);
  }
  if (!comm.any(!again.empty())) return merged;
  return_lists(comm, askers, again, again.empty() ? NeighborLists(0, k) : search(all.take(again), own_again, k),
               merged);
  return merged;
}

void fill_short_lists(SearchTask& task, const Points& points, std::span<const int64_t> positions,
                      const std::vector<bool>& left_out) {
  Communicator& comm = task.context.comm;
  std::vector<int64_t> is_short(task.answers.size());
  for (size_t query = 0; query < is_short.size(); ++query) is_short[query] = task.answers.full(query) ? 0 : 1;
  if (!comm.any(std::ranges::count(is_short, 1) > 0)) return;

  const auto phase = task.context.monitor.phase("exact");
  std::vector<int64_t> query_positions(task.queries.mine.size());
  std::iota(query_positions.begin(), query_positions.end(), task.queries.mine.first);
  const std::span<const int64_t> asked = task.is_graph ? positions : query_positions;
  is_short = look_up(comm, task.queries.positions, is_short, asked);
  std::vector<uint32_t> which;
  for (uint32_t query = 0; query < is_short.size(); ++query) {
    if (is_short[query] != 0) which.push_back(query);
  }
  ExactIndex index(task.corpus.distance, points, positions, left_out);
  if (comm.sum(static_cast<int64_t>(which.size())) > queries_that_repay_panels) index.keep_panels();
  answer_exactly(task, index, task.is_graph ? points : task.queries.points, asked, which);
}

}  // namespace aitch
