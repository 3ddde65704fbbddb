#include "stages/atlas/likeness.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "parallel/exact_sums.hpp"
#include "stages/atlas/centring.hpp"
#include "stages/principal_axes.hpp"

namespace aitch {
namespace {

constexpr size_t wide_axes = 128, narrow_axes = 32;
// A view's coordinates are the scores times these powers of their variance, which evens the axes out in part.
constexpr double wide_power = -0.25, narrow_power = -0.125;
constexpr double full_mix = 0.4;
constexpr double least_useful_share = 0.25;  // axes that hold less are mostly noise, and would only slow the search
constexpr int axis_iterations = 2;
constexpr size_t most_axis_columns = size_t{1} << 15;  // the axes are replicated, so the rarest bins go without
constexpr double filler_room = 1.5;                    // the longer the filler, the less it differs between rows
constexpr size_t projected_together = 384;

/// Collective. Enough rows to find the axes: more if they are short, and fewer if they are very long.
Points rows_for_axes(const Context& context, const Shard& rows) {
  constexpr size_t usual_entries = size_t{1} << 19, most_entries = size_t{1} << 23;
  constexpr size_t fewest = 1024, usual = 4096, most = 16384;
  int64_t non_zeros = 0;
  for (const float value : rows.points.values) non_zeros += value != 0 ? 1 : 0;
  const size_t per_row = context.comm.sum(non_zeros) / rows.total() + 1;
  const size_t count = std::clamp(usual_entries / per_row, std::clamp(most_entries / per_row, fewest, usual), most);
  return replicate_rows(context.comm, rows,
                        sample_without_replacement(rows.total(), count, random_key(context.seed, "atlas.sample")));
}

/// The leading directions of the centred rows.
class Axes {
 public:
  /// Collective.
  Axes(const Context& context, const Centring& centring, const Points& sample) {
    if (centring.sparse() && centring.columns() > most_axis_columns) choose_columns(centring.users());
    Points centred(centring.columns(), centring.sparse());
    for (size_t row = 0; row < sample.size(); ++row) centring.append(sample[row], centred);
    if (!column_of_.empty()) centred = in_chosen_columns(centred);
    axes_ = principal_axes(context.comm, centred,
                           {wide_axes, true, axis_iterations, random_key(context.seed, "atlas.axes")});
    of_rare_mean_ = multiply(centring.rare_mean());
  }

  size_t size() const { return axes_.spread.size(); }

  Points scores(const Points& centred, std::span<const Centring::Terms> terms) const {
    Points scores = multiply(centred);
    for (size_t row = 0; row < scores.size() && centred.sparse; ++row) {
      kernels::add_scaled(scores.values_of(row), -terms[row].pull, of_rare_mean_.values);
    }
    return scores;
  }

  /// The first `count` variances to this power. Axes that hold nothing but rounding get 0.
  std::vector<float> weights(size_t count, double power) const {
    std::vector<float> weights;
    for (const double spread : std::span(axes_.spread).first(std::min(count, size()))) {
      weights.push_back(spread > 1e-7 * axes_.spread[0] ? static_cast<float>(std::pow(spread, power)) : 0);
    }
    return weights;
  }

 private:
  void choose_columns(const std::vector<int64_t>& users) {
    std::vector<uint32_t> order = numbers_in({0, std::ssize(users)});
    std::ranges::stable_sort(order, std::greater(), [&](uint32_t column) { return users[column]; });
    order.resize(most_axis_columns);
    std::ranges::sort(order);
    column_of_.assign(users.size(), -1);
    for (int32_t i = 0; i < std::ssize(order); ++i) column_of_[order[i]] = i;
  }

  Points in_chosen_columns(const Points& rows) const {
    Points chosen(most_axis_columns, true);
    for (size_t row = 0; row < rows.size(); ++row) {
      for (int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
        if (column_of_[rows.indices[entry]] < 0) continue;
        chosen.indices.push_back(column_of_[rows.indices[entry]]);
        chosen.values.push_back(rows.values[entry]);
      }
      chosen.offsets.push_back(std::ssize(chosen.values));
    }
    return chosen;
  }

  Points multiply(const Points& rows) const {
    return column_of_.empty() ? kernels::multiply(rows, axes_.basis)
                              : kernels::multiply(in_chosen_columns(rows), axes_.basis);
  }

