#include "search/shortlists.hpp"

#include <algorithm>

#include "kernels/select.hpp"

namespace aitch {
namespace {

int64_t key_of(int32_t gap, int64_t id) { return int64_t{gap >> Shortlists::dropped_bits} << Shortlists::id_bits | id; }

}  // namespace

Shortlists::Shortlists(size_t queries, size_t length)
    : length_(length), capacity_(length == 1 ? 2 : 2 * length + 8), states_(queries), keys_(queries * capacity_) {}

void Shortlists::shorten(size_t query) {
  State& state = states_[query];
  if (state.count < length_) return;
  state.limit = std::min(state.limit, kernels::keep_smallest({&keys_[query * capacity_], state.count}, length_));
  state.count = length_;
}

void Shortlists::add_gaps(size_t query, std::span<const int32_t> gaps, int64_t first_id) {
  State& state = states_[query];
  if (state.limit == no_limit && gaps.size() >= length_) {
    state.limit = key_of(kernels::rough_quantile(gaps, length_), id_of(no_limit));
  }
  if (places_.size() < gaps.size()) places_.resize(gaps.size());
  const int32_t gap_limit = coarsen(gap_of(state.limit));
  const size_t found = kernels::collect_at_most(gaps, gap_limit, places_.data());
  int64_t* list = &keys_[query * capacity_];
  for (const int32_t place : std::span(places_.data(), found)) {
    const int64_t key = key_of(gaps[place], first_id + place);
    list[state.count] = key;
    state.count += key <= state.limit ? 1 : 0;
    if (state.count == capacity_) shorten(query);
  }
}

void Shortlists::add_keys(size_t query, std::span<const int64_t> keys) {
  State& state = states_[query];
  for (const int64_t key : keys) {
    if (key <= state.limit) keys_[query * capacity_ + state.count++] = key;
    if (state.count == capacity_) shorten(query);
  }
}

std::span<int64_t> Shortlists::keys(size_t query) {
  shorten(query);
  return {&keys_[query * capacity_], states_[query].count};
}

}  // namespace aitch
