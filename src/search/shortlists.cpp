#include "search/shortlists.hpp"

#include <algorithm>

namespace aitch {

Shortlists::Shortlists(size_t queries, size_t length)
    : length_(length), capacity_(length == 1 ? 2 : 2 * length + 8), states_(queries), keys_(queries * capacity_) {}

void Shortlists::shorten(size_t query) {
  State& state = states_[query];
  if (state.count < length_) return;
  state.limit = std::min(state.limit, kernels::keep_smallest({&keys_[query * capacity_], state.count}, length_));
  state.count = length_;
}

/// The largest of these gaps that may enter the list.
int32_t Shortlists::limit_for(size_t query, std::span<const int32_t> gaps) {
  State& state = states_[query];
  if (state.limit == no_limit && gaps.size() >= length_) {
    state.limit = key_of(kernels::rough_quantile(gaps, length_), id_of(no_limit));
  }
  return coarsen(gap_of(state.limit));
}

void Shortlists::add_gaps(size_t query, std::span<const int32_t> gaps, int64_t first_id) {
  if (places_.size() < gaps.size()) places_.resize(gaps.size());
  const size_t found = kernels::collect_at_most(gaps, limit_for(query, gaps), places_.data());
  for (const int32_t place : std::span(places_.data(), found)) add_gap(query, gaps[place], first_id + place);
}

void Shortlists::add_tile(std::span<const uint32_t> queries, const int32_t* gaps, size_t stride, size_t columns,
                          int64_t first_id) {
  limits_.resize(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) limits_[i] = limit_for(queries[i], {gaps + i * stride, columns});
  for (const auto [line, column] : kernels::collect_in_tile(gaps, stride, columns, limits_, hits_)) {
    add_gap(queries[line], gaps[line * stride + column], first_id + column);
  }
}

void Shortlists::add_keys(size_t query, std::span<const int64_t> keys) {
  for (const int64_t key : keys) add_key(query, key);
}

std::span<int64_t> Shortlists::keys(size_t query) {
  shorten(query);
  return {&keys_[query * capacity_], states_[query].count};
}

}  // namespace aitch
