#include "neighbors/charikar.hpp"

#include <cmath>
#include <numeric>

#include "kernels/random.hpp"
#include "neighbors/signatures.hpp"
#include "search/rerank.hpp"
#include "search/truth.hpp"

namespace aitch {
namespace {

constexpr size_t usual_bits = 200;
constexpr double usual_epsilon = 0.5;

/// A row's permuted bits, then whether it is an outside query, then its position.
using Entry = __uint128_t;
constexpr int position_bits = 127 - BitOrder::leading_bits;
constexpr int64_t query_flag = int64_t{1} << position_bits;

int64_t position_of(Entry entry) { return static_cast<int64_t>(entry) & (query_flag - 1); }
bool is_outside_query(Entry entry) { return (static_cast<int64_t>(entry) & query_flag) != 0; }

/// Collective. A sample sort: each rank ends with a run of the whole order.
void sort_over_ranks(Communicator& comm, std::vector<Entry>& entries) {
  sort_words(entries);
  if (comm.size() == 1) return;
  constexpr size_t samples_by_rank = 32;
  std::vector<Entry> samples;
  for (size_t i = 0; i < samples_by_rank && !entries.empty(); ++i)
    samples.push_back(entries[entries.size() * i / samples_by_rank]);
  samples = comm.concatenate(samples);
  sort_words(samples);
  Records<std::span<const Entry>> parts(comm);
  auto first = entries.begin();
  for (int rank = 0; rank < comm.size(); ++rank) {
    const auto end = rank + 1 == comm.size()
                         ? entries.end()
                         : std::lower_bound(first, entries.end(), samples[samples.size() * (rank + 1) / comm.size()]);
    parts.post(rank, std::span(first, end));
    first = end;
  }
  entries.clear();
  parts.deliver().for_each(
      [&](int, std::span<const Entry> theirs) { entries.insert(entries.end(), theirs.begin(), theirs.end()); });
  sort_words(entries);
}

/// Collective. Calls `offer(query position, corpus position)` with the corpus row on either side of each query.
template <class Offer>
void for_each_adjacent(Communicator& comm, std::span<const Entry> sorted, bool is_graph, Offer offer) {
  std::array<int64_t, 2> ends{-1, -1};
  for (const Entry entry : sorted) {
    if (!is_outside_query(entry)) ends = {ends[0] < 0 ? position_of(entry) : ends[0], position_of(entry)};
  }
  const std::vector<int64_t> all_ends = comm.concatenate(ends);
  int64_t before = -1, after = -1;
  for (int rank = comm.rank() - 1; rank >= 0 && before < 0; --rank) before = all_ends[2 * rank + 1];
  for (int rank = comm.rank() + 1; rank < comm.size() && after < 0; ++rank) after = all_ends[2 * rank];
  const auto pass = [&](Entry entry, int64_t& latest) {
    if ((is_graph || is_outside_query(entry)) && latest >= 0) offer(position_of(entry), latest);
    if (!is_outside_query(entry)) latest = position_of(entry);
  };
  for (const Entry entry : sorted) pass(entry, before);
  for (size_t i = sorted.size(); i-- > 0;) pass(sorted[i], after);
}

class BitOrderSearch {
 public:
  BitOrderSearch(SearchTask& task, size_t bits)
      : task_(task),
        comm_(task.context.comm),
        bits_(bits),
        candidates_(task.queries.mine.size()),
        positions_(task.corpus.mine.size()),
        rows_(numbers_in({0, static_cast<int64_t>(positions_.size())})) {
    const uint64_t key = random_key(task.context.seed, "knn.signatures");
    corpus_signatures_ = sign_signatures(task.corpus.points, bits, key);
    if (!task.is_graph) query_signatures_ = sign_signatures(task.queries.points, bits, key);
    std::iota(positions_.begin(), positions_.end(), task.corpus.mine.first);
  }

  std::span<const int64_t> positions() const { return positions_; }

