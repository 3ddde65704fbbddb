#include "metric/principal_axes.hpp"

#include <cmath>

#include "core/decompose.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "parallel/profile.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

Points gram_of(Communicator& comm, const Points& columns) {
  return multiply_shared(comm, columns.transposed(), columns);
}

Points orthonormal(Communicator& comm, const Points& columns) {
  const Points combination = orthonormalizer(gram_of(comm, columns));
  return combination.bins == 0 ? combination : multiply_shared(comm, columns, combination);
}

void centre_columns(Points& rows) {
  const std::vector<float> mean = mean_row(rows);
  for (size_t row = 0; row < rows.size(); ++row) kernels::add_scaled(rows.values_of(row), -1, mean);
}

/// Each bin's values over the sample, for this rank's share of the bins.
Points my_bins_of(Communicator& comm, const Points& sample) {
  const Range mine = comm.share(static_cast<int64_t>(sample.bins));
  if (comm.size() == 1) return sample.transposed();
  if (sample.sparse) return sample.transposed().slice(mine);
  Points band(mine.size(), false);
  for (size_t row = 0; row < sample.size(); ++row) band.append({sample[row].values.subspan(mine.first, mine.size())});
  return mine.size() == 0 ? Points(sample.size(), false) : band.transposed();
}

}  // namespace

std::vector<float> mean_row(const Points& rows) {
  std::vector<float> mean(rows.bins);
  const float share = 1 / static_cast<float>(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const PointView point = rows[row];
    if (!point.sparse) kernels::add_scaled(mean, share, point.values);
    for (size_t entry = 0; entry < point.indices.size(); ++entry)
      mean[point.indices[entry]] += share * point.values[entry];
  }
  return mean;
}

Points multiply_shared(Communicator& comm, const Points& rows, const Points& weights) {
  const WorkScope own(comm, Work::own);
  Points mine = kernels::multiply(rows, comm.share(static_cast<int64_t>(rows.size())), weights);
  return comm.size() == 1 ? std::move(mine) : comm.concatenate_rows(mine);
}

namespace {

/// Collective. Subspace iteration on a sample, which is known by its two products.
template <class TimesBasis, class TimesScores>
PrincipalAxes iterate(Communicator& comm, size_t rows, std::vector<float> centre, const AxesOptions& options,
                      TimesBasis times_basis, TimesScores times_scores) {
  const size_t bins = centre.size();
  PrincipalAxes axes{{}, {}, std::move(centre)};
  // Centring the scores centres the rows, without making sparse ones dense. Orthonormalising on both sides keeps
  // the Gram matrices well enough conditioned for floats.
  Points scores = Points::zeros(rows, std::min({options.count, bins, rows}));
  RandomStream(options.key, 0).fill_normal(scores.values);
  if (options.centred) centre_columns(scores);
  for (int iteration = 0; iteration < options.iterations && scores.bins > 0; ++iteration) {
    if (iteration > 0) scores = orthonormal(comm, scores);
    axes.basis = scores.bins == 0 ? scores : orthonormal(comm, times_scores(scores));
    if (iteration + 1 == options.iterations && axes.basis.bins > 0) axes.basis = orthonormal(comm, axes.basis);
    scores = axes.basis.bins == 0 ? axes.basis : times_basis(axes.basis);
    if (options.centred) centre_columns(scores);
  }
  if (scores.bins == 0) {  // all the rows are equal
    axes.basis = Points::zeros(bins, 1);
    axes.basis.values[0] = 1;
    axes.spread = {0};
    return axes;
  }

  const Eigensystem system = symmetric_eigensystem(gram_of(comm, scores));
  Points rotation(system.vectors.bins, false);
  rotation.values.assign(system.vectors.values.begin(), system.vectors.values.end());
  axes.basis = multiply_shared(comm, axes.basis, rotation);
  for (const double value : system.values) axes.spread.push_back(std::max(value, 0.0) / static_cast<double>(rows));
  return axes;
}

}  // namespace

PrincipalAxes principal_axes(Communicator& comm, const Points& sample, const AxesOptions& options) {
  const WorkScope repeated(comm, Work::repeated);
  const Points by_bin = my_bins_of(comm, sample);
  return iterate(
      comm, sample.size(), options.centred ? mean_row(sample) : std::vector<float>(sample.bins), options,
      [&](const Points& basis) { return multiply_shared(comm, sample, basis); },
      [&](const Points& scores) { return comm.concatenate_rows(kernels::multiply(by_bin, scores)); });
}

