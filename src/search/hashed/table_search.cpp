#include "search/hashed/table_search.hpp"

#include <deque>

#include "kernels/random.hpp"
#include "search/hashed/buckets.hpp"
#include "search/rerank.hpp"

namespace aitch {
namespace {

/// The work that each bucket will bring its owner, in thousands, estimated from a sample of the queries.
std::vector<int64_t> estimate_loads(const Workload& task, const Table& table, const Plan& plan, const WorkModel& costs,
                                    const EncodedRows& queries) {
  const size_t buckets = table.router->buckets(), sampled_by_rank = 2000;
  const size_t step = std::max<size_t>(1, task.queries.total() / (sampled_by_rank * task.context.comm.size()));
  std::vector<uint32_t> sample;
  for (size_t i = 0; i < queries.order.size(); i += step) sample.push_back(queries.order[i]);
  std::vector<int64_t> loads(buckets);
  for (const uint32_t bucket : queries.route(*table.router, sample, plan.probes)) {
    if (bucket != Router::no_bucket) loads[bucket] += static_cast<int64_t>(step);
  }
  task.context.comm.sum_in_place(loads);

  const double queries_per_row = static_cast<double>(task.queries.total()) / static_cast<double>(task.corpus.total());
  const double per_row =
      queries_per_row * static_cast<double>(plan.shortlist) * (costs.measure + WorkModel::shortlisting) +
      (task.is_graph ? table.router->work(plan.probes) : 0);
  for (uint32_t bucket = 0; bucket < buckets; ++bucket) {
    const auto rows = static_cast<double>(table.lists.size_of(bucket)), visits = static_cast<double>(loads[bucket]);
    loads[bucket] =
        rows == 0 ? 0 : 1 + static_cast<int64_t>((visits * (rows * costs.pair + costs.probe) + rows * per_row) / 1000);
  }
  return loads;
}

struct ScanHeader {
  int64_t query, limit, offset;
};
/// A query's code, with the buckets to scan for it; and the keys that it found there.
using ScanRequests = Records<ScanHeader, RowView<int16_t>, std::span<const uint32_t>>;
using ScanReplies = Records<int64_t, std::span<const int64_t>>;

/// One rank's buckets of one table, and its part in searching them.
class TableSearch {
 public:
  TableSearch(SearchTask& task, const Table& table, const Plan& plan, const WorkModel& costs, const EncodedRows& corpus,
              const Partition& owners)
      : task_(task),
        comm_(task.context.comm),
        table_(table),
        plan_(plan),
        costs_(costs),
        corpus_(corpus),
        owners_(owners) {
    const Range mine = owners.of(comm_.rank());
    const std::vector<int64_t>& starts = table.lists.starts;
    const size_t step = Panel::ideal_columns(corpus.points.sparse);
    for (uint32_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
      const bool filled = starts[bucket] < starts[bucket + 1];
      holders_.push_back(filled ? Holders{owners.owner(starts[bucket]), owners.owner(starts[bucket + 1] - 1)}
                                : Holders{});
      const int64_t end = std::min(starts[bucket + 1], mine.end);
      for (int64_t id = std::max(starts[bucket], mine.first); id < end; id += static_cast<int64_t>(step)) {
        const size_t count = batch_at(id, step, end).size();
        buckets_.add(bucket, corpus.scanning_codes({&corpus.order[id - mine.first], count}),
                     {0, static_cast<int64_t>(count)}, id);
      }
    }
  }

  /// Collective. Answers the batches, of which all ranks have the same number.
  ///
  /// Only the sum of a rank's work for its own queries and for visitors is balanced, so a rank that waited for the
  /// others after each kind would idle. Each step therefore does all four kinds, for four successive batches.
  void answer(const EncodedRows& queries, const std::vector<std::vector<uint32_t>>& batches, int64_t pass) {
    const size_t lag = comm_.size() > 1 ? 1 : 0;
    Reranker reranker(task_, {owners_, corpus_.points, corpus_.positions, corpus_.order});
    std::deque<Shortlists> scanning;
    std::deque<NeighborLists> reranking;
    ScanRequests scan_requests(comm_), to_scan(comm_);
    ScanReplies scan_replies(comm_), shortlisted(comm_);
    Reranker::Requests measure_requests(comm_), to_measure(comm_);
    Reranker::Replies measure_replies(comm_);
    for (size_t step = 0; step < batches.size() + 3 * lag; ++step) {
      serve(std::move(to_scan), scan_replies);
      reranker.serve(std::move(to_measure), measure_replies);
      if (step < batches.size()) scanning.push_back(scan_own_buckets(queries, batches[step], scan_requests));
      if (step >= 2 * lag && !scanning.empty()) {
        reranking.push_back(reranker.begin(
            candidates_of(queries, batches[step - 2 * lag], scanning.front(), shortlisted), measure_requests));
        scanning.pop_front();
      }
      to_scan = scan_requests.deliver();
      shortlisted = scan_replies.deliver();
      to_measure = measure_requests.deliver();
      if (step < 3 * lag) continue;

      Reranker::finish(reranking.front(), measure_replies.deliver());
      std::vector<int64_t> positions;
      for (const uint32_t row : batches[step - 3 * lag]) positions.push_back(queries.positions[row]);
      task_.deliver(positions, reranking.front(), pass);
      reranking.pop_front();
      task_.context.monitor.progress("searching", static_cast<double>(step + 1 - 3 * lag),
                                     static_cast<double>(batches.size()));
      task_.save_if_due();
    }
    task_.work += static_cast<double>(reranker.measured()) * (costs_.measure + WorkModel::shortlisting);
  }

