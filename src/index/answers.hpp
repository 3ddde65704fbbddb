#pragma once

#include "index/saved_index.hpp"

namespace aitch {

struct Answer {
  std::vector<Neighbor> rows;     // the k nearest, by row number
  std::vector<Neighbor> entries;  // the nearest few distinct rows, by the number of their first copy
  float outlier_score = 0;        // its mean distance to those, before any correction for hubs
  int32_t label = -1;             // by the vote of the nearest labelled rows
  float confidence = 0;           // the label's share of that vote
};

/// Answers queries from a saved index, to which it keeps references.
class Answerer {
 public:
  /// `k` is at most the saved rows. If it is more than the index was tuned for, all entries are scanned.
  Answerer(const IndexHead& head, const EntryStore& store, size_t k);

  /// A good number of queries to answer at once.
  size_t batch_size() const;
  /// The `queries` have been mapped by the index's metric.
  PlacedRows place(const Points& queries) const;
  /// If the queries are made from saved rows, `own_rows` has those, which are then no answers.
  std::vector<Answer> answer(const PlacedRows& queries, std::span<const int64_t> own_rows = {}) const;

 private:
  const IndexHead& head_;
  const EntryStore& store_;
  size_t k_;
  std::optional<CellRouter> router_;
};

}  // namespace aitch
