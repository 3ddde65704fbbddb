#include "stages/knn/cargo.hpp"

#include <numeric>

#include "core/prefetch.hpp"

namespace aitch {
namespace {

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

/// Puts dense rows in memory in the cargo's order, so that the rows of a bucket share pages and cache.
void store_in_order(Cargo& cargo) {
  const size_t rows = cargo.points.size();
  if (cargo.points.sparse || rows == 0) return;
  std::vector<uint32_t> sources = cargo.order, cycles;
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
  permute_rows<float>(cargo.points.values, sources, cycles);
  permute_rows<int64_t>(cargo.positions, sources, cycles);
  if (cargo.sketched) {
    permute_rows<int16_t>(cargo.sketches.rows.values, sources, cycles);
    permute_rows<int32_t>(cargo.sketches.offsets, sources, cycles);
  }
  std::iota(cargo.order.begin(), cargo.order.end(), 0);
}

}  // namespace

std::vector<uint32_t> Cargo::route(const Router& router, std::span<const uint32_t> rows, size_t probes) const {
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

Lineup line_up(Communicator& comm, std::span<const uint32_t> buckets, size_t bucket_count) {
  std::vector<int64_t> next(bucket_count);
  for (const uint32_t bucket : buckets) ++next[bucket];
  Lineup lineup{{0}, {}};
  lineup.starts.insert(lineup.starts.end(), next.begin(), next.end());
  comm.sum_in_place(lineup.starts);
  std::partial_sum(lineup.starts.begin(), lineup.starts.end(), lineup.starts.begin());
  comm.sum_lower_ranks(next);
  lineup.ids.reserve(buckets.size());
  for (const uint32_t bucket : buckets) lineup.ids.push_back(lineup.starts[bucket] + next[bucket]++);
  return lineup;
}

Partition cut_by_load(const Lineup& lineup, std::span<const int64_t> bucket_loads, int ranks) {
  const double total = std::accumulate(bucket_loads.begin(), bucket_loads.end(), 0.0);
  const int64_t rows = lineup.starts.back();
  std::vector<int64_t> cuts{0};
  double before = 0;
  for (uint32_t bucket = 0; bucket < bucket_loads.size(); ++bucket) {
    const auto load = static_cast<double>(bucket_loads[bucket]);
    while (cuts.size() < ranks && total * static_cast<double>(cuts.size()) / ranks < before + load) {
      const double part = (total * static_cast<double>(cuts.size()) / ranks - before) / load;
      cuts.push_back(lineup.starts[bucket] + static_cast<int64_t>(part * static_cast<double>(lineup.size_of(bucket))));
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

void move_to_owners(const Context& context, Cargo& cargo, const Lineup& lineup, const Partition& owners) {
  Communicator& comm = context.comm;
  const Range mine = owners.of(comm.rank());
  std::vector<int64_t> id_of(cargo.points.size(), -1);
  for (size_t i = 0; i < cargo.order.size(); ++i) id_of[cargo.order[i]] = lineup.ids[i];
  Cargo arrived{Points(cargo.points.bins, cargo.points.sparse),
                {},
                Codes(cargo.sketches.rows.bins, false),
                cargo.sketched,
                cargo.scans,
                std::vector<uint32_t>(mine.size())};
  if (comm.size() == 1) {
    for (const uint32_t row : cargo.order) arrived.order[id_of[row]] = row;
    cargo.order = std::move(arrived.order);
    return store_in_order(cargo);
  }

  const size_t rows = cargo.points.size(), most_rows = comm.max(static_cast<int64_t>(rows));
  const size_t row_entries =
      comm.max(static_cast<int64_t>(divide_up(cargo.points.values.size(), std::max<size_t>(rows, 1))));
  arrived.points.reserve(mine.size() * row_entries * (cargo.points.sparse ? 4 : 1));
  arrived.sketches.rows.reserve(mine.size() * cargo.sketches.rows.bins);
  const auto accept = [&](int64_t id, int64_t position, PointView point) {
    arrived.order[id - mine.first] = static_cast<uint32_t>(arrived.positions.size());
    arrived.positions.push_back(position);
    arrived.points.append(point);
  };

  const size_t step = divide_up(context.batch_bytes() / 4, 4 * row_entries + 32);
  for (size_t first = 0; first < most_rows; first += step) {
    const Range batch = batch_at(first, step, rows);
    std::vector<Message> parcels(comm.size());
    for (int64_t row = batch.first; row < batch.end; ++row) {
      if (mine.contains(id_of[row])) {
        accept(id_of[row], cargo.positions[row], cargo.points[row]);
        if (cargo.sketched) arrived.sketches.append(cargo.sketches.rows[row], cargo.sketches.offsets[row]);
      } else if (id_of[row] >= 0) {
        Message& parcel = parcels[owners.owner(id_of[row])];
        parcel.put(
            std::array{id_of[row], cargo.positions[row], int64_t{cargo.sketched ? cargo.sketches.offsets[row] : 0}});
        parcel.put_row(cargo.points[row]);
        if (cargo.sketched) parcel.put_row(cargo.sketches.rows[row]);
      }
    }
    cargo.points.release_before(batch.end);
    for (Message& parcel : comm.exchange(std::move(parcels))) {
      while (parcel.has_more()) {
        const auto [id, position, offset] = parcel.take<std::array<int64_t, 3>>();
        accept(id, position, parcel.take_row<float>(cargo.points.sparse));
        if (cargo.sketched) arrived.sketches.append(parcel.take_row<int16_t>(false), static_cast<int32_t>(offset));
      }
    }
  }
  cargo = std::move(arrived);
  store_in_order(cargo);
}

}  // namespace aitch
