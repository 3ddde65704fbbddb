#include "search/all_pairs.hpp"

#include "kernels/panel.hpp"
#include "kernels/random.hpp"
#include "kernels/select.hpp"
#include "parallel/records.hpp"
#include "search/shortlists.hpp"
#include "search/work.hpp"

namespace aitch {
namespace {

constexpr double rows_measured_per_neighbor = 2;  // by an index, which also scans at least this share of the corpus:
constexpr double least_scanned_share = 0.1;
constexpr double most_pair_work = 1e13;  // two or three minutes

/// One rank's rows, in *blocks* that each fill a panel. Of two blocks, one is brought to the other's panel.
class PairSearch {
 public:
  /// Collective.
  PairSearch(Communicator& comm, const Shard& corpus, size_t k)
      : corpus_(corpus),
        length_(k + 1),
        codes_(quantize(corpus.points)),
        block_rows_(corpus.points.sparse ? 1024 : 256),
        blocks_(comm.partition(divide_up(codes_.size(), block_rows_))),
        mine_(blocks_.of(comm.rank())),
        lists_(codes_.size(), length_),
        limits_(codes_.size()),
        places_(block_rows_) {
    for (size_t block = 0; block < mine_.size(); ++block) {
      const Range rows = rows_of(block);
      const Panel& panel = panels_.emplace_back(codes_, rows);
      for_each_line(panel, codes_, rows, [&](size_t row, std::span<const int32_t> gaps) {
        lists_.add_gaps(row, gaps, corpus.mine.first + rows.first);
        lists_.keys(row);
        note_limit(row);
      });
    }
  }

  size_t rounds() const { return blocks_.largest(); }

  /// Collective. Every rank's block of this number visits all ranks.
  void run_round(Communicator& comm, size_t round) {
    const Range rows = rows_of(round);
    Records<int64_t, int64_t, RowView<int16_t>, int32_t> visits(comm);
    for (int rank = 0; rank < comm.size(); ++rank) {
      for (int64_t row = rows.first; row < rows.end && rank != comm.rank(); ++row) {
        visits.post(rank, corpus_.mine.first + row, lists_.limit(row), codes_.rows[row], codes_.offsets[row]);
      }
    }
    std::vector<Visitors> visitors(comm.size(), {Codes(codes_.rows.bins, codes_.rows.sparse)});
    visits.deliver().for_each([&](int from, int64_t position, int64_t limit, RowView<int16_t> code, int32_t offset) {
      if (visitors[from].limits.empty()) visitors[from].first_position = position;
      visitors[from].codes.append(code, offset);
      visitors[from].limits.push_back(limit);
    });

    compare(mine_.first + static_cast<int64_t>(round), codes_, rows, corpus_.mine.first, lists_);
    Records<int64_t, std::span<const int64_t>> found(comm);
    for (int from = 0; from < comm.size(); ++from) {
      const auto& [codes, first_position, limits] = visitors[from];
      Shortlists lists(limits.size(), length_);
      for (size_t i = 0; i < limits.size(); ++i) lists.set_limit(i, limits[i]);
      compare(blocks_.of(from).first + static_cast<int64_t>(round), codes, {0, std::ssize(limits)}, first_position,
              lists);
      for (int64_t i = 0; i < std::ssize(limits); ++i) found.post(from, first_position + i, lists.keys(i));
    }
    found.deliver().for_each([&](int, int64_t position, std::span<const int64_t> keys) {
      lists_.add_keys(position - corpus_.mine.first, keys);
    });
    for (int64_t row = rows.first; row < rows.end; ++row) note_limit(row);
  }

