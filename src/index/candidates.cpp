#include "index/candidates.hpp"

#include "kernels/select.hpp"
#include "kernels/sparse_screen.hpp"
#include "search/exact_index.hpp"

namespace aitch {
namespace {

constexpr size_t entries_read_together = 240;
constexpr size_t spare_entries = 8;  // beside a quarter more, for what rounding to codes may misplace

using CandidateLists = std::vector<std::vector<int64_t>>;

/// The queries are the columns of a panel and the entries pass by, since for a few queries it would cost more to pack
/// the entries than to compare them.
class EntryScan {
 public:
  EntryScan(const IndexHead& head, const EntryStore& store, Codes queries, bool by_sketches, size_t length)
      : store_(store),
        queries_(std::move(queries)),
        by_sketches_(by_sketches),
        length_(length),
        screen_(head.sparse ? head.point_bins : 0),
        screened_{Codes(queries_.rows.bins, queries_.rows.sparse)},
        places_(queries_.size()) {
    // An atlas wants the entries most like a query, for its hubness, and also the nearest by the corrected distance.
    lists_.resize(head.similarity ? 2 : 1, Shortlists(queries_.size(), length));
  }

  void compare(Range entries, std::span<const uint32_t> visitors) {
    queries_.rows.sparse ? compare_sparse(entries, visitors) : compare_dense(entries, visitors);
  }

  /// With all the entries, by their blocks.
  void compare_blocks() {
    std::vector<uint8_t> wanted(queries_.rows.bins);
    for (const int32_t bin : queries_.rows.indices) wanted[bin] = 1;
    const SparseScreen::Limits none(PostingBlock::entries);
    for (size_t number = 0; number < store_.blocks(); ++number) {
      const PostingBlock block = store_.read_block(number);
      screen_.assign(block.codes, wanted);
      const auto first = static_cast<int64_t>(number * PostingBlock::entries);
      const int32_t least_penalty = std::ranges::min(block.penalties);
      screen_.pass(queries_, {0, std::ssize(queries_)}, [&](size_t query) {
        for (size_t list = 0; list < lists_.size(); ++list) {
          const int32_t limit = number + list == 0 ? screen_.limit_for(length_) : limit_of(lists_[list], query);
          for (const auto [column, gap] : screen_.near(limit, none, list > 0 ? least_penalty : 0))
            lists_[list].add_gap(query, std::max(gap, 0) + (list > 0 ? block.penalties[column] : 0), first + column);
        }
      });
    }
  }

  CandidateLists result() {
    CandidateLists result(queries_.size());
    for (size_t query = 0; query < result.size(); ++query) {
      std::vector<int64_t>& entries = result[query];
      for (Shortlists& lists : lists_)
        std::ranges::transform(lists.keys(query), std::back_inserter(entries), Shortlists::id_of);
      std::ranges::sort(entries);
      entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
    }
    return result;
  }

 private:
  /// Calls `visit(the number of the first)` for each batch, once it is in screened_.
  template <class Visit>
  void read_in_batches(Range entries, Visit visit) {
    for (int64_t first = entries.first; first < entries.end; first += entries_read_together) {
      store_.read_codes(batch_at(first, entries_read_together, entries.end), by_sketches_, screened_);
      visit(first);
    }
  }

  void compare_sparse(Range entries, std::span<const uint32_t> visitors) {
    screen_.assign(queries_, visitors);
    std::vector limits(lists_.size(), SparseScreen::Limits(visitors.size()));
    for (size_t list = 0; list < lists_.size(); ++list) {
      for (size_t i = 0; i < visitors.size(); ++i) limits[list].set(i, limit_of(lists_[list], visitors[i]));
    }
    read_in_batches(entries, [&](int64_t first) {
      screen_.pass(screened_.codes, {0, std::ssize(screened_.codes)}, [&](size_t row) {
        for (size_t list = 0; list < lists_.size(); ++list) {
          const int32_t penalty = list > 0 ? screened_.penalties[row] : 0;
          const int32_t error = SparseScreen::error_of(screened_.codes.rows[row].size());
          for (const auto [place, rough_gap] : screen_.near(INT32_MIN, limits[list], penalty - error)) {
            const int32_t gap = gap_between(screened_.codes, row, queries_, visitors[place]);
            lists_[list].add_gap(visitors[place], gap + penalty, first + static_cast<int64_t>(row));
            limits[list].set(place, limit_of(lists_[list], visitors[place]));
          }
        }
      });
    });
  }

