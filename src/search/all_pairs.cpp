#include "search/all_pairs.hpp"

#include <bit>

#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "search/measure_lists.hpp"
#include "search/pair_block.hpp"
#include "search/sketch.hpp"
#include "search/work.hpp"

namespace aitch {
namespace {

constexpr double rows_measured_per_neighbor = 2;  // by an index, which also scans at least this share of the corpus:
constexpr double least_scanned_share = 0.1;
constexpr double building_work = 1.5e6;  // of an index, for each row

const Stage stage{"pairs"};

float squared_chord_of(int32_t gap) { return static_cast<float>(gap * (2 / (code_scale * code_scale))); }

/// One rank's rows, in blocks. Of any two blocks, one visits the rank that is host to the other.
class PairSearch {
 public:
  /// Collective.
  PairSearch(const Context& context, const Shard& corpus, size_t k, bool screened)
      : comm_(context.comm),
        length_(k + 1),
        codes_(quantize(corpus.points)),
        lists_(codes_.size(), length_),
        own_{codes_, lists_, corpus.mine.first},
        block_rows_(block_rows_for(context, codes_, screened)),
        blocks_(comm_.partition(divide_up(codes_.size(), block_rows_))) {
    if (screened) screen_.emplace(codes_.rows.bins);
  }

  /// Collective.
  NeighborLists run(const Context& context) {
    const size_t rounds = blocks_.largest();
    for (size_t round = begin(context.checkpoint); round < rounds; ++round) {
      run_round(round);
      context.monitor.progress("exact search", static_cast<double>(round + 1), static_cast<double>(rounds));
      if (context.checkpoint.due()) save(context.checkpoint, round + 1);
    }
    return result();
  }

 private:
  /// Collective. Returns the first round that is still to do. Only the same blocks can go on from a checkpoint.
  size_t begin(Checkpoint& checkpoint) {
    if (const auto state = checkpoint.load(stage); state && state->integers.at("blocks") == shape()) {
      std::vector<int64_t> keys(codes_.size() * length_);
      if (checkpoint.load(stage, std::as_writable_bytes(std::span(keys)))) {
        for (size_t row = 0; row < codes_.size(); ++row) {
          for (const int64_t key : std::span(keys).subspan(row * length_, length_)) {
            if (key != Shortlists::no_limit) lists_.add_keys(row, {&key, 1});
          }
          lists_.keys(row);
        }
        return state->integers.at("rounds").at(0);
      }
    }
    for (size_t block = 0; rows_of(block).size() > 0; ++block) make_block(own_, rows_of(block)).meet_itself(length_);
    return 0;
  }

  /// Collective.
  void save(Checkpoint& checkpoint, size_t rounds_done) {
    std::vector<int64_t> keys(codes_.size() * length_, Shortlists::no_limit);
    for (size_t row = 0; row < codes_.size(); ++row) std::ranges::copy(lists_.keys(row), &keys[row * length_]);
    checkpoint.save(stage, {.integers = {{"blocks", shape()}, {"rounds", {static_cast<int64_t>(rounds_done)}}}},
                    std::as_bytes(std::span(keys)));
  }

  /// Collective. Every rank's block of this number visits all ranks.
  void run_round(size_t round) {
    const Range rows = rows_of(round);
    Records<int64_t, int64_t, RowView<int16_t>, int32_t> visits(comm_);
    for (int rank = 0; rank < comm_.size(); ++rank) {
      for (int64_t row = rows.first; row < rows.end && rank != comm_.rank(); ++row)
        visits.post(rank, own_.position(row), lists_.limit(row), codes_.rows[row], codes_.offsets[row]);
    }
    std::vector<Visitors> visitors(comm_.size(), {Codes(codes_.rows.bins, codes_.rows.sparse)});
    visits.deliver().for_each([&](int from, int64_t position, int64_t limit, RowView<int16_t> code, int32_t offset) {
      if (visitors[from].limits.empty()) visitors[from].first_position = position;
      visitors[from].codes.append(code, offset);
      visitors[from].limits.push_back(limit);
    });

    host(comm_.rank(), round, own_, rows);
    Records<int64_t, std::span<const int64_t>> found(comm_);
    for (int from = 0; from < comm_.size(); ++from) {
      const auto& [codes, first_position, limits] = visitors[from];
      Shortlists lists(limits.size(), length_);
      for (size_t i = 0; i < limits.size(); ++i) lists.set_limit(i, limits[i]);
      host(from, round, {codes, lists, first_position}, {0, std::ssize(limits)});
      for (int64_t i = 0; i < std::ssize(limits); ++i) found.post(from, first_position + i, lists.keys(i));
    }
    found.deliver().for_each([&](int, int64_t position, std::span<const int64_t> keys) {
      lists_.add_keys(position - own_.first_position, keys);
    });
  }

  NeighborLists result() {
    const size_t k = length_ - 1;
    NeighborLists result(codes_.size(), k);
    for (size_t row = 0; row < codes_.size(); ++row) {
      const std::span<int64_t> keys = lists_.keys(row);
      auto own = std::ranges::find(keys, own_.position(row), Shortlists::id_of);
      if (own == keys.end()) own = std::ranges::max_element(keys);  // crowded out by rows with the same code
      *own = keys.back();
      for (size_t i = 0; i < k; ++i)
        result.entries()[row * k + i] = {squared_chord_of(Shortlists::gap_of(keys[i])), Shortlists::id_of(keys[i])};
    }
    return result;
  }

  struct Visitors {
    Codes codes;
    int64_t first_position = 0;
    std::vector<int64_t> limits;
  };