  NeighborLists result() {
    const size_t k = length_ - 1;
    NeighborLists result(codes_.size(), k);
    for (size_t row = 0; row < codes_.size(); ++row) {
      const std::span<int64_t> keys = lists_.keys(row);
      auto own = std::ranges::find(keys, corpus_.mine.first + static_cast<int64_t>(row), Shortlists::id_of);
      if (own == keys.end()) own = std::ranges::max_element(keys);  // crowded out by rows with the same code
      *own = keys.back();
      for (size_t i = 0; i < k; ++i) {
        result.entries()[row * k + i] = {
            static_cast<float>(Shortlists::gap_of(keys[i]) * (2 / (code_scale * code_scale))),
            Shortlists::id_of(keys[i])};
      }
    }
    return result;
  }

 private:
  struct Visitors {
    Codes codes;
    int64_t first_position = 0;
    std::vector<int64_t> limits;
  };

  Range rows_of(size_t block) const { return batch_at(block * block_rows_, block_rows_, codes_.size()); }
  void note_limit(size_t row) { limits_[row] = Shortlists::coarsen(Shortlists::gap_of(lists_.limit(row))); }

  template <class Visit>
  void for_each_line(const Panel& panel, const Codes& codes, Range rows, Visit visit) {
    for (size_t first = rows.first; first < rows.end; first += Panel::max_queries) {
      const Range tile = batch_at(first, Panel::max_queries, rows.end);
      panel.gaps(codes, tile, gaps_);
      for (size_t i = 0; i < tile.size(); ++i) visit(first + i, {&gaps_[i * panel.stride()], panel.size()});
    }
  }

  /// Brings the `rows` of `codes`, which are the block `visitor`, to half of this rank's panels.
  void compare(int64_t visitor, const Codes& codes, Range rows, int64_t first_position, Shortlists& their_lists) {
    for (int64_t host = mine_.first; host < mine_.end; ++host) {
      if (host == visitor || ((host + visitor) % 2 == 1) != (visitor < host)) continue;
      const Range columns = rows_of(host - mine_.first);
      for_each_line(panels_[host - mine_.first], codes, rows, [&](size_t row, std::span<const int32_t> gaps) {
        their_lists.add_gaps(row, gaps, corpus_.mine.first + columns.first);
        const size_t count = kernels::collect_at_most_each(gaps, &limits_[columns.first], places_.data());
        for (const int32_t place : std::span(places_).first(count)) {
          lists_.add_gap(columns.first + place, gaps[place], first_position + static_cast<int64_t>(row));
          note_limit(columns.first + place);
        }
      });
    }
  }

  const Shard& corpus_;
  size_t length_;  // of a list, which holds the row itself too
  Codes codes_;
  size_t block_rows_;
  Partition blocks_;
  Range mine_;
  std::vector<Panel> panels_;
  Shortlists lists_;
  std::vector<int32_t> limits_;  // on the gaps that each list may still take
  Buffer<int32_t> gaps_, places_;
};

}  // namespace

PairProspects prospects_of_all_pairs(const Context& context, const Shard& corpus, size_t k) {
  constexpr size_t sampled = 256;
  const WorkModel costs = WorkModel::like(
      replicate_rows(context.comm, corpus,
                     sample_without_replacement(corpus.total(), sampled, random_key(context.seed, "knn.pairs"))));
  const auto rows = static_cast<double>(corpus.total());
  const double measuring =
      rows_measured_per_neighbor * static_cast<double>(k) * (costs.measure + WorkModel::shortlisting);
  return {rows * rows / 2 * costs.pair <= most_pair_work, rows * costs.pair * (0.5 - least_scanned_share) <= measuring};
}

NeighborLists compare_all_pairs(const Context& context, const Shard& corpus, size_t k) {
  const auto phase = context.monitor.phase("knn");
  PairSearch search(context.comm, corpus, k);
  for (size_t round = 0; round < search.rounds(); ++round) {
    search.run_round(context.comm, round);
    context.monitor.progress("exact search", static_cast<double>(round + 1), static_cast<double>(search.rounds()));
    context.checkpoint.stop_if_signalled();
  }
  return search.result();
}

}  // namespace aitch
