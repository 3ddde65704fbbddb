#include "search/copies.hpp"

#include <numeric>
#include "parallel/order.hpp"
#include "parallel/records.hpp"
#include "search/duplicates.hpp"

namespace aitch {
namespace {

/// Collective. For each of this rank's rows, the position of the first that equals it.
std::vector<int64_t> first_copies(const Context& context, const Shard& shard) {
  std::vector<int64_t> firsts(shard.mine.size());
  std::iota(firsts.begin(), firsts.end(), shard.mine.first);
  for (const Duplicates::Group& group : find_duplicates(context, shard, 1).groups) {
    for (const uint32_t row : group.surplus) firsts[row] = group.kept[0];
  }
  return firsts;
}

/// Collective. Leaves in `shard` its `kept` dense rows, at their new `places`, with no second copy. Those that arrive
/// take the room of those that have left, and all are then swapped into their places.
void swap_rows(const Context& context, Shard& shard, std::span<const uint32_t> kept, std::span<const int64_t> places,
               const Partition& owners) {
  Communicator& comm = context.comm;
  const Range mine = owners.of(comm.rank());
  std::vector<int64_t> goals(shard.mine.size(), -1);
  for (size_t i = 0; i < kept.size(); ++i) goals[kept[i]] = places[i];
  std::vector<uint32_t> leaving, vacant;
  for (uint32_t row = 0; row < goals.size(); ++row) {
    if (!mine.contains(goals[row])) (goals[row] < 0 ? vacant : leaving).push_back(row);
  }
  const auto resize = [&](size_t rows) {
    shard.points.values.resize(rows * shard.points.bins);
    shard.row_numbers.resize(rows);
    shard.log_totals.resize(rows);
    goals.resize(rows, -1);
  };
  const size_t step = divide_up(context.batch_bytes() / 32, shard.points.bins), most = comm.max(std::ssize(leaving));
  Records<int64_t, int64_t, float, PointView> rows(comm);
  for (size_t first = 0; first < most; first += step) {
    for (const uint32_t i : numbers_in(batch_at(first, step, leaving.size()))) {
      const uint32_t row = vacant.emplace_back(leaving[i]);
      const int64_t goal = std::exchange(goals[row], -1);
      rows.post(owners.owner(goal), goal, shard.row_numbers[row], shard.log_totals[row], shard.points[row]);
    }
    rows.deliver().for_each([&](int, int64_t place, int64_t number, float log_total, PointView point) {
      if (vacant.empty()) resize(vacant.emplace_back(goals.size()) + 1);
      const uint32_t row = vacant.back();
      vacant.pop_back();
      std::copy_n(point.values.data(), point.size(), shard.points.values_of(row).data());
      shard.row_numbers[row] = number;
      shard.log_totals[row] = log_total;
      goals[row] = place;
    });
  }
  for (int64_t row = 0; row < std::ssize(goals); ++row) {
    for (int64_t goal = goals[row] - mine.first; goals[row] >= 0 && goal != row; goal = goals[row] - mine.first) {
      std::ranges::swap_ranges(shard.points.values_of(row), shard.points.values_of(goal));
      std::swap(shard.row_numbers[row], shard.row_numbers[goal]);
      std::swap(shard.log_totals[row], shard.log_totals[goal]);
      std::swap(goals[row], goals[goal]);
    }
  }
  resize(mine.size());
  shard.mine = mine;
  shard.positions = owners;
}

/// Collective. The same for sparse rows.
void move_rows(const Context& context, Shard& shard, std::span<const uint32_t> kept, std::span<const int64_t> places,
               const Partition& owners) {
  Communicator& comm = context.comm;
  const Range mine = owners.of(comm.rank());
  const size_t entries = comm.sum(std::ssize(shard.points.values)) / owners.total() + 1,
               step = divide_up(context.batch_bytes() / 32, entries);
  std::vector<std::vector<uint32_t>> rounds(divide_up(owners.largest(), step));
  for (uint32_t i = 0; i < kept.size(); ++i)
    rounds[(places[i] - owners.of(owners.owner(places[i])).first) / step].push_back(i);
  Shard moved{shard.distance,
              Points(shard.points.bins, shard.points.sparse),
              std::vector<int64_t>(mine.size()),
              std::vector<float>(mine.size()),
              owners,
              mine,
              shard.is_signed};
  moved.points.reserve(2 * entries * mine.size());
  const bool in_order = std::ranges::is_sorted(places) && comm.size() == 1;
  Records<int64_t, int64_t, float, PointView> rows(comm);
  for (const std::vector<uint32_t>& round : rounds) {
    std::vector<PointView> points(batch_at(moved.points.size(), step, mine.size()).size());
    const auto accept = [&](int /*from*/, int64_t place, int64_t number, float log_total, PointView point) {
      moved.row_numbers[place - mine.first] = number;
      moved.log_totals[place - mine.first] = log_total;
      points[(place - mine.first) % step] = point;
    };
    for (const uint32_t i : round) {
      const uint32_t row = kept[i];
      if (mine.contains(places[i])) {
        accept(0, places[i], shard.row_numbers[row], shard.log_totals[row], shard.points[row]);
      } else {
        rows.post(owners.owner(places[i]), places[i], shard.row_numbers[row], shard.log_totals[row], shard.points[row]);
      }
    }
    auto arrived = rows.deliver();
    arrived.for_each(accept);
    for (const PointView point : points) moved.points.append(point);
    if (in_order) shard.points.release_before(kept[round.back()]);
  }
  shard = std::move(moved);
}

}  // namespace

Copies::Copies(const Context& context, Shard& shard, size_t longest_list, std::optional<std::span<const uint64_t>> keys)
    : row_numbers_(shard.row_numbers) {
  Communicator& comm = context.comm;
  const auto phase = context.monitor.phase("copies");
  const std::vector<int64_t> firsts = first_copies(context, shard);
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < firsts.size(); ++row) {
    if (firsts[row] == shard.mine.first + row) kept.push_back(row);
  }
  distinct_ = comm.partition(kept.size());
  std::vector<int64_t> places(kept.size()), renumbered(firsts.size(), -1);
  std::iota(places.begin(), places.end(), distinct_.of(comm.rank()).first);
  if (keys) {
    std::vector<uint64_t> kept_keys(kept.size());
    std::ranges::transform(kept, kept_keys.begin(), [&](uint32_t row) { return (*keys)[row]; });
    places = places_in_order(comm, kept_keys);
    distinct_ = Partition::even(distinct_.total(), comm.size());
  }
  for (size_t i = 0; i < kept.size(); ++i) renumbered[kept[i]] = places[i];
  distinct_positions_ = look_up(comm, shard.positions, renumbered, firsts);

