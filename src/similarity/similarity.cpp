#include "similarity/similarity.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

// A view's coordinates are the scores times these powers of their variance, which evens the axes out in part.
constexpr double wide_power = -0.25, narrow_power = -0.125;
constexpr double full_mix = 0.4;
constexpr double least_useful_share = 0.25;  // axes that hold less are mostly noise, and would only slow the search
constexpr double filler_room = 1.5;          // the longer the filler, the less it differs between rows
constexpr size_t projected_together = 384;

/// Collective. Enough rows to find the axes: more if they are short, and fewer if they are very long.
Points rows_for_axes(const Context& context, const Shard& rows) {
  constexpr size_t usual_entries = size_t{1} << 19, most_entries = size_t{1} << 23;
  constexpr size_t fewest = 1024, usual = 4096, most = 16384;
  std::vector<int64_t> users(rows.points.sparse ? 0 : rows.points.bins);
  for (size_t row = 0; row < rows.points.size() && !rows.points.sparse; ++row)
    kernels::count_non_zeros(users, rows.points[row].values);
  const int64_t non_zeros = std::accumulate(users.begin(), users.end(), std::ssize(rows.points.indices));
  const size_t per_row = context.comm.sum(non_zeros) / rows.total() + 1;
  const size_t count = std::clamp(usual_entries / per_row, std::clamp(most_entries / per_row, fewest, usual), most);
  return replicate_rows(context.comm, rows,
                        sample_without_replacement(rows.total(), count, random_key(context.seed, "atlas.sample")));
}

void fill_view(std::span<const float> scores, std::span<const float> weights, float length, std::span<float> view) {
  std::ranges::transform(weights, scores, view.begin(), std::multiplies());
  kernels::scale_to_length(view.first(weights.size()), length);
}

struct Projected {
  Points scores;
  double most_excess = 0;
};

Projected project_rows(const Points& rows, const Centring& centring, const Axes& axes) {
  Projected result{Points(axes.size(), false)};
  result.scores.reserve(rows.size() * axes.size());
  Points centred(centring.columns(), centring.sparse());
  for (size_t first = 0; first < rows.size(); first += projected_together) {
    std::vector<Centring::Terms> terms;
    centred.clear();
    for (const uint32_t row : numbers_in(batch_at(first, projected_together, rows.size()))) {
      terms.push_back(centring.append(rows[row], centred));
      result.most_excess = std::max(result.most_excess, terms.back().excess());
    }
    result.scores.append(axes.scores(centred, terms));
  }
  return result;
}

}  // namespace

Similarity::Similarity(Centring centring, Axes axes, double share, double most_excess)
    : centring_(std::move(centring)),
      axes_(std::move(axes)),
      share_(share),
      most_excess_(most_excess),
      mix_(share < least_useful_share ? 0 : full_mix * share * share),
      chord_scale_(filler_room * (1 + 2 * mix_ + most_excess) / (2 * (1 + 2 * mix_))),
      wide_(axes_.weights(wide_axes, wide_power)),
      narrow_(axes_.weights(narrow_axes, narrow_power)) {}

Similarity::Similarity(Axes axes)
    : axes_(std::move(axes)),
      share_(0),
      most_excess_(0),
      mix_(0),
      chord_scale_(0.5),
      wide_(axes_.weights(wide_axes, wide_power)),
      narrow_(axes_.weights(narrow_axes, narrow_power)) {}

Similarity::Similarity(const NamedArrays& stored)
    : Similarity(stored.integers.contains("column_of_bin")
                     ? Similarity(Centring(stored), Axes(stored), stored.reals.at("likeness").at(0),
                                  stored.reals.at("likeness").at(1))
                     : Similarity(Axes(stored))) {}

void Similarity::store(NamedArrays& stored) const {
  if (centring_) centring_->store(stored);
  axes_.store(stored);
  stored.reals["likeness"] = {share_, most_excess_};
}

Points Similarity::make_points(size_t count, size_t entries) const {
  Points points(centring_.value().columns() + tail_size(), centring_.value().sparse());
  points.reserve(count * (centring_.value().common_columns() + tail_size()) + (points.sparse ? entries : 0));
  return points;
}

