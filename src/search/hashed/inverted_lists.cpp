#include "search/hashed/inverted_lists.hpp"

#include <numeric>

#include "core/prefetch.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

constexpr size_t batches_in_small_shard = 4;  // a stage may hold that many anyway

/// Row `sources[i]` of a table becomes row i, with no second copy of the table. `cycles` lists the permutation's
/// cycles.
template <class T>
void permute_rows(std::span<T> table, std::span<const uint32_t> sources, std::span<const uint32_t> cycles) {
  const size_t width = table.size() / sources.size();
  const auto row = [&](size_t number) { return table.subspan(number * width, width); };
  std::vector<T> displaced(width);
  for (size_t i = 0; i < cycles.size(); ++i) {
    const uint32_t first = cycles[i];
    std::ranges::copy(row(first), displaced.begin());
    for (; sources[cycles[i]] != first; ++i) {
      if (i + 8 < cycles.size()) prefetch(row(cycles[i + 8]));
      std::ranges::copy(row(cycles[i + 1]), row(cycles[i]).begin());
    }
    std::ranges::copy(displaced, row(cycles[i]).begin());
  }
}

/// Puts dense rows in memory in their order, so that the rows of a bucket share pages and cache.
void store_in_order(EncodedRows& stored) {
  const size_t rows = stored.points.size();
  if (stored.points.sparse || rows == 0) return;
  std::vector<uint32_t> sources = stored.order, cycles;
  std::vector<bool> unplaced(rows, true);
  for (const uint32_t row : sources) unplaced[row] = false;
  for (uint32_t row = 0; row < rows; ++row) {
    if (unplaced[row]) sources.push_back(row);
  }
  unplaced.assign(rows, true);
  for (uint32_t first = 0; first < rows; ++first) {
    for (uint32_t row = first; unplaced[row]; row = sources[row]) {
      cycles.push_back(row);
      unplaced[row] = false;
    }
  }
  permute_rows<float>(stored.points.values, sources, cycles);
  permute_rows<int64_t>(stored.positions, sources, cycles);
  if (stored.sketched) {
    permute_rows<int16_t>(stored.sketches.rows.values, sources, cycles);
    permute_rows<int32_t>(stored.sketches.offsets, sources, cycles);
  }
  std::iota(stored.order.begin(), stored.order.end(), 0);
}

/// Collects the rows that come to a rank. Growing row by row lets the old rows' memory go meanwhile, but leaves a sort
/// to be done. Dense rows that can have all their room at once go straight to their places.
class Arrivals {
 public:
  Arrivals(const EncodedRows& like, Range ids, size_t row_entries, bool room_at_once)
      : rows_{Points(like.points.bins, like.points.sparse),
              {},
              Codes(like.sketches.rows.bins, false),
              like.sketched,
              like.scans,
              std::vector<uint32_t>(ids.size()),
              true},
        first_id_(ids.first),
        in_place_(room_at_once && !like.points.sparse) {
    const size_t count = ids.size() + like.points.size() - like.order.size();
    rows_.points.reserve(count * row_entries * (like.points.sparse ? 4 : 1));
    rows_.sketches.rows.reserve(count * like.sketches.rows.bins);
    if (!in_place_) return;
    rows_.points.values.resize(ids.size() * rows_.points.bins);
    rows_.positions.resize(ids.size());
    rows_.sketches.rows.values.resize(like.sketched ? ids.size() * rows_.sketches.rows.bins : 0);
    rows_.sketches.offsets.resize(like.sketched ? ids.size() : 0);
  }

  /// A row with a negative id takes no part in the search.
  void operator()(int /*from*/, int64_t id, int64_t position, PointView point, RowView<int16_t> sketch,
                  int32_t offset) {
    const size_t row = in_place_ && id >= 0 ? id - first_id_ : rows_.positions.size();
    if (id >= 0) rows_.order[id - first_id_] = static_cast<uint32_t>(row);
    if (row == rows_.positions.size()) {
      rows_.positions.push_back(position);
      rows_.points.append(point);
      if (rows_.sketched) rows_.sketches.append(sketch, offset);
      return;
    }
    rows_.positions[row] = position;
    std::copy_n(point.values.data(), point.size(), rows_.points.values_of(row).data());
    if (!rows_.sketched) return;
    std::copy_n(sketch.values.data(), sketch.size(), rows_.sketches.rows.values_of(row).data());
    rows_.sketches.offsets[row] = offset;
  }

  /// Takes the place of the rows that left.
  void replace(EncodedRows& stored) {
    rows_.left_at_home = std::move(stored.left_at_home);
    stored = std::move(rows_);
    if (!in_place_) store_in_order(stored);
  }

 private:
  EncodedRows rows_;
  int64_t first_id_;
  bool in_place_;
};

}  // namespace

std::vector<uint32_t> EncodedRows::route(const Router& router, std::span<const uint32_t> rows, size_t probes) const {
  constexpr size_t block_rows = 2048;
  std::vector<uint32_t> buckets;
  buckets.reserve(rows.size() * probes);
  for (size_t first = 0; first < rows.size(); first += block_rows) {
    const auto block =
        router.route(routing_codes(rows.subspan(first, std::min(block_rows, rows.size() - first))), probes);
    buckets.insert(buckets.end(), block.begin(), block.end());
  }
  return buckets;
}

