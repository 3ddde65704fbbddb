#include "search/rerank.hpp"

#include "core/prefetch.hpp"

namespace aitch {

NeighborLists Reranker::measure(std::span<const Candidates> held) {
  constexpr size_t ahead = 6;  // rows on their way from memory
  const int64_t first_id = store_.owners.of(task_.context.comm.rank()).first;
  Buffer<uint32_t> rows;
  for (const Candidates& candidates : held) {
    for (const int64_t id : candidates.ids) rows.push_back(store_.rows[id - first_id]);
  }
  measured_ += rows.size();

  NeighborLists lists(held.size(), task_.settings.k);
  std::vector<Neighbor> measured;
  for (size_t query = 0, i = 0; query < held.size(); ++query) {
    for (const size_t end = i + held[query].ids.size(); i < end; ++i) {
      if (i + ahead < rows.size()) {
        __builtin_prefetch(&store_.positions[rows[i + ahead]]);
        prefetch(store_.points[rows[i + ahead]].values);
      }
      const int64_t position = store_.positions[rows[i]];
      if (position == held[query].own_position) continue;
      measured.emplace_back(
          distance(task_.corpus.distance, held[query].query, store_.points[rows[i]], store_.points.bins), position);
    }
    lists.offer(query, measured);
    measured.clear();
  }
  return lists;
}

NeighborLists Reranker::begin(std::span<const Candidates> batch, Requests& requests) {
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
      requests.post(owner, static_cast<int64_t>(query), batch[query].own_position, batch[query].query, ids);
    }
  }
  return measure(held);
}

void Reranker::serve(Requests requests, Replies& replies) {
  constexpr size_t neighbors_at_once = 4096;
  std::vector<std::pair<int, int64_t>> askers;
  std::vector<Candidates> visitors;
  const auto answer_all = [&] {
    const NeighborLists found = measure(visitors);
    for (size_t i = 0; i < askers.size(); ++i) {
      replies.post(askers[i].first, askers[i].second, found[i].first(std::min(visitors[i].ids.size(), found.k())));
    }
    askers.clear();
    visitors.clear();
  };
  requests.for_each([&](int from, int64_t query, int64_t own_position, PointView point, std::span<const int64_t> ids) {
    askers.emplace_back(from, query);
    visitors.push_back({point, own_position, ids});
    if (visitors.size() * task_.settings.k >= neighbors_at_once) answer_all();
  });
  answer_all();
}

void Reranker::finish(NeighborLists& lists, Replies replies) {
  replies.for_each([&](int, int64_t query, std::span<const Neighbor> found) { lists.offer(query, found); });
}

}  // namespace aitch
