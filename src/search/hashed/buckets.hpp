#pragma once

#include "kernels/panel.hpp"
#include "search/shortlists.hpp"

namespace aitch {

/// A query's call on one bucket.
struct Visit {
  uint32_t bucket;
  uint32_t query;
};

/// Codes packed bucket by bucket, so that all the queries that visit one are scored as matrix tiles.
class Buckets {
 public:
  /// Adds `codes[members]`, with ids from `first_id` up, to `bucket`. Buckets are filled in ascending order.
  void add(uint32_t bucket, const Codes& codes, Range members, int64_t first_id);

  /// Offers every column of each visited bucket to its visitor's shortlist. Returns the number of gaps taken.
  size_t scan(const Codes& queries, std::span<const Visit> visits, Shortlists& shortlists) const;

 private:
  uint32_t first_bucket_ = 0;
  std::vector<size_t> first_panel_{0};  // of each bucket from first_bucket_, and one past the last
  std::vector<Panel> panels_;
  std::vector<int64_t> first_ids_;  // of each panel
};

}  // namespace aitch