  /// Collective. A rank holds a block of every rank at once.
  static size_t block_rows_for(const Context& context, const Codes& codes, bool screened) {
    constexpr size_t dense_rows = 256, sparse_rows = 1024;
    if (!screened) return codes.rows.sparse ? sparse_rows : dense_rows;
    const size_t row_bytes = context.comm.max(static_cast<int64_t>(codes.rows.bytes() / (codes.size() + 1) + 1));
    return std::clamp(std::bit_floor(context.batch_bytes() / (row_bytes * context.comm.size())), sparse_rows,
                      SparseScreen::max_columns);
  }

  std::vector<int64_t> shape() const { return {comm_.size(), static_cast<int64_t>(block_rows_), blocks_.total()}; }
  Range rows_of(size_t block) const { return batch_at(block * block_rows_, block_rows_, codes_.size()); }
  PairBlock make_block(const Party& party, Range rows) { return {party, rows, screen_ ? &*screen_ : nullptr}; }

  /// Half of this rank's blocks pass by the `rows` of the `party`, which are a block of the rank `from`.
  void host(int from, size_t round, const Party& party, Range rows) {
    const int64_t visitor = blocks_.of(from).first + static_cast<int64_t>(round);
    const Range mine = blocks_.of(comm_.rank());
    std::optional<PairBlock> block;
    for (int64_t host = mine.first; host < mine.end && rows.size() > 0; ++host) {
      if (host == visitor || ((host + visitor) % 2 == 1) != (visitor < host)) continue;
      if (!block) block.emplace(make_block(party, rows));
      block->meet(own_, rows_of(host - mine.first));
    }
  }

  Communicator& comm_;
  size_t length_;  // of a list, which holds the row itself too
  Codes codes_;
  Shortlists lists_;
  Party own_;
  size_t block_rows_;
  Partition blocks_;
  std::optional<SparseScreen> screen_;
};

/// Of a row's `k` nearest among `rows`, by a SparseScreen.
double screened_work(const Points& sample, double rows, size_t k) {
  constexpr double each_pair = 12, on_line = 1, posting = on_line / SparseScreen::line_share, measured_entry = 60;
  const auto count = static_cast<double>(sample.size());
  std::vector<int32_t> users(sample.bins);
  for (const int32_t bin : sample.indices) ++users[bin];
  double pair = each_pair;
  for (const int32_t using_bin : users)
    pair += using_bin / count * std::min(on_line, posting * (using_bin - 1) / count);
  const double entries = static_cast<double>(sample.values.size()) / count;
  return rows / 2 * pair + static_cast<double>(k) * (WorkModel::fetch + measured_entry * entries);
}

/// Collective. In values.
size_t longest_row(Communicator& comm, const Points& points) {
  size_t longest = 0;
  for (size_t row = 0; row < points.size(); ++row) longest = std::max(longest, points[row].size());
  return comm.max(static_cast<int64_t>(longest));
}

}  // namespace

PairProspects prospects_of_all_pairs(const Context& context, const Shard& corpus, size_t k) {
  constexpr size_t sampled = 256;
  const Points sample = replicate_rows(
      context.comm, corpus, sample_without_replacement(corpus.total(), sampled, random_key(context.seed, "knn.pairs")));
  const WorkModel costs = WorkModel::like(sample);
  const auto rows = static_cast<double>(corpus.total());
  PairProspects prospects{rows / 2 * costs.pair};
  if (sample.sparse && longest_row(context.comm, corpus.points) <= SparseScreen::max_entries) {
    if (const double work = screened_work(sample, rows, k); work < prospects.work) prospects = {work, true};
  }
  const double measuring =
      rows_measured_per_neighbor * static_cast<double>(k) * (costs.measure + WorkModel::shortlisting);
  prospects.beats_hash =
      prospects.beats(rows * least_scanned_share * costs.pair + measuring + (sample.sparse ? building_work : 0));
  return prospects;
}

NeighborLists compare_all_pairs(const Context& context, const Shard& corpus, size_t k, bool screened) {
  const auto phase = context.monitor.phase("knn");
  NeighborLists lists = PairSearch(context, corpus, k, screened).run(context);
  if (screened) measure_squared_chords(context, corpus, lists);
  return lists;
}

void answer_by_all_pairs(SearchTask& task) {
  const Shard& corpus = task.corpus;
  const size_t k = task.settings.k, listed = std::min<size_t>(screened_for(k), corpus.total() - 1);
  const auto phase = task.context.monitor.phase("pairs");
  NeighborLists lists = PairSearch(task.context, corpus, listed, true).run(task.context);

  // No row that is missing from a list can be nearer than its reach.
  const double rounding = 2 * rounding_error_of(longest_row(task.context.comm, corpus.points)) / code_scale + 1e-5;
  std::vector<double> reaches(lists.size());
  for (size_t row = 0; row < lists.size(); ++row) {
    const double least = std::ranges::max(lists[row], {}, &Neighbor::distance).distance -
                         squared_chord_of(SparseScreen::error_of(corpus.points[row].size()));
    reaches[row] = std::sqrt(std::max(least, 0.0)) - rounding;
  }
  measure_distances(task.context, corpus, lists);
  for (size_t row = 0; row < lists.size(); ++row) {
    const std::span<Neighbor> list = lists.entries().subspan(row * listed, listed);
    std::sort(list.begin(), list.end());
    if (task.answers.full(row) || chord_of(corpus.distance, list[k - 1].distance) >= reaches[row]) continue;
    task.answers.offer(row, list.first(k));
    task.passes[row] = SearchTask::finished;
  }
  task.work += static_cast<double>(corpus.points.values.size()) * static_cast<double>(corpus.total());
}

}  // namespace aitch
