#include "batches/matching.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "metric/principal_axes.hpp"
#include "scores/cosines.hpp"

namespace aitch {
namespace {

constexpr double partners_per_row = 20;  // in all blocks together
constexpr size_t own_neighbors = 5;

/// The `count` smallest values, ascending, in `least`.
void find_least(std::span<const float> values, size_t count, std::vector<float>& least) {
  least.assign(count, INFINITY);
  float limit = INFINITY;
  for (const float value : values) {
    if (value >= limit) continue;
    size_t place = count - 1;
    for (; place > 0 && value < least[place - 1]; --place) least[place] = least[place - 1];
    least[place] = value;
    limit = least.back();
  }
}

/// For each line, the mean of its `count` smallest values after the `skipped` smallest.
std::vector<float> mean_least(const Points& lines, size_t count, size_t skipped = 0) {
  std::vector<float> means(lines.size()), least;
  count = std::min(count, lines.bins - skipped);
  for (size_t line = 0; line < lines.size() && count > 0; ++line) {
    find_least(lines[line].values, skipped + count, least);
    means[line] =
        std::accumulate(least.begin() + static_cast<int64_t>(skipped), least.end(), 0.0F) / static_cast<float>(count);
  }
  return means;
}

std::vector<float> near_own(const Points& points) { return mean_least(squared_chords(points), own_neighbors, 1); }

/// Takes half of each column's hub term off the lines, and gives the `count`-th smallest that is left in each.
std::vector<float> limits_without_hubs(Points& lines, std::span<const float> hub_terms, size_t count) {
  std::vector<float> limits, least;
  for (size_t line = 0; line < lines.size(); ++line) {
    kernels::add_scaled(lines.values_of(line), -0.5F, hub_terms);
    find_least(lines[line].values, count, least);
    limits.push_back(least.back());
  }
  return limits;
}

/// Mutual neighbours are found even between two kinds that each lack a partner. Those lie farther apart, beside their
/// own neighbours, than is usual between the two batches.
void drop_strangers(std::vector<Matches::Pair>& pairs, const std::vector<float>& excess, float quartiles) {
  std::vector<float> sorted = excess;
  std::ranges::sort(sorted);
  const float median = sorted[sorted.size() / 2], fence = median + quartiles * (median - sorted[sorted.size() / 4]);
  size_t kept = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (excess[i] <= fence) pairs[kept++] = pairs[i];
  }
  pairs.resize(kept);
}

float squared_distance(std::vector<float> from, std::span<const float> to) {
  kernels::add_scaled(from, -1, to);
  return kernels::dot(from, from);
}

/// In long rows, noise hides them.
bool has_shapes(const Points& points) { return !points.sparse && points.bins <= matching_axes; }

Matcher::Shape shape_of(Points rows) {
  const std::vector<float> mean = mean_row(rows);
  for (size_t row = 0; row < rows.size(); ++row) kernels::add_scaled(rows.values_of(row), -1, mean);
  const Points scatter = kernels::multiply(rows.transposed(), rows);
  const float trace = kernels::dot(rows.values, rows.values), count = static_cast<float>(rows.size());
  // Few rows are uneven by chance, and so count as shaped; that is for the best, as they cannot show otherwise.
  return {trace > 0 ? std::sqrt(kernels::dot(scatter.values, scatter.values)) / trace : 1, trace / count};
}

}  // namespace

Matcher::Matcher(Points points, const AnchorLayout& layout)
    : points_(std::move(points)), layout_(layout), panel_(quantize(points_), Range{0, std::ssize(points_)}) {
  for (int64_t first = 0; const int64_t end : layout.block_ends) {
    const Points block = points_.slice({std::exchange(first, end), end});
    if (block.empty()) continue;
    std::ranges::copy(near_own(block), std::back_inserter(near_own_));
    if (has_shapes(block) && block.size() >= block.bins) clearest_ = std::max(clearest_, shape_of(block));
  }
}

// A batch of one kind cannot show whether it differs by technique or by nature. It is taken for another kind than its
// partners if those are just a corner of their block, and it lies farther from them than they from the block's centre;
// or if either side is shapeless beside other batches, and they are as far apart as kinds are within those.
bool Matcher::is_another_kind(const Points& rows, std::span<const Matches::Pair> pairs,
                              std::span<const uint32_t> block) const {
  if (!has_shapes(points_)) return false;
  std::vector<float> own(rows.bins), corner(rows.bins);
  const float share = 1 / static_cast<float>(pairs.size());
  for (const auto [row, anchor] : pairs) {
    kernels::add_scaled(own, share, rows[row].values);
    kernels::add_scaled(corner, share, points_[anchor].values);
  }
  const Points theirs = points_.take(block);
  const float offset = squared_distance(mean_row(theirs), corner), gap = squared_distance(own, corner);
  if (offset > (1 - kernels::dot(corner, corner)) / 2 && gap > offset) return true;
  const Shape ours = shape_of(rows), clearest = std::max(clearest_, ours);
  return 2 * gap > clearest.variance && 2 * std::min(ours, shape_of(theirs)).unevenness < clearest.unevenness;
}

