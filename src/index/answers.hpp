#pragma once

#include "index/saved_index.hpp"

namespace aitch {

struct Answer {
  std::vector<Neighbor> rows;     // the k nearest, by row number
  std::vector<Neighbor> entries;  // the nearest few distinct rows, by the number of their first copy
  float novelty = 1;
  int32_t label = -1;    // by the vote of the nearest labelled rows
  float confidence = 0;  // the label's share of that vote
};

/// Answers queries from a saved index, to which it keeps references.
class Answerer {
 public:
  /// `k` is at most the saved rows. If it is more than the index was tuned for, all entries are scanned.
  Answerer(const IndexHead& head, const EntryStore& store, size_t k);

  /// A good number of queries to answer at once.
  size_t batch_size() const;
  /// `queries` are mapped by the index's metric.
  std::vector<Answer> answer(const Points& queries) const;

 private:
  const IndexHead& head_;
  const EntryStore& store_;
  size_t k_;
  std::optional<CellRouter> router_;
};

/// A saved row's cluster and place in an atlas, and its distance from a query.
struct Landmark {
  float distance;
  int32_t cluster;
  float x, y;
};

/// Where a query belongs among its nearest rows, which come nearest first. A copy of a row joins that row.
Landmark place_among(std::span<const Landmark> nearest);

}  // namespace aitch
