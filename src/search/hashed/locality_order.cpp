#include "search/hashed/locality_order.hpp"

#include "kernels/panel.hpp"

namespace aitch {
namespace {

/// The gap between every two codes, row by row.
std::vector<int32_t> all_gaps(const Codes& codes) {
  const size_t count = codes.size();
  const Panel panel(codes, Range{0, static_cast<int64_t>(count)});
  std::vector<int32_t> gaps(count * count);
  Buffer<int32_t> tile;
  for (size_t first = 0; first < count; first += Panel::max_queries) {
    const Range some = batch_at(first, Panel::max_queries, count);
    panel.gaps(codes, some, tile);
    for (size_t i = 0; i < some.size(); ++i) std::copy_n(&tile[i * panel.stride()], count, &gaps[(first + i) * count]);
  }
  return gaps;
}

/// Runs of codes, at first one for each. A run bears the number of one of its codes.
class Runs {
 public:
  explicit Runs(const Codes& codes)
      : count_(codes.size()),
        gaps_(all_gaps(codes)),
        mean_gaps_(gaps_),
        open_(numbers_in({0, static_cast<int64_t>(count_)})) {
    for (const uint32_t code : open_) members_.push_back({code});
  }

  std::span<const uint32_t> open() const { return open_; }
  const std::vector<uint32_t>& members(uint32_t run) const { return members_[run]; }

  /// The run with the least mean gap to `run`; of equals, `rival`.
  uint32_t nearest(uint32_t run, uint32_t rival) const {
    const int32_t* means = &mean_gaps_[run * count_];
    for (const uint32_t other : open_) {
      if (other != run && (rival == run || means[other] < means[rival])) rival = other;
    }
    return rival;
  }

  /// Appends `second` to `first`, so that their nearest ends meet.
  void join(uint32_t first, uint32_t second) {
    std::vector<uint32_t>&left = members_[first], &right = members_[second];
    std::erase(open_, second);
    for (const uint32_t other : open_) {
      int32_t& mean = mean_gaps_[first * count_ + other];
      const int64_t total = mean * std::ssize(left) + mean_gaps_[second * count_ + other] * std::ssize(right);
      mean_gaps_[other * count_ + first] = mean = static_cast<int32_t>(total / (std::ssize(left) + std::ssize(right)));
    }
    const auto to_right = [&](uint32_t end) { return std::min(gap(end, right.front()), gap(end, right.back())); };
    if (to_right(left.front()) < to_right(left.back())) std::ranges::reverse(left);
    if (gap(left.back(), right.back()) < gap(left.back(), right.front())) std::ranges::reverse(right);
    left.insert(left.end(), right.begin(), right.end());
    right = {};
  }

 private:
  int32_t gap(uint32_t code, uint32_t other) const { return gaps_[code * count_ + other]; }

  size_t count_;
  std::vector<int32_t> gaps_, mean_gaps_;
  std::vector<uint32_t> open_;
  std::vector<std::vector<uint32_t>> members_;
};

std::vector<uint32_t> leaves_of_tree(const Codes& codes) {
  Runs runs(codes);
  // Each run of the chain is the nearest to the one before, so it ends in two that are each other's nearest.
  for (std::vector<uint32_t> chain; runs.open().size() > 1;) {
    if (chain.empty()) chain.push_back(runs.open().front());
    const uint32_t last = chain.back(), before = chain[chain.size() - std::min<size_t>(chain.size(), 2)];
    const uint32_t nearest = runs.nearest(last, before);
    if (nearest == before) {
      runs.join(before, last);
      chain.erase(chain.end() - 2, chain.end());
    } else {
      chain.push_back(nearest);
    }
  }
  return runs.members(runs.open().front());
}

}  // namespace

std::vector<uint32_t> locality_order(const Codes& codes) {
  constexpr size_t most_in_tree = 2048;  // whose gaps take 32 MB
  std::vector<uint32_t> order;
  for (size_t first = 0; first < codes.size(); first += most_in_tree) {
    const std::vector<uint32_t> part = numbers_in(batch_at(first, most_in_tree, codes.size()));
    for (const uint32_t place : leaves_of_tree(codes.take(part))) order.push_back(part[place]);
  }
  return order;
}

}  // namespace aitch
