#pragma once

#include "parallel/records.hpp"
#include "table/corpus.hpp"
#include "table/factor.hpp"

/// Taking out what batches do to the rows. A technique multiplies each bin by a number of its own, which is an
/// Aitchison perturbation, so each batch gets *factors* that undo that. What is left differs from one kind of row to
/// another, and is taken out by *shifts* of the rows' points. Both are fitted to pairs of mutual neighbours, between a
/// sample of the batch and the *anchors*, which are a sample of the whole study.
namespace aitch {

inline constexpr size_t max_batches = max_categories;

struct Batches : Factor {
  std::string key;  // the names of the columns, with commas

  size_t count() const { return levels.size(); }
};

/// Collective. Sorts the `used` rows by the columns that `key` lists; with none, they are one batch. Refuses gaps, and
/// columns that tell nearly all rows apart.
Batches find_batches(Communicator& comm, std::span<const RowColumn> columns, const std::string& key,
                     const std::vector<bool>& used);

/// The numbers of some rows of each batch, in a random order that their contents decide.
using BatchSamples = std::vector<std::vector<int64_t>>;

/// Collective. Bounded, and the same on all ranks.
BatchSamples sample_batches(const Context& context, Corpus& corpus, const Batches& batches);

/// Collective. The ranks take even shares of the batches, and each does one batch in a `turn`. This brings a rank the
/// sample of its own; none if it has done all. `take(ascending numbers)` gives rows that this rank holds, `mine`.
template <class Take>
auto sample_in_turn(Communicator& comm, const BatchSamples& samples, size_t turn, Range mine, Take take) {
  using Taken = decltype(take(std::span<const int64_t>()));
  using View = decltype(Taken()[0]);
  const Partition takers = Partition::even(std::ssize(samples), comm.size());
  std::vector<std::tuple<int64_t, int, uint32_t>> wanted;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (turn >= takers.of(rank).size()) continue;
    for (uint32_t place = 0; const int64_t number : samples[takers.of(rank).first + turn]) {
      if (mine.contains(number)) wanted.emplace_back(number, rank, place);
      ++place;
    }
  }
  std::ranges::sort(wanted);
  std::vector<int64_t> numbers;
  numbers.reserve(wanted.size());
  for (const auto& [number, rank, place] : wanted) numbers.push_back(number);
  Taken rows;
  comm.agree([&] { rows = take(numbers); });
  Records<uint32_t, View> sent(comm);
  for (size_t i = 0; const auto& [number, rank, place] : wanted) sent.post(rank, place, rows[i++]);
  rows.clear();
  auto arrived = sent.deliver();
  std::vector<View> in_order;
  arrived.for_each([&](int, uint32_t place, View row) {
    in_order.resize(std::max<size_t>(in_order.size(), place + 1));
    in_order[place] = row;
  });
  for (const View row : in_order) rows.append(row);
  return rows;
}

/// Collective. Calls `visit(batch, the counts of its sample)` on one rank for each batch; on each rank, in order.
void for_each_sample(const Context& context, const Corpus& corpus, const BatchSamples& samples,
                     const std::function<void(int32_t, const Counts&)>& visit);

/// Multiplies the values of a row by the `factors` of their bins. A dense row has no `bins`.
inline void perturb(std::span<const int32_t> bins, std::span<double> values, std::span<const float> factors) {
  for (size_t entry = 0; entry < values.size(); ++entry) values[entry] *= factors[bins.empty() ? entry : bins[entry]];
}

}  // namespace aitch
