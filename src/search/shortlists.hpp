#pragma once

#include <span>

#include "kernels/select.hpp"

namespace aitch {

/// For each of some queries, the columns with the smallest gaps so far. A key holds a gap, less its low bits, above a
/// 40-bit id. Keys are totally ordered, so a list does not depend on the order in which it is fed.
class Shortlists {
 public:
  static constexpr int id_bits = 40;
  static constexpr int dropped_bits = 8;
  static constexpr int64_t no_limit = INT64_MAX;

  static int64_t id_of(int64_t key) { return key & ((int64_t{1} << id_bits) - 1); }
  /// The smallest gap that gives this key.
  static int32_t gap_of(int64_t key) { return static_cast<int32_t>(key >> id_bits << dropped_bits); }
  /// The largest gap that keys cannot tell from this one.
  static int32_t coarsen(int32_t gap) { return gap | ((1 << dropped_bits) - 1); }

  Shortlists(size_t queries, size_t length);

  /// Column j of `gaps` has the id `first_id + j`.
  void add_gaps(size_t query, std::span<const int32_t> gaps, int64_t first_id);
  /// The same for a tile of Panel::gaps, with a line for each of `queries`, which differ.
  void add_tile(std::span<const uint32_t> queries, const int32_t* gaps, size_t stride, size_t columns,
                int64_t first_id);
  void add_gap(size_t query, int32_t gap, int64_t id) { add_key(query, key_of(gap, id)); }
  void add_keys(size_t query, std::span<const int64_t> keys);

  /// The list, in no order. Brings limit() up to date.
  std::span<int64_t> keys(size_t query);

  /// No key above this can enter the list.
  int64_t limit(size_t query) const { return states_[query].limit; }
  void set_limit(size_t query, int64_t limit) { states_[query].limit = limit; }

 private:
  struct State {
    int64_t limit = no_limit;
    size_t count = 0;
  };

  static int64_t key_of(int32_t gap, int64_t id) { return int64_t{gap >> dropped_bits} << id_bits | id; }

  void add_key(size_t query, int64_t key) {
    State& state = states_[query];
    keys_[query * capacity_ + state.count] = key;
    state.count += key <= state.limit ? 1 : 0;
    if (state.count == capacity_) shorten(query);
  }
  void shorten(size_t query);
  int32_t limit_for(size_t query, std::span<const int32_t> gaps);

  size_t length_;
  size_t capacity_;
  std::vector<State> states_;
  Buffer<int64_t> keys_;
  Buffer<int32_t> places_, limits_;
  Buffer<kernels::Hit> hits_;
};

}  // namespace aitch
