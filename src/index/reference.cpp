#include "index/reference.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "scores/cosines.hpp"
#include "simplex/mapper.hpp"
#include "store/bundle.hpp"

namespace aitch {
namespace {

double quantile_of(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<int64_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

/// Leaves the anchors without the bins that are `absent`, and returns the former places of those that still hold any.
std::vector<uint32_t> drop_bins(Anchors& anchors, const std::vector<bool>& absent) {
  Counts kept(anchors.counts.bins, true);
  std::vector<float> factors;
  std::vector<uint32_t> filled;
  for (uint32_t row = 0; row < anchors.size(); ++row) {
    for (int64_t entry = anchors.counts.offsets[row]; entry < anchors.counts.offsets[row + 1]; ++entry) {
      if (absent[anchors.counts.indices[entry]]) continue;
      kept.indices.push_back(anchors.counts.indices[entry]);
      kept.values.push_back(anchors.counts.values[entry]);
      if (!anchors.factors.empty()) factors.push_back(anchors.factors[entry]);
    }
    if (std::ssize(kept.values) > kept.offsets.back()) filled.push_back(row);
    kept.offsets.push_back(std::ssize(kept.values));
  }
  anchors.counts = std::move(kept);
  anchors.factors = std::move(factors);
  anchors.keep(filled);
  return filled;
}

}  // namespace

Answerer Reference::answerer(size_t k) const {
  return {head(), panel_ ? static_cast<const EntryStore&>(*this) : index_, k};
}

const Anchors& Reference::anchors() const {
  if (!anchors_) anchors_.emplace(file_, index_.bins.count);
  return *anchors_;
}

PlacedRows Reference::place_anchors(const Counts& counts, std::span<const uint32_t> which) const {
  const Similarity& similarity = head().similarity.value();
  PlacedRows placed = similarity.place(Mapper(metric()).map(counts));
  for (size_t i = 0; i < which.size() && head().shifts; ++i) {
    head().shifts->apply(similarity, anchors().layout.batches[which[i]], placed.leading_scores[i],
                         placed.points.values_of(i));
  }
  return placed;
}

bool Reference::would_have_shown(std::span<const int32_t> absent_bins, double counts) const {
  constexpr double sure_count = 5, least_loss = 0.2, luckiest_share = 0.05;
  const Counts& rows = anchors().counts;
  std::vector<double> expected(rows.bins), losses(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const double scale = counts / kernels::sum(rows[row].values) / static_cast<double>(rows.size());
    for (size_t entry = 0; entry < rows[row].size(); ++entry)
      expected[rows[row].indices[entry]] += scale * rows[row].values[entry];
  }
  std::vector<bool> missed(rows.bins);
  for (const int32_t bin : absent_bins) missed[bin] = expected[bin] >= sure_count;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t entry = 0; entry < rows[row].size(); ++entry)
      losses[row] += missed[rows[row].indices[entry]] ? rows[row].values[entry] : 0;
    losses[row] /= kernels::sum(rows[row].values);
  }
  return quantile_of(losses, luckiest_share) > least_loss;
}

void Reference::narrow(std::span<const int32_t> absent_bins, uint64_t seed) {
  std::vector<bool> absent(index_.bins.count);
  for (const int32_t bin : absent_bins) absent[bin] = true;
  Anchors narrowed = anchors();
  const std::vector<uint32_t> former = drop_bins(narrowed, absent);
  if (narrowed.size() <= 2) return;  // the queries have all but nothing in common with the saved rows
  anchors_ = std::move(narrowed);

  Communicator alone = Communicator::self();
  SimilarRows similar = fit_similarity(QuietContext(alone, seed),
                                       make_shard(alone, Distance::angle, Mapper(metric()).map(anchors_->corrected())));
  panel_points_ = std::move(similar.points.points);
  IndexHead& head = panel_.emplace();
  head.point_bins = panel_points_.bins;
  head.sparse = panel_points_.sparse;
  head.entries = head.rows = std::ssize(former);
  head.shallow_total = shallow_total_of(*anchors_);
  head.similarity = similar.similarity;

  const std::vector<int32_t> labels = file_.read<int32_t>("anchors/labels");
  Points similarities = squared_chords(panel_points_);
  for (size_t row = 0; row < former.size(); ++row) {
    const std::span<float> line = similarities.values_of(row);
    for (size_t other = 0; other < line.size(); ++other)
      line[other] = 1 - similar.similarity.dissimilarity(line[other], similar.terms[row], similar.terms[other]);
    line[row] = -INFINITY;
    const size_t count = std::min(hubness_neighbors, line.size() - 1);
    float hubness = 0;
    for (const uint32_t other : places_of_largest(line, count)) hubness += line[other] / static_cast<float>(count);
    panel_entries_.push_back({{similar.terms[row], hubness}, {{anchors_->rows[row], labels.at(former[row])}}});
    head.outlier_scores.push_back(1 - hubness);
  }
  std::ranges::sort(head.outlier_scores);
}

void Reference::read(Range range, Points& points, std::vector<Entry>& entries) const {
  points.append(panel_points_.slice(range));
  entries.insert(entries.end(), panel_entries_.begin() + range.first, panel_entries_.begin() + range.end);
}

void Reference::read_codes(Range range, bool /*sketches*/, ScreenedCodes& screened) const {
  screened = {quantize(panel_points_, range)};
  for (int64_t entry = range.first; entry < range.end; ++entry)
    screened.penalties.push_back(head().penalty(panel_entries_[entry].facts.hubness, false));
}

double shallow_total_of(const Anchors& anchors) {
  constexpr double ample_total = 1e5;  // with more, counting noise hardly matters
  if (!kernels::summarize(anchors.counts.values, {}).whole) return 0;
  std::vector<double> totals(anchors.size());
  for (size_t row = 0; row < totals.size(); ++row) totals[row] = kernels::sum(anchors.counts[row].values);
  return std::min(quantile_of(totals, 0.25), ample_total);
}

}  // namespace aitch