// A point is the centred row, the two views, the length that the row lacks, and the filler.
PointTerms Similarity::append(PointView row, std::span<const float> scores, Points& points) const {
  const size_t first = points.values.size();
  const Centring::Terms terms = centring_.value().append(row, points);
  points.values.resize(points.values.size() + tail_size());
  const std::span<float> tail = std::span(points.values).last(tail_size());
  if (mix_ > 0) {
    const float length = terms.length * static_cast<float>(std::sqrt(mix_));
    fill_view(scores, wide_, length, tail);
    fill_view(scores, narrow_, length, tail.subspan(wide_.size()));
  }
  const double true_square = 1 + 2 * mix_, square = 2 * true_square * chord_scale_;
  const double room = square - true_square - terms.excess();  // only a query unlike all rows can leave none
  const auto filler = static_cast<float>(std::sqrt(std::max(room, 0.0)));
  tail.end()[-2] = static_cast<float>(std::sqrt(true_square * std::max(0.0F, 1 - terms.length * terms.length)));
  tail.back() = filler;
  if (points.sparse) {
    points.indices.resize(points.values.size());
    std::iota(points.indices.end() - std::ssize(tail), points.indices.end(), centring_.value().columns());
    points.offsets.back() = std::ssize(points.values);
  }
  kernels::scale(std::span(points.values).subspan(first),
                 static_cast<float>(1 / std::sqrt(square - std::min(room, 0.0))));
  const auto scale = static_cast<float>(1 / std::sqrt(2 * true_square));
  return {scale * filler, scale * terms.along_rare_mean, scale * terms.truly_along};
}

PlacedRows Similarity::place(const Points& rows) const {
  if (!centring_) {
    Points points = short_vectors(scores(rows)), leading = leading_of(points);
    return {std::move(points), std::vector<PointTerms>(rows.size()), std::move(leading)};
  }
  const Points scores = project_rows(rows, *centring_, axes_).scores;
  PlacedRows placed{make_points(rows.size(), rows.values.size()), {}, Points(narrow_.size(), false)};
  for (size_t row = 0; row < rows.size(); ++row) {
    placed.terms.push_back(append(rows[row], scores[row].values, placed.points));
    append_leading(scores[row].values, placed.leading_scores);
  }
  return placed;
}

Points Similarity::short_vectors(const Points& scores) const {
  Points points = Points::zeros(scores.size(), width());
  for (size_t row = 0; row < scores.size(); ++row) {
    const std::span<float> point = points.values_of(row);
    fill_view(scores[row].values, wide_, 1, point);
    fill_view(scores[row].values, narrow_, 1, point.subspan(wide_.size()));
    if (kernels::scale_to_length(point) == 0) point[0] = 1;  // a row at the mean must stay on the sphere
  }
  return points;
}

Points Similarity::leading_of(const Points& short_vectors) const {
  Points leading(narrow_.size(), false);
  leading.reserve(short_vectors.size() * leading.bins);
  for (size_t row = 0; row < short_vectors.size(); ++row) {
    leading.append({short_vectors[row].values.last(leading.bins)});
    kernels::scale_to_length(leading.values_of(row));
  }
  return leading;
}

void Similarity::append_leading(std::span<const float> scores, Points& leading_scores) const {
  fill_view(scores, narrow_, 1, leading_scores.append_like(PointView{narrow_}));
}

SimilarRows fit_similarity(const Context& context, Shard rows, bool dense_if_small) {
  Communicator& comm = context.comm;
  const auto phase = context.monitor.phase("view");
  Points sample = rows_for_axes(context, rows);
  Centring centring(comm, rows, sample, dense_if_small);
  Axes axes(context, centring, std::exchange(sample, {}), wide_axes);
  context.checkpoint.stop_if_signalled();
  auto [scores, most_excess] = project_rows(rows.points, centring, axes);
  ExactSums held(1);
  for (size_t row = 0; row < scores.size(); ++row) held.add(0, kernels::dot(scores[row].values, scores[row].values));
  const double share = trust_in(rows.total()) * std::min(1.0, held.totals(comm)[0] / static_cast<double>(rows.total()));

  SimilarRows similar{{std::move(centring), std::move(axes), share, comm.max_real(most_excess)}};
  Points points = similar.similarity.make_points(rows.mine.size(), rows.points.values.size());
  similar.leading_scores = Points(std::min(narrow_axes, scores.bins), false);
  similar.leading_scores.reserve(rows.mine.size() * narrow_axes);
  for (size_t row = 0; row < rows.mine.size(); ++row) {
    similar.terms.push_back(similar.similarity.append(rows.points[row], scores[row].values, points));
    similar.similarity.append_leading(scores[row].values, similar.leading_scores);
    if (row % 8192 == 0) {
      rows.points.release_before(row);
      scores.release_before(row);
    }
  }
  rows.points = std::move(points);
  rows.distance = Distance::angle;
  rows.is_signed = true;
  similar.points = std::move(rows);
  return similar;
}

}  // namespace aitch