  void compare_dense(Range entries, std::span<const uint32_t> visitors) {
    const Panel panel(queries_, visitors);
    std::vector<std::vector<int32_t>> limits(lists_.size());
    for (size_t list = 0; list < lists_.size(); ++list) {
      for (const uint32_t query : visitors) limits[list].push_back(limit_of(lists_[list], query));
    }
    read_in_batches(entries, [&](int64_t first) {
      const Codes& codes = screened_.codes;
      for (size_t row = 0; row < codes.size(); ++row) {
        if (row % Panel::max_queries == 0) panel.gaps(codes, batch_at(row, Panel::max_queries, codes.size()), gaps_);
        const std::span<int32_t> line(&gaps_[row % Panel::max_queries * panel.stride()], visitors.size());
        for (size_t list = 0; list < lists_.size(); ++list) {
          for (size_t i = 0; list > 0 && i < line.size(); ++i) line[i] += screened_.penalties[row];
          const size_t count = kernels::collect_at_most_each(line, limits[list].data(), places_.data());
          for (const int32_t place : std::span(places_).first(count)) {
            lists_[list].add_gap(visitors[place], line[place], first + static_cast<int64_t>(row));
            limits[list][place] = limit_of(lists_[list], visitors[place]);
          }
        }
      }
    });
  }

  static int32_t limit_of(const Shortlists& lists, size_t query) {
    return Shortlists::coarsen(Shortlists::gap_of(lists.limit(query)));
  }

  const EntryStore& store_;
  Codes queries_;
  bool by_sketches_;
  size_t length_;
  std::vector<Shortlists> lists_;
  SparseScreen screen_;
  ScreenedCodes screened_;
  Buffer<int32_t> gaps_, places_;
};

/// For distances that gaps cannot screen.
CandidateLists measure_all_entries(const IndexHead& head, const EntryStore& store, const Points& queries, size_t k) {
  NeighborLists nearest(queries.size(), k);
  for (int64_t first = 0; first < head.entries; first += entries_read_together) {
    Points points(head.point_bins, head.sparse);
    std::vector<Entry> entries;
    store.read(batch_at(first, entries_read_together, head.entries), points, entries);
    const NeighborLists found = ExactIndex(head.distance, points, first).search(queries, {0, std::ssize(queries)}, k);
    for (size_t query = 0; query < queries.size(); ++query) nearest.offer(query, found[query]);
  }
  CandidateLists candidates(queries.size());
  for (size_t query = 0; query < queries.size(); ++query) {
    std::ranges::transform(nearest[query], std::back_inserter(candidates[query]), &Neighbor::position);
  }
  return candidates;
}

CandidateLists scan_all_entries(const IndexHead& head, const EntryStore& store, const Points& queries, size_t k) {
  if (!follows_chord(head.distance)) return measure_all_entries(head, store, queries, k);
  CandidateLists candidates(queries.size());
  for (const bool by_blocks : {true, false}) {
    std::vector<uint32_t> some = numbers_in({0, std::ssize(queries)});
    std::erase_if(some, [&](uint32_t query) {
      return by_blocks != (store.blocks() > 0 && queries[query].size() <= PostingBlock::longest_query);
    });
    if (some.empty()) continue;
    EntryScan scan(head, store, quantize(queries, some), false, k + k / 4 + spare_entries);
    by_blocks ? scan.compare_blocks() : scan.compare({0, head.entries}, numbers_in({0, std::ssize(some)}));
    CandidateLists found = scan.result();
    for (size_t i = 0; i < some.size(); ++i) candidates[some[i]] = std::move(found[i]);
  }
  return candidates;
}

CandidateLists scan_cells(const IndexHead& head, const CellRouter& router, const EntryStore& store,
                          const Points& queries) {
  const CellPlan& plan = *head.plan;
  EncodedRows encoded = encode_rows(queries, {0, std::ssize(queries)});
  plan.encoder.encode(encoded);
  const std::vector<uint32_t> routes = encoded.route(router, encoded.order, plan.probes);
  std::vector<std::vector<uint32_t>> visitors(router.buckets());
  for (size_t i = 0; i < routes.size(); ++i) {
    if (routes[i] != Router::no_bucket) visitors[routes[i]].push_back(static_cast<uint32_t>(i / plan.probes));
  }
  const bool by_sketches = plan.encoder.scans == Scanned::sketches;
  EntryScan scan(head, store, by_sketches ? encoded.sketches : quantize(queries), by_sketches, plan.shortlist);
  for (size_t cell = 0; cell < visitors.size(); ++cell) {
    if (!visitors[cell].empty()) scan.compare({head.cell_starts[cell], head.cell_starts[cell + 1]}, visitors[cell]);
  }
  return scan.result();
}

}  // namespace

CandidateLists find_candidates(const IndexHead& head, const CellRouter* router, const EntryStore& store,
                               const Points& queries, size_t k) {
  k = std::min<size_t>(k, head.entries);
  if (router == nullptr) return scan_all_entries(head, store, queries, k);
  CandidateLists candidates = scan_cells(head, *router, store, queries);
  std::vector<size_t> lacking;
  for (size_t query = 0; query < queries.size(); ++query) {
    if (candidates[query].size() < k) lacking.push_back(query);
  }
  if (lacking.empty()) return candidates;
  CandidateLists more = scan_all_entries(head, store, queries.take(lacking), k);
  for (size_t i = 0; i < lacking.size(); ++i) candidates[lacking[i]] = std::move(more[i]);
  return candidates;
}

}  // namespace aitch
