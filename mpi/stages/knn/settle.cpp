#include "stages/knn/settle.hpp"

#include "core/prefetch.hpp"

namespace aitch {

NeighborLists Settler::measure(std::span<const Candidates> held) {
  constexpr size_t ahead = 6;  // rows on their way from memory
  const int64_t first_id = store_.owners.of(task_.context.comm.rank()).first;
  Buffer<uint32_t> rows;
  for (const Candidates& candidates : held) {
    for (const int64_t id : candidates.ids) rows.push_back(store_.rows[id - first_id]);
  }
  measured_ += rows.size();

  NeighborLists lists(held.size(), task_.settings.k);
  for (size_t query = 0, i = 0; query < held.size(); ++query) {
    for (const size_t end = i + held[query].ids.size(); i < end; ++i) {
      if (i + ahead < rows.size()) {
        __builtin_prefetch(&store_.positions[rows[i + ahead]]);
        prefetch(store_.points[rows[i + ahead]].values);
      }
      const int64_t position = store_.positions[rows[i]];
      if (position == held[query].own_position) continue;
      lists.offer(
          query,
          {distance(task_.corpus.distance, held[query].query, store_.points[rows[i]], store_.points.bins), position});
    }
  }
  return lists;
}

NeighborLists Settler::begin(std::span<const Candidates> batch, std::vector<Message>& requests) {
  const Communicator& comm = task_.context.comm;
  std::vector<Candidates> held(batch.begin(), batch.end());
  for (size_t query = 0; query < batch.size(); ++query) {
    held[query].ids = {};
    for (std::span<const int64_t> rest = batch[query].ids; !rest.empty();) {
      const int owner = store_.owners.owner(rest[0]);
      const std::span<const int64_t> ids(rest.begin(), std::ranges::lower_bound(rest, store_.owners.of(owner).end));
      rest = rest.subspan(ids.size());
      if (owner == comm.rank()) {
        held[query].ids = ids;
        continue;
      }
      requests[owner].put(std::array{static_cast<int64_t>(query), batch[query].own_position});
      requests[owner].put_row(batch[query].query);
      requests[owner].put_array(ids);
    }
  }
  return measure(held);
}

std::vector<Message> Settler::serve(std::vector<Message> requests) {
  const size_t at_once = divide_up(4096, task_.settings.k);
  std::vector<Message> replies(requests.size());
  for (size_t rank = 0; rank < requests.size(); ++rank) {
    for (Message request = std::move(requests[rank]); request.has_more();) {
      std::vector<int64_t> queries;
      std::vector<Candidates> visitors;
      while (request.has_more() && visitors.size() < at_once) {
        const auto [query, own_position] = request.take<std::array<int64_t, 2>>();
        queries.push_back(query);
        visitors.push_back(
            {request.take_row<float>(store_.points.sparse), own_position, request.take_array<int64_t>()});
      }
      const NeighborLists found = measure(visitors);
      for (size_t i = 0; i < queries.size(); ++i) {
        replies[rank].put(queries[i]);
        replies[rank].put_array(found[i].first(std::min(visitors[i].ids.size(), found.k())));
      }
    }
  }
  return replies;
}

void Settler::finish(NeighborLists& lists, std::vector<Message> replies) {
  for (Message& reply : replies) {
    while (reply.has_more()) {
      const auto query = reply.take<int64_t>();
      lists.offer(query, reply.take_array<Neighbor>());
    }
  }
}

}  // namespace aitch