 private:
  /// The ranks that hold parts of a bucket.
  struct Holders {
    int first = 0, last = -1;
    bool include(int rank) const { return first <= rank && rank <= last; }
  };

  void scan(const Codes& codes, std::span<const Visit> visits, Shortlists& shortlists) {
    task_.work += static_cast<double>(buckets_.scan(codes, visits, shortlists)) * costs_.pair +
                  static_cast<double>(visits.size()) * costs_.probe;
  }

  /// The likeliest bucket goes first, and this rank's before others', so that tight limits spare work and traffic.
  Shortlists scan_own_buckets(const EncodedRows& queries, std::span<const uint32_t> batch, ScanRequests& requests) {
    const Codes codes = queries.scanning_codes(batch);
    const std::vector<uint32_t> routes = queries.route(*table_.router, batch, plan_.probes);
    task_.work += static_cast<double>(batch.size()) * table_.router->work(plan_.probes);
    std::vector<Visit> first, rest;
    for (uint32_t query = 0; query < batch.size(); ++query) {
      for (size_t probe = 0; probe < plan_.probes; ++probe) {
        const uint32_t bucket = routes[query * plan_.probes + probe];
        if (bucket == Router::no_bucket || !holders_[bucket].include(comm_.rank())) continue;
        (probe == 0 ? first : rest).push_back({bucket, query});
      }
    }
    Shortlists shortlists(batch.size(), plan_.shortlist);
    scan(codes, first, shortlists);
    scan(codes, rest, shortlists);
    if (comm_.size() > 1) address(codes, routes, shortlists, requests);
    return shortlists;
  }

  /// Merges the other ranks' replies into the shortlists, whose keys then give way to the candidates' ids.
  std::vector<Candidates> candidates_of(const EncodedRows& queries, std::span<const uint32_t> batch,
                                        Shortlists& shortlists, ScanReplies& replies) const {
    replies.for_each([&](int, int64_t query, std::span<const int64_t> keys) { shortlists.add_keys(query, keys); });
    std::vector<Candidates> candidates;
    candidates.reserve(batch.size());
    for (size_t query = 0; query < batch.size(); ++query) {
      const std::span<int64_t> ids = shortlists.keys(query);
      for (int64_t& key : ids) key = Shortlists::id_of(key);
      if (comm_.size() > 1) std::ranges::sort(ids);
      candidates.push_back({queries.points[batch[query]], task_.is_graph ? queries.positions[batch[query]] : -1, ids});
    }
    return candidates;
  }

  /// For each other rank, the queries that probe its buckets, each with those buckets.
  void address(const Codes& codes, std::span<const uint32_t> routes, Shortlists& shortlists,
               ScanRequests& requests) const {
    std::vector<std::vector<uint32_t>> wanted(comm_.size());
    std::vector<int> asked;
    for (size_t query = 0; query < codes.size(); ++query) {
      for (const uint32_t bucket : routes.subspan(query * plan_.probes, plan_.probes)) {
        if (bucket == Router::no_bucket) continue;
        for (int rank = holders_[bucket].first; rank <= holders_[bucket].last; ++rank) {
          if (rank == comm_.rank()) continue;
          if (wanted[rank].empty()) asked.push_back(rank);
          wanted[rank].push_back(bucket);
        }
      }
      if (!asked.empty()) shortlists.keys(query);
      for (const int rank : asked) {
        requests.post(rank, {static_cast<int64_t>(query), shortlists.limit(query), codes.offsets[query]},
                      codes.rows[query], wanted[rank]);
        wanted[rank].clear();
      }
      asked.clear();
    }
  }

