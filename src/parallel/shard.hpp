#pragma once

#include "kernels/distance.hpp"
#include "parallel/distributor.hpp"

namespace aitch {

/// This rank's part of a mapped corpus, less its empty rows. A row's *position* is its number among all filled rows;
/// stages work in positions, which keep the order of row numbers, and results are turned back into row numbers.
struct Shard {
  Distance distance = Distance::angle;
  Points points;
  std::vector<int64_t> row_numbers;  // of each point, ascending
  std::vector<float> log_totals;     // of each point's counts, if it came from counts
  Partition positions;               // who holds which
  Range mine;                        // positions.of(this rank)

  bool is_signed = true;  // whether points may hold negative values

  int64_t total() const { return positions.total(); }
};

/// Collective. A shard of each rank's `points`, taken in rank order; row numbers equal positions.
Shard make_shard(Communicator& comm, Distance distance, Points points);

/// Collective. The rows at `wanted`, a bounded list that is the same on all ranks, in that order, on every rank.
/// `make_rows` is given the local numbers of those that lie in `mine`, and returns them.
template <class MakeRows>
auto replicate_made_rows(Communicator& comm, Range mine, std::span<const int64_t> wanted, MakeRows make_rows) {
  std::vector<uint32_t> local;
  std::vector<int64_t> places;
  for (size_t place = 0; place < wanted.size(); ++place) {
    if (!mine.contains(wanted[place])) continue;
    local.push_back(static_cast<uint32_t>(wanted[place] - mine.first));
    places.push_back(static_cast<int64_t>(place));
  }
  auto held = make_rows(local);
  if (comm.size() == 1) return held;
  places = comm.concatenate(places);
  std::vector<size_t> arrival(wanted.size());
  for (size_t i = 0; i < places.size(); ++i) arrival[places[i]] = i;
  return comm.concatenate_rows(held).take(arrival);
}

/// Collective. The same, for `local` rows that are at the positions `mine`.
template <class T>
Rows<T> replicate_rows(Communicator& comm, const Rows<T>& local, Range mine, std::span<const int64_t> wanted) {
  return replicate_made_rows(comm, mine, wanted, [&](const std::vector<uint32_t>& which) { return local.take(which); });
}

inline Points replicate_rows(Communicator& comm, const Shard& shard, std::span<const int64_t> wanted) {
  return replicate_rows(comm, shard.points, shard.mine, wanted);
}

inline constexpr size_t fetched_at_once = size_t{1} << 20;

/// Whether to copy a sharded table to every rank in place of asking for `keys` entries of it, at most, on one rank.
/// It then takes no more memory than a batch of requests would.
inline bool is_cheaper_whole(size_t table_bytes, size_t keys) {
  constexpr size_t bytes_per_request = 32;  // its key, route and answer, at both ends
  return table_bytes <= std::min(keys, fetched_at_once) * bytes_per_request;
}

/// Collective. Looks up any number of keys, different on each rank, in a sharded table of `width` values a key:
/// `values` are this rank's part under `owners`. The places of negative keys in `found` are left alone.
template <class T>
void fetch(Communicator& comm, const Partition& owners, std::span<const T> values, std::span<const int64_t> keys,
           std::span<T> found, size_t width = 1) {
  const size_t step = divide_up(fetched_at_once, width), most_keys = comm.max(std::ssize(keys));
  const Range mine = owners.of(comm.rank());
  if (comm.size() == 1 || is_cheaper_whole(owners.total() * width * sizeof(T), most_keys)) {
    std::vector<T> copy;
    if (comm.size() > 1) values = copy = comm.concatenate(values.first(mine.size() * width), owners.times(width));
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] >= 0) std::copy_n(&values[keys[i] * width], width, &found[i * width]);
    }
    return;
  }
  for (size_t first = 0; first < most_keys; first += step) {
    const Range batch = batch_at(first, step, keys.size());
    std::vector<int64_t> remote(keys.begin() + batch.first, keys.begin() + batch.end);
    const std::span<T> out = found.subspan(batch.first * width);
    for (size_t i = 0; i < remote.size(); ++i) {
      if (!mine.contains(remote[i])) continue;
      std::copy_n(&values[(std::exchange(remote[i], -1) - mine.first) * width], width, &out[i * width]);
    }
    const Distributor routes = Distributor::to_owners(comm, owners, remote);
    const Buffer<int64_t> asked = routes.send<int64_t>(remote);
    Buffer<T> answers(asked.size() * width);
    for (size_t i = 0; i < asked.size(); ++i) {
      std::copy_n(&values[(asked[i] - mine.first) * width], width, &answers[i * width]);
    }
    routes.reply<T>(answers, out, width);
  }
}

/// Collective. The same for single numbers. Negative keys give -1.
std::vector<int64_t> look_up(Communicator& comm, const Partition& owners, std::span<const int64_t> values,
                             std::span<const int64_t> keys);

/// Collective. The row numbers at these positions.
std::vector<int64_t> to_row_numbers(Communicator& comm, const Shard& shard, std::vector<int64_t> positions);

}  // namespace aitch
