#include "stages/knn/task.hpp"

namespace aitch {

LocalSearch search_in(const ExactIndex& index) {
  return [&index](const Points& queries, std::span<const int64_t> own_positions, size_t k) {
    return index.search(queries, {0, static_cast<int64_t>(queries.size())}, k, own_positions);
  };
}

NeighborLists search_all_ranks(Communicator& comm, const LocalSearch& search, const Points& queries,
                               std::span<const int64_t> own_positions, size_t k) {
  if (comm.size() == 1) return search(queries, own_positions, k);
  const Partition askers = comm.partition(queries.size());
  const NeighborLists found = search(comm.concatenate_rows(queries), comm.concatenate(own_positions), k);
  std::vector<Message> replies(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Range theirs = askers.of(rank);
    if (theirs.size() > 0) replies[rank].put_array(found.entries().subspan(theirs.first * k, theirs.size() * k));
  }
  NeighborLists merged(queries.size(), k);
  for (Message& reply : comm.exchange(std::move(replies))) {
    if (!reply.has_more()) continue;
    const std::span<const Neighbor> lists = reply.take_array<Neighbor>();
    for (size_t query = 0; query < queries.size(); ++query) merged.offer(query, lists.subspan(query * k, k));
  }
  return merged;
}

void answer_exactly(SearchTask& task, const ExactIndex& index, const Points& points, std::span<const int64_t> positions,
                    std::span<const uint32_t> which) {
  Communicator& comm = task.context.comm;
  const size_t k = task.settings.k, most = comm.max(static_cast<int64_t>(which.size()));
  const size_t row_bytes = comm.max(static_cast<int64_t>(points.bytes() / std::max<size_t>(points.size(), 1) + 1));

  // A batch fits the memory, and takes a second or two, so that a signal is soon heard.
  const size_t effort = follows_chord(task.corpus.distance) ? 1 : 16;
  const size_t by_time = (size_t{1} << 38) / (effort * row_bytes * divide_up(task.candidates, comm.size()));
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

}  // namespace aitch