  /// Scans for other ranks' queries, a bounded number at a time, and replies with their shortlists.
  void serve(ScanRequests requests, ScanReplies& replies) {
    Codes codes = corpus_.scanning_codes({});
    std::vector<std::pair<int, ScanHeader>> askers;
    std::vector<Visit> visits;
    const auto answer_all = [&] {
      Shortlists shortlists(askers.size(), plan_.shortlist);
      for (size_t i = 0; i < askers.size(); ++i) shortlists.set_limit(i, askers[i].second.limit);
      scan(codes, visits, shortlists);
      for (size_t i = 0; i < askers.size(); ++i) {
        const std::span<int64_t> keys = shortlists.keys(i);
        if (!keys.empty()) replies.post(askers[i].first, askers[i].second.query, keys);
      }
      codes.clear();
      askers.clear();
      visits.clear();
    };
    const size_t most = divide_up(task_.context.batch_bytes(), 16 * plan_.shortlist + 128);
    requests.for_each(
        [&](int from, const ScanHeader& header, RowView<int16_t> code, std::span<const uint32_t> buckets) {
          codes.append(code, static_cast<int32_t>(header.offset));
          for (const uint32_t bucket : buckets) visits.push_back({bucket, static_cast<uint32_t>(askers.size())});
          askers.emplace_back(from, header);
          if (askers.size() == most) answer_all();
        });
    answer_all();
  }

  SearchTask& task_;
  Communicator& comm_;
  const Table& table_;
  const Plan& plan_;
  const WorkModel& costs_;
  const EncodedRows& corpus_;
  const Partition& owners_;
  Buckets buckets_;
  std::vector<Holders> holders_;
};

/// The queries that have not had this pass, in an order in which neighbours follow each other.
std::vector<uint32_t> pending_queries(const SearchTask& task, const Router& router, int64_t pass,
                                      const EncodedRows& queries) {
  Communicator& comm = task.context.comm;
  std::vector<uint32_t> pending = queries.order;
  const bool resumed = comm.any(std::ranges::any_of(task.passes, [&](int64_t done) { return done >= pass; }));
  if (resumed) {
    const std::vector<int64_t> passes = look_up(comm, task.queries.positions, task.passes, queries.positions);
    std::erase_if(pending, [&](uint32_t row) { return passes[row] >= pass; });
  }
  if (!task.is_graph) {
    const std::vector<uint32_t> homes = queries.route(router, queries.order);
    std::ranges::stable_sort(pending, {}, [&](uint32_t row) { return homes[row]; });
  }
  return pending;
}

}  // namespace

void place_rows(const Workload& workload, Table& table, const Plan& plan, const WorkModel& costs, EncodedRows& corpus,
                const EncodedRows& queries) {
  const Context& context = workload.context;
  const auto phase = context.monitor.phase("place");
  table.owners =
      context.comm.size() == 1
          ? Partition({0, table.lists.starts.back()})
          : cut_by_load(table.lists, estimate_loads(workload, table, plan, costs, queries), context.comm.size());
  move_to_owners(context, corpus, table.lists, table.owners);
  table.lists.ids = {};
}

void search_table(SearchTask& task, const Table& table, int64_t pass, const Plan& plan, const WorkModel& costs,
                  const EncodedRows& corpus, const EncodedRows& queries) {
  const Context& context = task.context;
  Communicator& comm = context.comm;
  const auto phase = context.monitor.phase("search");
  TableSearch search(task, table, plan, costs, corpus, table.owners);
  const std::vector<uint32_t> pending = pending_queries(task, *table.router, pass, queries);

  // Batches are small blocks from all over a rank's run, so that every round is as well balanced as the whole.
  const size_t row_bytes = queries.points.bytes() / std::max<size_t>(queries.points.size(), 1);
  const size_t query_bytes = row_bytes / 2 + 16 * (plan.shortlist + task.settings.k) + 24 * plan.probes + 128;
  // Among many ranks a query travels to several, so full batches would dwarf a small shard, and leave the cache.
  constexpr size_t harmless_bytes = size_t{8} << 20;
  const size_t bytes_in_flight =
      std::min(2 * context.batch_bytes(), std::max(harmless_bytes, corpus.points.bytes() / 4));
  const size_t batch_bytes = bytes_in_flight / (comm.size() > 1 ? 2 : 1);
  const size_t rounds = comm.max(static_cast<int64_t>(divide_up(pending.size() * query_bytes, batch_bytes)));
  const size_t blocks_per_round = comm.size() == 1 ? 1 : std::max<size_t>(4, 256 / (rounds + 1));
  const size_t block = divide_up(pending.size(), blocks_per_round * std::max<size_t>(rounds, 1));
  std::vector<std::vector<uint32_t>> batches(rounds);
  for (size_t i = 0; i < pending.size(); ++i) batches[i / block % rounds].push_back(pending[i]);
  search.answer(queries, batches, pass);
}

}  // namespace aitch