Matches Matcher::match(const Points& rows, int32_t batch, std::span<const int32_t> apart) const {
  if (rows.empty()) return {};
  const Codes codes = quantize(rows);
  const std::vector<float> rows_near_own = near_own(rows);
  Buffer<int32_t> gaps(rows.size() * panel_.stride()), tile;
  for (size_t first = 0; first < rows.size(); first += Panel::max_queries) {
    const Range some = batch_at(first, Panel::max_queries, rows.size());
    panel_.gaps(codes, some, tile);
    std::copy_n(tile.data(), some.size() * panel_.stride(), &gaps[first * panel_.stride()]);
  }

  Matches matches;
  double met = 0;
  for (int64_t first = 0; const int64_t end : layout_.block_ends) {
    std::vector<uint32_t> block = numbers_in({std::exchange(first, end), end});
    std::erase_if(block, [&](uint32_t anchor) {
      return layout_.batches[anchor] == batch || std::ranges::count(apart, layout_.batches[anchor]) > 0;
    });
    if (block.empty()) continue;
    Points by_row(block.size(), false);
    by_row.values.resize(rows.size() * block.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      std::ranges::transform(
          block, by_row.values_of(row).begin(), [line = &gaps[row * panel_.stride()]](uint32_t anchor) {
            return static_cast<float>(line[anchor]) * static_cast<float>(2 / (code_scale * code_scale));
          });
    }
    Points by_anchor = by_row.transposed();
    const double reach =
        std::max(partners_per_row / static_cast<double>(points_.size()), 2 / static_cast<double>(block.size()));
    const auto count_among = [&](size_t others) {
      return std::clamp<size_t>(std::lround(reach * static_cast<double>(others)), 1, divide_up(others, 2));
    };
    const size_t for_row = count_among(block.size()), for_anchor = count_among(rows.size());
    const std::vector<float> row_hubs = mean_least(by_row, for_row), anchor_hubs = mean_least(by_anchor, for_anchor);
    const std::vector<float> row_limits = limits_without_hubs(by_row, anchor_hubs, for_row),
                             anchor_limits = limits_without_hubs(by_anchor, row_hubs, for_anchor);
    std::vector<Matches::Pair> pairs;
    std::vector<float> excess;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      const std::span<const float> line = by_row[row].values;
      for (size_t i = 0; i < block.size(); ++i) {
        if (line[i] > row_limits[row] || by_anchor[i].values[row] > anchor_limits[i]) continue;
        pairs.push_back({row, block[i]});
        excess.push_back(row_hubs[row] - rows_near_own[row] + anchor_hubs[i] - near_own_[block[i]]);
      }
    }
    if (pairs.empty() || is_another_kind(rows, pairs, block)) continue;
    // A new batch is held to more, since a kind that the atlas lacks must still stand out afterwards.
    drop_strangers(pairs, excess, batch == new_batch ? 0.5F : 3);
    matches.pairs.insert(matches.pairs.end(), pairs.begin(), pairs.end());
    met += static_cast<double>(block.size());
  }
  if (met > 0) matches.step = met / (met + static_cast<double>(std::ranges::count(layout_.batches, batch)));
  return matches;
}

double mixing_of(const Points& points, std::span<const int32_t> batches) {
  constexpr size_t most_rows = 1000, neighbors = 10;
  std::vector<uint32_t> some;
  for (uint32_t row = 0; row < points.size(); row += divide_up(points.size(), most_rows)) some.push_back(row);
  std::map<int32_t, double> sizes;
  for (const uint32_t row : some) ++sizes[batches[row]];
  Points nearness = squared_chords(points.take(some));
  const size_t count = std::min(neighbors, some.size() - 1);
  limits_without_hubs(nearness, mean_least(nearness, count, 1), 1);
  kernels::scale(nearness.values, -1);
  double apart = 0, by_chance = 0;
  for (size_t row = 0; row < some.size(); ++row) {
    nearness.values_of(row)[row] = -INFINITY;
    for (const uint32_t other : places_of_largest(nearness[row].values, count))
      apart += batches[some[other]] != batches[some[row]] ? 1 : 0;
    by_chance += static_cast<double>(count) * (static_cast<double>(some.size()) - sizes[batches[some[row]]]) /
                 static_cast<double>(some.size() - 1);
  }
  return by_chance > 0 ? std::min(1.0, apart / by_chance) : 1;
}

}  // namespace aitch
