#include "batches/anchors.hpp"

#include <cfloat>

#include "kernels/random.hpp"
#include "store/bundle_writer.hpp"

namespace aitch {
namespace {

constexpr size_t most_blocks = 16, least_block = 30;

size_t anchor_count(Corpus& corpus) {
  constexpr size_t most_values = 3'000'000, fewest = 200, most = 3000;
  const CorpusStatistics& statistics = corpus.survey().statistics;
  return std::clamp<size_t>(most_values / (statistics.non_zeros() / statistics.filled_rows), fewest, most);
}

}  // namespace

Anchors::Anchors(const Context& context, Corpus& corpus)
    : rows(corpus.sample_rows(anchor_count(corpus), random_key(context.seed, "atlas.anchors"))),
      counts(corpus.replicate(rows).with_layout(true)) {
  layout = {std::vector<int32_t>(size()), {std::ssize(rows)}};
}

Anchors::Anchors(Corpus& corpus, const Batches& batches, const BatchSamples& samples) {
  std::vector<uint32_t> order = numbers_in({0, std::ssize(samples)});
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t batch) { return batches.sizes[batch]; });
  // The largest batches get equal shares, and what one of them cannot fill goes to the others.
  const size_t wanted = anchor_count(corpus);
  size_t each = 0;
  for (size_t sharing = std::min(most_blocks, order.size()), left = wanted; sharing > 0; --sharing) {
    each = std::max(each, left / sharing);
    left -= std::min(left / sharing, samples[order[sharing - 1]].size());
  }
  bool pooling = false;
  for (const uint32_t batch : order) {
    const size_t count = std::min({each, samples[batch].size(), wanted - size()});
    if (count == 0 || (size() + count == wanted && count < least_block)) continue;
    if (!pooling) layout.block_ends.emplace_back();
    pooling = pooling || count < least_block || layout.block_ends.size() > most_blocks;
    rows.insert(rows.end(), samples[batch].begin(), samples[batch].begin() + static_cast<int64_t>(count));
    layout.batches.resize(size(), static_cast<int32_t>(batch));
    layout.block_ends.back() = std::ssize(rows);
  }
  counts = corpus.replicate(rows).with_layout(true);
}

Anchors::Anchors(const Bundle& index, size_t bins)
    : layout{index.read<int32_t>("anchors/batches"), index.read<int64_t>("anchors/block_ends")},
      rows(index.read<int64_t>("anchors/rows")),
      counts(bins, true) {
  const auto fill = [](auto& buffer, const auto& values) { buffer.assign(values.begin(), values.end()); };
  fill(counts.values, index.read<float>("anchors/data"));
  fill(counts.indices, index.read<int32_t>("anchors/indices"));
  fill(counts.offsets, index.read<int64_t>("anchors/indptr"));
  if (index.has("anchors/factors")) factors = index.read<float>("anchors/factors");
}

void Anchors::take_factors(const Points& of_batches) {
  factors.clear();
  for (size_t anchor = 0; anchor < size(); ++anchor) {
    for (const int32_t bin : counts[anchor].indices) factors.push_back(of_batches[layout.batches[anchor]].values[bin]);
  }
}

Counts Anchors::corrected() const {
  Counts result = counts;
  if (!factors.empty()) perturb({}, result.values, factors);
  return result;
}

void Anchors::keep(std::span<const uint32_t> places) {
  Anchors kept;
  kept.counts = counts.take(places);
  for (const uint32_t place : places) {
    kept.rows.push_back(rows[place]);
    kept.layout.batches.push_back(layout.batches[place]);
    if (!factors.empty())
      kept.factors.insert(kept.factors.end(), factors.begin() + counts.offsets[place],
                          factors.begin() + counts.offsets[place + 1]);
  }
  for (const int64_t end : layout.block_ends)
    kept.layout.block_ends.push_back(std::ranges::lower_bound(places, end) - places.begin());
  *this = std::move(kept);
}

std::vector<float> Anchors::add_to(BundleWriter& writer) const {
  std::vector<float> values(counts.values.size());
  std::ranges::transform(counts.values, values.begin(),
                         [](double count) { return std::clamp<double>(count, FLT_MIN, FLT_MAX); });
  writer.add_replicated<int64_t>("anchors/rows", rows);
  writer.add_replicated<int32_t>("anchors/batches", layout.batches);
  writer.add_replicated<int64_t>("anchors/block_ends", layout.block_ends);
  writer.add_replicated<float>("anchors/data", values);
  writer.add_replicated<int32_t>("anchors/indices", counts.indices);
  writer.add_replicated<int64_t>("anchors/indptr", counts.offsets);
  if (!factors.empty()) writer.add_replicated<float>("anchors/factors", factors);
  return values;
}

}  // namespace aitch
