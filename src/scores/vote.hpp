#pragma once

#include <cstdint>
#include <span>

namespace aitch {

/// How many neighbours vote when aitch reports kNN accuracy, as in the paper.
inline constexpr size_t scoring_neighbors = 7;

/// The commonest of the neighbours' labels, given nearest first; in a tie, the one with the nearest member. Negative
/// labels do not vote. Gives -1 if nobody does.
template <class Label>
int32_t majority_label(std::span<const Label> labels) {
  int32_t winner = -1;
  size_t most = 0;
  for (size_t i = 0; i + most < labels.size(); ++i) {
    size_t votes = 0;
    for (size_t j = i; j < labels.size(); ++j) votes += labels[j] == labels[i] ? 1 : 0;
    if (labels[i] >= 0 && votes > most) winner = static_cast<int32_t>(labels[i]), most = votes;
  }
  return winner;
}

}  // namespace aitch