  std::vector<int32_t> column_of_;  // empty if all take part
  PrincipalAxes axes_;
  Points of_rare_mean_;
};

void fill_view(std::span<const float> scores, std::span<const float> weights, float length, std::span<float> view) {
  for (size_t axis = 0; axis < weights.size(); ++axis) view[axis] = scores[axis] * weights[axis];
  kernels::scale_to_length(view.first(weights.size()), length);
}

/// How much the rare bins' mean adds to a centred row's squared length.
double excess_of(const Centring::Terms& terms) {
  return double{terms.along_rare_mean} * terms.along_rare_mean - double{terms.truly_along} * terms.truly_along;
}

struct Projected {
  Points scores;
  double share = 0;
  double most_excess = 0;
};

/// Collective.
Projected project_rows(const Context& context, const Shard& rows, const Centring& centring, const Axes& axes) {
  Projected result{Points(axes.size(), false)};
  result.scores.reserve(rows.mine.size() * axes.size());
  ExactSums held(1);
  Points centred(centring.columns(), centring.sparse());
  for (size_t first = 0; first < rows.mine.size(); first += projected_together) {
    std::vector<Centring::Terms> terms;
    centred.clear();
    for (const uint32_t row : numbers_in(batch_at(first, projected_together, rows.mine.size()))) {
      terms.push_back(centring.append(rows.points[row], centred));
      result.most_excess = std::max(result.most_excess, excess_of(terms.back()));
    }
    const Points scores = axes.scores(centred, terms);
    for (size_t row = 0; row < scores.size(); ++row) held.add(0, kernels::dot(scores[row].values, scores[row].values));
    result.scores.append(scores);
  }
  result.share = std::min(1.0, held.totals(context.comm)[0] / static_cast<double>(rows.total()));
  result.most_excess = context.comm.max_real(result.most_excess);
  return result;
}

}  // namespace

Likeness make_likeness(const Context& context, Shard rows) {
  const auto phase = context.monitor.phase("view");
  Points sample = rows_for_axes(context, rows);
  const Centring centring(context.comm, rows, sample);
  const Axes axes(context, centring, std::exchange(sample, {}));
  context.checkpoint.stop_if_signalled();
  Projected projected = project_rows(context, rows, centring, axes);

  const double mix = projected.share < least_useful_share ? 0 : full_mix * projected.share * projected.share;
  const std::vector<float> wide = axes.weights(wide_axes, wide_power), narrow = axes.weights(narrow_axes, narrow_power);
  const double true_square = 1 + 2 * mix, square = filler_room * (true_square + projected.most_excess);
  const auto to_unit = static_cast<float>(1 / std::sqrt(square));
  const auto to_unlikeness = static_cast<float>(1 / std::sqrt(2 * true_square));
  Likeness likeness{
      {}, {}, square / (2 * true_square), Points::zeros(rows.mine.size(), narrow.size()), axes.size(), projected.share,
      mix};

  // A point is the centred row, the two views, the length that a row near the mean lacks, and the filler.
  std::vector<float> tail((mix > 0 ? wide.size() + narrow.size() : 0) + 2);
  Points points(centring.columns() + tail.size(), centring.sparse());
  const size_t common =
      std::ranges::count_if(centring.users(), [&](int64_t users) { return 4 * users >= rows.total(); });
  points.reserve(points.sparse ? rows.points.values.size() + rows.mine.size() * (common + tail.size())
                               : rows.mine.size() * points.bins);
  for (size_t row = 0; row < rows.mine.size(); ++row) {
    const size_t first = points.values.size();
    const Centring::Terms terms = centring.append(rows.points[row], points);
    const std::span<const float> scores = projected.scores[row].values;
    fill_view(scores, narrow, 1, likeness.outline.values_of(row));
    if (mix > 0) {
      const float length = terms.length * static_cast<float>(std::sqrt(mix));
      fill_view(scores, wide, length, tail);
      fill_view(scores, narrow, length, std::span(tail).subspan(wide.size()));
    }
    tail.end()[-2] = static_cast<float>(std::sqrt(true_square * std::max(0.0F, 1 - terms.length * terms.length)));
    tail.back() = static_cast<float>(std::sqrt(square - true_square - excess_of(terms)));
    points.values.resize(points.values.size() + tail.size());
    std::ranges::copy(tail, points.values.end() - std::ssize(tail));
    if (points.sparse) {
      points.indices.resize(points.values.size());
      std::iota(points.indices.end() - std::ssize(tail), points.indices.end(), centring.columns());
      points.offsets.back() = std::ssize(points.values);
    }
    kernels::scale(std::span(points.values).subspan(first), to_unit);
    likeness.terms.push_back(
        {to_unlikeness * tail.back(), to_unlikeness * terms.along_rare_mean, to_unlikeness * terms.truly_along});
    if (row % 8192 == 0) {
      rows.points.release_before(row);
      projected.scores.release_before(row);
    }
  }
  rows.points = std::move(points);
  rows.distance = Distance::angle;
  rows.is_signed = true;
  likeness.points = std::move(rows);
  return likeness;
}

}  // namespace aitch