  /// Collective.
  void collect_candidates(int64_t number) {
    const BitOrder order(bits_, random_key(task_.context.seed, "knn.bit-order", number));
    entries_.clear();
    for (size_t row = 0; row < positions_.size(); ++row) {
      if (!task_.surplus[row]) entries_.push_back(order.prefix(corpus_signatures_[row].values) | positions_[row]);
    }
    const Range mine = task_.queries.mine;
    for (size_t row = 0; row < query_signatures_.size(); ++row) {
      entries_.push_back(order.prefix(query_signatures_[row].values) | query_flag | (mine.first + row));
    }
    sort_over_ranks(comm_, entries_);
    Records<int64_t, int64_t> pairs(comm_);
    for_each_adjacent(comm_, entries_, task_.is_graph, [&](int64_t query, int64_t row) {
      if (mine.contains(query)) return candidates_[query - mine.first].push_back(row);
      pairs.post(task_.queries.positions.owner(query), query, row);
    });
    pairs.deliver().for_each([&](int, int64_t query, int64_t row) { candidates_[query - mine.first].push_back(row); });
  }

  /// Collective. Measures and forgets the candidates of the orders up to `pass`.
  void rerank_candidates(int64_t pass, size_t orders) {
    const Shard& queries = task_.queries;
    const size_t row_bytes =
        queries.points.bytes() / std::max<size_t>(queries.points.size(), 1) + 16 * task_.settings.k;
    const size_t step = comm_.min(static_cast<int64_t>(
        divide_up(task_.context.batch_bytes(), row_bytes * std::min<size_t>(comm_.size(), 2 * orders))));
    Reranker reranker(task_, {task_.corpus.positions, task_.corpus.points, positions_, rows_});
    for (size_t first = 0, most = comm_.max(static_cast<int64_t>(candidates_.size())); first < most; first += step) {
      const Range range = batch_at(first, step, candidates_.size());
      std::vector<Candidates> batch;
      for (int64_t query = range.first; query < range.end; ++query) {
        std::vector<int64_t>& rows = candidates_[query];
        std::ranges::sort(rows);
        rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
        batch.push_back({queries.points[query], task_.is_graph ? queries.mine.first + query : -1, rows});
      }
      Reranker::Requests requests(comm_);
      NeighborLists lists = reranker.begin(batch, requests);
      Reranker::Replies replies(comm_);
      reranker.serve(requests.deliver(), replies);
      Reranker::finish(lists, replies.deliver());
      for (size_t i = 0; i < lists.size(); ++i) task_.answers.offer(range.first + i, lists[i]);
    }
    for (std::vector<int64_t>& rows : candidates_) rows.clear();
    for (int64_t& done : task_.passes) done = std::max(done, pass);
    task_.work += static_cast<double>(reranker.measured());
  }

 private:
  SearchTask& task_;
  Communicator& comm_;
  size_t bits_;
  Rows<uint8_t> corpus_signatures_, query_signatures_;
  std::vector<Entry> entries_;
  std::vector<std::vector<int64_t>> candidates_;
  std::vector<int64_t> positions_;
  std::vector<uint32_t> rows_;
};

}  // namespace

SearchReport search_by_bit_orders(SearchTask& task) {
  const Context& context = task.context;
  const size_t bits = task.settings.bits.value_or(usual_bits);
  const auto rows = static_cast<double>(task.corpus.total());
  const auto orders =
      static_cast<int64_t>(std::ceil(std::pow(rows, 1 / (1 + task.settings.epsilon.value_or(usual_epsilon)))));
  const Calibration calibration = calibrate(task, false);
  const auto phase = context.monitor.phase("search");
  BitOrderSearch search(task, bits);

  // Orders repeat each other's candidates, so many are pooled before any is measured.
  const int64_t most_queries = context.comm.max(static_cast<int64_t>(task.passes.size()));
  const int64_t pooled = std::clamp<int64_t>(static_cast<int64_t>(context.batch_bytes()) / (4 * most_queries), 2, 512);
  int64_t done = context.comm.min(task.passes.empty() ? orders : std::min(orders, std::ranges::min(task.passes)));
  while (done < orders) {
    for (const int64_t end = std::min(orders, done + pooled); done < end; ++done) search.collect_candidates(done);
    search.rerank_candidates(done, pooled);
    context.monitor.progress("searching", static_cast<double>(done), static_cast<double>(orders));
    task.save_if_due();
  }
  fill_short_lists(task, task.corpus.points, search.positions(), task.surplus);
  SearchReport report{"charikar", "", {{"bits", bits}, {"orders", orders}}};
  measure_recall(task, calibration.checking, report);
  report.compared_share = std::min(1.0, 2 * static_cast<double>(orders) / rows);
  return report;
}

}  // namespace aitch
