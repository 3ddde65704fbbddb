#include "stages/knn/settle.hpp"

#include "core/prefetch.hpp"

namespace aitch {

NeighborLists settle(const SearchTask& task, const CandidateStore& store, std::span<const Candidates> batch,
                     size_t& measured) {
  Communicator& comm = task.context.comm;
  const Range mine = store.owners.of(comm.rank());
  const auto measure = [&](PointView query, int64_t own_position, std::span<const int64_t> ids, NeighborLists& lists,
                           size_t list) {
    for (const int64_t id : ids) {
      const uint32_t row = store.rows[id - mine.first];
      __builtin_prefetch(&store.positions[row]);
      prefetch(store.points[row].values);
    }
    for (const int64_t id : ids) {
      const uint32_t row = store.rows[id - mine.first];
      if (store.positions[row] == own_position) continue;
      lists.offer(list,
                  {distance(task.corpus.distance, query, store.points[row], store.points.bins), store.positions[row]});
    }
    measured += ids.size();
  };

  NeighborLists lists(batch.size(), task.settings.k);
  std::vector<Message> requests(comm.size()), replies(comm.size());
  std::vector<size_t> held(batch.size());
  for (size_t query = 0; query < batch.size(); ++query) {
    std::span<int64_t> ids = batch[query].ids;
    held[query] = std::partition(ids.begin(), ids.end(), [&](int64_t id) { return mine.contains(id); }) - ids.begin();
    ids = ids.subspan(held[query]);
    std::ranges::sort(ids);
    while (!ids.empty()) {
      const int owner = store.owners.owner(ids[0]);
      const size_t theirs = std::ranges::lower_bound(ids, store.owners.of(owner).end) - ids.begin();
      requests[owner].put(std::array{static_cast<int64_t>(query), batch[query].own_position});
      requests[owner].put_row(batch[query].query);
      requests[owner].put_array(ids.first(theirs));
      ids = ids.subspan(theirs);
    }
  }

  // A rank's own queries and its visitors are balanced only in sum, so no exchange may come between them.
  requests = comm.exchange(std::move(requests));
  for (size_t query = 0; query < batch.size(); ++query) {
    measure(batch[query].query, batch[query].own_position, batch[query].ids.first(held[query]), lists, query);
  }
  NeighborLists found(1, task.settings.k);
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (Message request = std::move(requests[rank]); request.has_more();) {
      const auto [query, own_position] = request.take<std::array<int64_t, 2>>();
      const PointView point = request.take_row<float>(store.points.sparse);
      const std::span<const int64_t> ids = request.take_array<int64_t>();
      std::ranges::fill(found.entries(), Neighbor());
      measure(point, own_position, ids, found, 0);
      replies[rank].put(query);
      replies[rank].put_array(found[0].first(std::min(ids.size(), found.k())));
    }
  }
  for (Message& reply : comm.exchange(std::move(replies))) {
    while (reply.has_more()) {
      const auto query = reply.take<int64_t>();
      lists.offer(query, reply.take_array<Neighbor>());
    }
  }
  return lists;
}

}  // namespace aitch
