#pragma once

#include <algorithm>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// Who owns what: each rank holds one run of consecutive numbers, in rank order. Ten numbers on three ranks are cut at
/// {0, 3, 6, 10}. A run may be empty.
class Partition {
 public:
  Partition() = default;
  explicit Partition(std::vector<int64_t> cuts)
      : cuts_(std::move(cuts)),
        ranks_per_number_(static_cast<double>(cuts_.size() - 1) / (static_cast<double>(total()) + 1)) {}

  static Partition even(int64_t total, int ranks) {
    std::vector<int64_t> cuts(ranks + 1);
    for (int rank = 0; rank <= ranks; ++rank) cuts[rank] = total / ranks * rank + total % ranks * rank / ranks;
    return Partition(std::move(cuts));
  }

  /// Of the parts of the same things, if each has `width`.
  Partition times(size_t width) const {
    std::vector<int64_t> cuts = cuts_;
    for (int64_t& cut : cuts) cut *= static_cast<int64_t>(width);
    return Partition(std::move(cuts));
  }

  const std::vector<int64_t>& cuts() const { return cuts_; }
  int64_t total() const { return cuts_.back(); }
  Range of(int rank) const { return {cuts_[rank], cuts_[rank + 1]}; }
  size_t largest() const {
    size_t most = 0;
    for (int rank = 0; rank + 1 < std::ssize(cuts_); ++rank) most = std::max(most, of(rank).size());
    return most;
  }
  int owner(int64_t number) const {
    // Most partitions are nearly even, and a search mispredicts at every step.
    const auto guess = static_cast<size_t>(static_cast<double>(std::max<int64_t>(number, 0)) * ranks_per_number_);
    if (guess + 1 < cuts_.size() && cuts_[guess] <= number && number < cuts_[guess + 1]) return static_cast<int>(guess);
    return static_cast<int>(std::ranges::upper_bound(cuts_, number) - cuts_.begin()) - 1;
  }

 private:
  std::vector<int64_t> cuts_{0};
  double ranks_per_number_ = 0;
};

}  // namespace aitch
