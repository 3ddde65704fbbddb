#pragma once

#include "search/hashed/buckets.hpp"
#include "search/hashed/router.hpp"

namespace aitch {

struct CellCentres {
  Codes cells, groups;
  std::vector<int64_t> group_starts;  // group g has the cells from `group_starts[g]` up to `group_starts[g + 1]`
  bool narrow = false;                // whether codes and centres are compared in 7 bits
};

/// Buckets are the cells of learned centres. Many centres are kept in groups, and a code looks only into its nearest
/// few groups, so that routing costs about the square root of their number.
class CellRouter : public Router {
 public:
  explicit CellRouter(CellCentres centres);
  /// One level.
  explicit CellRouter(const Codes& centres, bool narrow = false);

  const CellCentres& centres() const { return centres_; }
  size_t buckets() const override { return cell_count_; }
  std::vector<uint32_t> route(const Codes& codes, size_t probes) const override;
  double work(size_t probes) const override;

 private:
  size_t groups_to_open(size_t probes) const;

  CellCentres centres_;
  size_t cell_count_;
  size_t group_count_ = 1;
  size_t code_bins_;
  Buckets groups_;  // one bucket, of the groups' centres
  Buckets cells_;   // a bucket for each group
};

}  // namespace aitch