  Records<int64_t, int64_t> later(comm);
  std::map<int64_t, size_t> posted;
  for (size_t row = 0; row < firsts.size(); ++row) {
    const int64_t position = distinct_positions_[row];
    if (renumbered[row] >= 0 || ++posted[position] > longest_list) continue;
    later.post(distinct_.owner(position), position, row_numbers_[row]);
  }
  later.deliver().for_each([&](int, int64_t position, int64_t row) {
    if (std::vector<int64_t>& rows = later_copies_[position]; rows.size() < longest_list) rows.push_back(row);
  });

  if (keys || distinct_.total() < shard.total())
    (shard.points.sparse ? move_rows : swap_rows)(context, shard, kept, places, distinct_);
  first_rows_ = shard.row_numbers;
}

std::vector<int64_t> Copies::rows_of(const Communicator& comm, size_t distinct_row) const {
  std::vector<int64_t> rows{first_rows_[distinct_row]};
  const auto later = later_copies_.find(distinct_.of(comm.rank()).first + static_cast<int64_t>(distinct_row));
  if (later != later_copies_.end()) rows.insert(rows.end(), later->second.begin(), later->second.end());
  return rows;
}

Copies::RowsByPosition Copies::fetch_later_copies(Communicator& comm, std::span<const Neighbor> neighbors) const {
  RowsByPosition found = later_copies_;
  if (comm.size() == 1 || !comm.any(!later_copies_.empty())) return found;
  std::vector<int64_t> wanted;
  for (const Neighbor& neighbor : neighbors) {
    if (!distinct_.of(comm.rank()).contains(neighbor.position)) wanted.push_back(neighbor.position);
  }
  std::ranges::sort(wanted);
  Records<int64_t> requests(comm);
  for (const int64_t position : std::span(wanted.begin(), std::unique(wanted.begin(), wanted.end()))) {
    requests.post(distinct_.owner(position), position);
  }
  Records<int64_t, std::span<const int64_t>> replies(comm);
  requests.deliver().for_each([&](int from, int64_t position) {
    if (const auto rows = later_copies_.find(position); rows != later_copies_.end()) {
      replies.post(from, position, rows->second);
    }
  });
  replies.deliver().for_each(
      [&](int, int64_t position, std::span<const int64_t> rows) { found[position].assign(rows.begin(), rows.end()); });
  return found;
}

NeighborLists Copies::expand(const Context& context, const NeighborLists& lists, size_t k) const {
  Communicator& comm = context.comm;
  const auto phase = context.monitor.phase("copies");
  const RowsByPosition later = fetch_later_copies(comm, lists.entries());
  std::vector<int64_t> rows;
  for (const Neighbor& neighbor : lists.entries()) rows.push_back(neighbor.position);
  rows = look_up(comm, distinct_, first_rows_, rows);

  // All the copies of a row share one list, which has a place to spare for the row itself.
  std::vector<Neighbor> shared;
  shared.reserve(lists.size() * (k + 1));
  for (size_t i = 0; i < lists.size(); ++i) {
    const size_t end = (i + 1) * (k + 1);
    const auto add_copies = [&](float distance, int64_t position, int64_t first_row) {
      shared.emplace_back(distance, first_row);
      const auto copies = later.find(position);
      for (size_t j = 0; copies != later.end() && j < copies->second.size() && shared.size() < end; ++j) {
        shared.emplace_back(distance, copies->second[j]);
      }
    };
    add_copies(0, distinct_.of(comm.rank()).first + static_cast<int64_t>(i), first_rows_[i]);
    for (size_t j = 0; j < lists.k() && shared.size() < end; ++j) {
      add_copies(lists[i][j].distance, lists[i][j].position, rows[i * lists.k() + j]);
    }
    shared.resize(end);
  }
  std::vector<Neighbor> fetched(row_numbers_.size() * (k + 1));
  fetch<Neighbor>(comm, distinct_, shared, distinct_positions_, fetched, k + 1);

  NeighborLists expanded(row_numbers_.size(), k);
  for (size_t row = 0; row < row_numbers_.size(); ++row) {
    const std::span<Neighbor> list(&fetched[row * (k + 1)], k + 1);
    const auto own = std::ranges::find(list.first(k), row_numbers_[row], &Neighbor::position);
    std::copy(own + 1, list.end(), std::copy(list.begin(), own, &expanded.entries()[row * k]));
  }
  return expanded;
}

}  // namespace aitch
