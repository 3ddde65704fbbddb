#include "neighbors/within.hpp"

#include <numeric>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "neighbors/index.hpp"
#include "parallel/records.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr size_t estimating_queries = 600;
constexpr double most_pairs_per_query = 1000, harmless_pairs = 2e7;
constexpr double bytes_per_pair = 72;
constexpr size_t shortest_list = 8, longest_list = 1024, list_growth = 8;
constexpr double share_closed_by_lists = 0.97;  // the other queries are searched exactly

using Lists = std::vector<std::vector<Neighbor>>;

/// Searches by distance for the queries of one rank. Everything is collective.
class RangeSearch {
 public:
  RangeSearch(const Context& context, const Shard& corpus, const Shard* queries, double limit)
      : context_(context), corpus_(corpus), queries_(queries == nullptr ? corpus : *queries), limit_(limit) {}

  bool is_graph() const { return &queries_ == &corpus_; }
  size_t others() const { return corpus_.total() - (is_graph() ? 1 : 0); }

  /// Keeps the part of a list that is within the limit, and returns whether there may be more.
  bool keep(std::span<const Neighbor> list, std::vector<Neighbor>& kept) const {
    kept.assign(list.begin(), std::ranges::partition_point(list, [&](Neighbor one) { return one.distance <= limit_; }));
    return kept.size() == list.size() && list.size() < others();
  }

  /// Answers `open` queries exactly, with ever longer lists from `k`. Calls `after_round` with the length that they
  /// had.
  void complete(
      std::vector<uint32_t> open, size_t k, Lists& lists,
      const std::function<void(size_t)>& after_round = [](size_t) {}) const {
    Communicator& comm = context_.comm;
    const ExactIndex index(corpus_.distance, corpus_.points, corpus_.mine.first);
    const size_t row_bytes = comm.max(static_cast<int64_t>(corpus_.points.bytes() / (corpus_.points.size() + 1)));
    for (; comm.any(!open.empty()); k *= list_growth) {
      k = std::min(k, others());
      const size_t step = divide_up(context_.batch_bytes(), comm.size() * (row_bytes + 2 * k * sizeof(Neighbor)));
      std::vector<uint32_t> still_open;
      for (size_t first = 0, most = comm.max(std::ssize(open)); first < most; first += step) {
        const Range batch = batch_at(first, step, open.size());
        const std::span<const uint32_t> some = std::span(open).subspan(batch.first, batch.size());
        std::vector<int64_t> own;
        for (const uint32_t query : some) own.push_back(is_graph() ? corpus_.mine.first + query : -1);
        const NeighborLists found = search_all_ranks(
            comm, search_in(index), queries_.points.take(some).with_layout(corpus_.points.sparse), own, k);
        for (size_t i = 0; i < some.size(); ++i) {
          if (keep(found[i], lists[some[i]])) still_open.push_back(some[i]);
        }
        context_.monitor.progress("exact search", static_cast<double>(first + step), static_cast<double>(most));
        context_.checkpoint.stop_if_signalled();
      }
      open = std::move(still_open);
      after_round(k);
    }
  }

 private:
  const Context& context_;
  const Shard &corpus_, &queries_;
  double limit_;
};

/// Collective. The pairs that there would be in all, from some queries and some rows.
double estimate_pairs(const Context& context, const Shard& corpus, const Shard& queries, double limit) {
  constexpr size_t sampled = 300;
  const uint64_t key = random_key(context.seed, "within.estimate");
  const std::vector<int64_t> asked = sample_without_replacement(queries.total(), sampled, key);
  const std::vector<int64_t> offered = sample_without_replacement(corpus.total(), sampled, key + 1);
  const Points some = replicate_rows(context.comm, queries, asked).with_layout(corpus.points.sparse);
  const Points others = replicate_rows(context.comm, corpus, offered);
  int64_t within = 0;
  for (const uint32_t i : numbers_in(context.comm.share(std::ssize(asked)))) {
    for (size_t j = 0; j < others.size(); ++j) {
      const bool is_itself = &queries == &corpus && asked[i] == offered[j];
      within += !is_itself && distance(corpus.distance, some[i], others[j], some.bins) <= limit ? 1 : 0;
    }
  }
  constexpr int64_t fewest_telling = 30;  // fewer could be chance, and say little
  within = context.comm.sum(within);
  return within < fewest_telling ? 0
                                 : static_cast<double>(within) / static_cast<double>(asked.size() * offered.size()) *
                                       static_cast<double>(queries.total()) * static_cast<double>(corpus.total());
}

void refuse_too_many(const Context& context, double pairs, int64_t queries, double limit) {
  if (pairs > std::max(harmless_pairs, most_pairs_per_query * static_cast<double>(queries))) {
    throw InputError(fmt::format(
        "`within` {} would give about {:.0f} pairs, or {:.0f} a row, and aitch lists at most {:.0f} a row; lower it",
        limit, pairs, pairs / static_cast<double>(queries), most_pairs_per_query));
  }
  require_memory(context, {bytes_per_pair * pairs}, fmt::format("listing about {:.0f} pairs", pairs));
}

/// Collective. Adds each pair at its other end too, which also mends most of what a search missed.
void make_mutual(const Context& context, const Shard& corpus, Lists& lists) {
  Lists added(lists.size());
  const size_t step = divide_up(context.batch_bytes(), 64 * longest_list);
  Records<int64_t, Neighbor> reversed(context.comm);
  for (size_t first = 0; first < corpus.positions.largest(); first += step) {
    for (const uint32_t row : numbers_in(batch_at(first, step, lists.size()))) {
      for (const Neighbor& one : lists[row]) {
        reversed.post(corpus.positions.owner(one.position), one.position, {one.distance, corpus.mine.first + row});
      }
    }
    reversed.deliver().for_each([&](int, int64_t position, Neighbor one) {
      const std::vector<Neighbor>& list = lists[position - corpus.mine.first];
      if (!std::binary_search(list.begin(), list.end(), one)) added[position - corpus.mine.first].push_back(one);
    });
  }
  for (size_t row = 0; row < lists.size(); ++row) {
    lists[row].insert(lists[row].end(), added[row].begin(), added[row].end());
    if (!added[row].empty()) std::sort(lists[row].begin(), lists[row].end());
  }
}