EncodedRows encode_rows(Points points, Range mine, const std::vector<bool>& left_out) {
  EncodedRows stored{std::move(points), std::vector<int64_t>(mine.size())};
  std::iota(stored.positions.begin(), stored.positions.end(), mine.first);
  for (uint32_t row = 0; row < mine.size(); ++row) {
    if (left_out.empty() || !left_out[row]) stored.order.push_back(row);
  }
  return stored;
}

InvertedLists make_inverted_lists(Communicator& comm, std::span<const uint32_t> buckets, size_t bucket_count) {
  std::vector<int64_t> next(bucket_count);
  for (const uint32_t bucket : buckets) ++next[bucket];
  InvertedLists lists{{0}, {}};
  lists.starts.insert(lists.starts.end(), next.begin(), next.end());
  comm.sum_in_place(lists.starts);
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  comm.sum_lower_ranks(next);
  lists.ids.reserve(buckets.size());
  for (const uint32_t bucket : buckets) lists.ids.push_back(lists.starts[bucket] + next[bucket]++);
  return lists;
}

Partition cut_by_load(const InvertedLists& lists, std::span<const int64_t> bucket_loads, int ranks) {
  const double total = std::accumulate(bucket_loads.begin(), bucket_loads.end(), 0.0);
  const int64_t rows = lists.starts.back();
  std::vector<int64_t> cuts{0};
  double before = 0;
  for (uint32_t bucket = 0; bucket < bucket_loads.size(); ++bucket) {
    const auto load = static_cast<double>(bucket_loads[bucket]);
    while (cuts.size() < ranks && total * static_cast<double>(cuts.size()) / ranks < before + load) {
      const double part = (total * static_cast<double>(cuts.size()) / ranks - before) / load;
      cuts.push_back(lists.starts[bucket] + static_cast<int64_t>(part * static_cast<double>(lists.size_of(bucket))));
    }
    before += load;
  }
  cuts.resize(ranks + 1, rows);

  // Rows that few queries visit are light, but must not pile up in one rank's memory.
  const int64_t most = (rows / ranks + 1) * 3 / 2 + 1;
  for (int rank = 1; rank < ranks; ++rank) {
    cuts[rank] = std::max(std::clamp(cuts[rank], cuts[rank - 1], cuts[rank - 1] + most), rows - (ranks - rank) * most);
  }
  return Partition(std::move(cuts));
}

void move_to_owners(const Context& context, EncodedRows& stored, const InvertedLists& lists, const Partition& owners) {
  Communicator& comm = context.comm;
  const Range mine = owners.of(comm.rank());
  std::vector<int64_t> id_of(stored.points.size(), -1);
  for (size_t i = 0; i < stored.order.size(); ++i) id_of[stored.order[i]] = lists.ids[i];
  if (comm.size() == 1) {
    for (const uint32_t row : std::vector(stored.order)) stored.order[id_of[row]] = row;
    return store_in_order(stored);
  }

  const size_t rows = stored.points.size();
  std::array<int64_t, 3> most{-static_cast<int64_t>(rows), -static_cast<int64_t>(stored.points.bytes()),
                              -static_cast<int64_t>(divide_up(stored.points.values.size(), std::max<size_t>(rows, 1)))};
  comm.min_in_place(most);
  const size_t most_rows = -most[0], most_bytes = -most[1], row_entries = -most[2];
  const bool small = most_bytes <= batches_in_small_shard * context.batch_bytes();
  Arrivals accept(stored, mine, row_entries, small);

  const size_t step = divide_up(context.batch_bytes() / 4, 4 * row_entries + 32);
  Records<int64_t, int64_t, PointView, RowView<int16_t>, int32_t> leaving(comm);
  for (size_t first = 0; first < most_rows; first += step) {
    const Range batch = batch_at(first, step, rows);
    for (int64_t row = batch.first; row < batch.end; ++row) {
      const RowView<int16_t> sketch = stored.sketched ? stored.sketches.rows[row] : RowView<int16_t>();
      const int32_t offset = stored.sketched ? stored.sketches.offsets[row] : 0;
      if (id_of[row] < 0 || mine.contains(id_of[row])) {
        accept(0, id_of[row], stored.positions[row], stored.points[row], sketch, offset);
      } else {
        leaving.post(owners.owner(id_of[row]), id_of[row], stored.positions[row], stored.points[row], sketch, offset);
      }
    }
    if (!small) stored.points.release_before(batch.end);
    leaving.deliver().for_each(std::ref(accept));
  }
  if (small && !stored.moved) stored.left_at_home = std::move(stored.points);
  accept.replace(stored);
}

Points return_home(const Context& context, EncodedRows stored, const Partition& homes) {
  if (stored.left_at_home) return std::move(*stored.left_at_home);
  stored.sketches = {};
  stored.sketched = false;
  stored.order = numbers_in({0, std::ssize(stored.positions)});
  move_to_owners(context, stored, {{}, stored.positions}, homes);
  return stored.points.sparse ? stored.points.take(stored.order) : std::move(stored.points);
}

}  // namespace aitch