PrincipalCoordinates principal_coordinates(const Points& points, uint64_t seed) {
  constexpr size_t tried_axes = 12;  // the others speed the iteration
  Communicator alone = Communicator::self();
  const PrincipalAxes axes =
      principal_axes(alone, points, {tried_axes, true, 8, random_key(seed, "principal coordinates")});
  Points scores = kernels::multiply(points, axes.basis);
  centre_columns(scores);
  const double variance = kernels::dot(points.values, points.values) / static_cast<double>(points.size()) -
                          kernels::dot(axes.centre, axes.centre);
  PrincipalCoordinates found;
  for (size_t row = 0; row < scores.size(); ++row) {
    found.x.push_back(scores[row].values[0]);
    found.y.push_back(scores.bins > 1 ? scores[row].values[1] : 0);
  }
  for (size_t axis = 0; axis < std::min<size_t>(2, scores.bins) && variance > 0; ++axis)
    found.shares.at(axis) = std::min(1.0, axes.spread[axis] / variance);
  return found;
}

PrincipalAxes further_axes(const Points& rows, const Points& known, const Points& known_transposed,
                           const AxesOptions& options) {
  Communicator alone = Communicator::self();
  return iterate(
      alone, rows.size(), std::vector<float>(rows.bins), options,
      [&](const Points& basis) { return kernels::multiply(rows, basis); },
      [&](const Points& scores) {
        Points basis = kernels::multiply_transposed(rows, scores);
        kernels::add_scaled(basis.values, -1,
                            kernels::multiply(known, kernels::multiply(known_transposed, basis)).values);
        return basis;
      });
}

ShardedSample::ShardedSample(Communicator& comm, Points rows)
    : owners_(comm.partition(rows.size())), rows_(std::move(rows)) {
  if (comm.size() == 1) return;
  const Partition bands = Partition::even(static_cast<int64_t>(rows_.bins), comm.size());
  const auto part_for = [&](int rank, size_t row) {
    const PointView point = rows_[row];
    const size_t first = std::ranges::lower_bound(point.indices, bands.of(rank).first) - point.indices.begin();
    const size_t count = std::ranges::lower_bound(point.indices, bands.of(rank).end) - point.indices.begin() - first;
    return PointView{point.values.subspan(first, count), point.indices.subspan(first, count), true};
  };
  // Lengths go first, so that the parts can arrive in batches, and go straight to their places.
  Records<int32_t> lengths(comm);
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (size_t row = 0; row < rows_.size(); ++row)
      lengths.post(rank, static_cast<int32_t>(part_for(rank, row).size()));
  }
  const Range my_bins = bands.of(comm.rank());
  band_ = Points(my_bins.size(), true);
  lengths.deliver().for_each([&](int, int32_t length) { band_.offsets.push_back(band_.offsets.back() + length); });
  band_.values.resize(band_.offsets.back());
  band_.indices.resize(band_.offsets.back());

  constexpr size_t values_in_flight = size_t{1} << 19;
  const size_t step = divide_up(values_in_flight, comm.sum(std::ssize(rows_.values)) / owners_.total() + 1);
  Records<int64_t, PointView> parts(comm);
  for (size_t first = 0; first < owners_.largest(); first += step) {
    for (const uint32_t row : numbers_in(batch_at(first, step, rows_.size()))) {
      for (int rank = 0; rank < comm.size(); ++rank)
        parts.post(rank, owners_.of(comm.rank()).first + row, part_for(rank, row));
    }
    parts.deliver().for_each([&](int, int64_t row, PointView part) {
      std::copy_n(part.values.data(), part.size(), band_.values_of(row).data());
      std::ranges::transform(part.indices, band_.indices.data() + band_.offsets[row],
                             [&](int32_t bin) { return bin - static_cast<int32_t>(my_bins.first); });
    });
  }
}

PrincipalAxes ShardedSample::principal_axes(Communicator& comm, const AxesOptions& options) const {
  const Points& band = comm.size() == 1 ? rows_ : band_;
  return iterate(
      comm, owners_.total(), comm.concatenate(mean_row(band)), options,
      [&](const Points& basis) { return comm.concatenate_rows(kernels::HalvedWeights(basis).multiply(rows_)); },
      [&](const Points& scores) { return comm.concatenate_rows(kernels::multiply_transposed(band, scores)); });
}

}  // namespace aitch