/// Some random queries, with all their pairs.
struct PairSample {
  std::vector<uint32_t> mine;
  std::vector<int64_t> my_counts, counts;  // the second of all ranks, ascending
};

/// Collective. Refuses too many pairs.
PairSample sample_pairs(const Context& context, const RangeSearch& search, const Shard& queries, double limit) {
  const auto phase = context.monitor.phase("sample");
  PairSample sample;
  for (const int64_t position :
       sample_without_replacement(queries.total(), estimating_queries, random_key(context.seed, "within.sample"))) {
    if (queries.mine.contains(position)) sample.mine.push_back(static_cast<uint32_t>(position - queries.mine.first));
  }
  Lists lists(queries.mine.size());
  search.complete(sample.mine, shortest_list * list_growth, lists, [&](size_t) {
    sample.my_counts.clear();
    for (const uint32_t query : sample.mine) sample.my_counts.push_back(std::ssize(lists[query]));
    sample.counts = context.comm.concatenate(sample.my_counts);
    const double mean =
        std::accumulate(sample.counts.begin(), sample.counts.end(), 0.0) / static_cast<double>(sample.counts.size());
    refuse_too_many(context, mean * static_cast<double>(queries.total()), queries.total(), limit);
  });
  std::ranges::sort(sample.counts);
  return sample;
}

}  // namespace

Pairs find_pairs(const Context& context, Shard& corpus, const Shard* queries, double limit, SearchSettings settings) {
  Communicator& comm = context.comm;
  const Shard& asked = queries == nullptr ? corpus : *queries;
  const RangeSearch search(context, corpus, queries, limit);
  Lists lists(asked.mine.size());
  Pairs pairs{.report = {"exact"}};
  if (search.others() > 0) {
    refuse_too_many(context, estimate_pairs(context, corpus, asked, limit), asked.total(), limit);
    const PairSample sample = sample_pairs(context, search, asked, limit);
    const size_t usual =
        sample.counts[static_cast<size_t>(share_closed_by_lists * static_cast<double>(sample.counts.size()))];
    settings.k = std::min(std::clamp(usual + 1, shortest_list, longest_list), search.others());
    Index index(context, std::move(corpus), settings);
    index.build(context, queries);
    SearchResult nearest = index.search(context, queries);
    corpus = index.release(context);
    pairs.report = nearest.report;

    const auto phase = context.monitor.phase("within");
    std::vector<uint32_t> open;
    for (uint32_t query = 0; query < lists.size(); ++query) {
      if (search.keep(nearest.neighbors[query], lists[query])) open.push_back(query);
    }
    nearest = {};
    search.complete(open, settings.k * list_growth, lists);
    if (queries == nullptr) make_mutual(context, corpus, lists);

    // The search was tuned for lists, and pairs may be harder. Then nothing but an exact search keeps the promise.
    int64_t found = 0;
    for (const uint32_t query : sample.mine) found += std::ssize(lists[query]);
    const int64_t wanted = std::accumulate(sample.counts.begin(), sample.counts.end(), int64_t{0});
    pairs.report.recall_sample = std::ssize(sample.counts);
    if (wanted > 0) pairs.report.recall = static_cast<double>(comm.sum(found)) / static_cast<double>(wanted);
    if (wanted > 0 && pairs.report.recall < settings.recall && !settings.probes) {
      search.complete(numbers_in({0, std::ssize(lists)}), settings.k, lists);
      pairs.report = {"exact", "a hashed search missed too many pairs"};
    }
  }
  for (std::vector<Neighbor>& list : lists) {
    pairs.neighbors.insert(pairs.neighbors.end(), list.begin(), list.end());
    pairs.offsets.push_back(std::ssize(pairs.neighbors));
    list = {};
  }
  return pairs;
}

std::vector<int64_t> connected_groups(Communicator& comm, const Partition& positions, const Pairs& pairs) {
  const Range mine = positions.of(comm.rank());
  std::vector<int64_t> groups(mine.size()), partners(pairs.neighbors.size());
  std::iota(groups.begin(), groups.end(), mine.first);
  std::ranges::transform(pairs.neighbors, partners.begin(), &Neighbor::position);
  // A row also hands the lowest group that it sees to the head of its own, and heads are followed, so that a long chain
  // takes few rounds (after Shiloach and Vishkin).
  for (std::vector<int64_t> before; comm.any(groups != before);) {
    before = groups;
    const std::vector<int64_t> seen = look_up(comm, positions, groups, partners);
    Records<int64_t, int64_t> lower(comm);
    for (size_t row = 0; row < groups.size(); ++row) {
      for (int64_t pair = pairs.offsets[row]; pair < pairs.offsets[row + 1]; ++pair)
        groups[row] = std::min(groups[row], seen[pair]);
      if (groups[row] < before[row]) lower.post(positions.owner(before[row]), before[row], groups[row]);
    }
    lower.deliver().for_each([&](int, int64_t head, int64_t group) {
      groups[head - mine.first] = std::min(groups[head - mine.first], group);
    });
    groups = look_up(comm, positions, groups, groups);
  }
  return groups;
}

}  // namespace aitch
