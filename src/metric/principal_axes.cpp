#include "metric/principal_axes.hpp"

#include <cmath>

#include "core/decompose.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "parallel/profile.hpp"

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

PrincipalAxes principal_axes(Communicator& comm, const Points& sample, const AxesOptions& options) {
  const WorkScope repeated(comm, Work::repeated);
  const Points by_bin = my_bins_of(comm, sample);
  PrincipalAxes axes{{}, {}, options.centred ? mean_row(sample) : std::vector<float>(sample.bins)};

  // Centring the scores centres the rows, without making sparse ones dense. Orthonormalising on both sides keeps
  // the Gram matrices well enough conditioned for floats.
  Points scores = Points::zeros(sample.size(), std::min({options.count, sample.bins, sample.size()}));
  RandomStream(options.key, 0).fill_normal(scores.values);
  if (options.centred) centre_columns(scores);
  for (int iteration = 0; iteration < options.iterations && scores.bins > 0; ++iteration) {
    if (iteration > 0) scores = orthonormal(comm, scores);
    axes.basis =
        scores.bins == 0 ? scores : orthonormal(comm, comm.concatenate_rows(kernels::multiply(by_bin, scores)));
    if (iteration + 1 == options.iterations && axes.basis.bins > 0) axes.basis = orthonormal(comm, axes.basis);
    scores = axes.basis.bins == 0 ? axes.basis : multiply_shared(comm, sample, axes.basis);
    if (options.centred) centre_columns(scores);
  }
  if (scores.bins == 0) {  // all the rows are equal
    axes.basis = Points::zeros(sample.bins, 1);
    axes.basis.values[0] = 1;
    axes.spread = {0};
    return axes;
  }

  const Eigensystem system = symmetric_eigensystem(gram_of(comm, scores));
  Points rotation(system.vectors.bins, false);
  rotation.values.assign(system.vectors.values.begin(), system.vectors.values.end());
  axes.basis = multiply_shared(comm, axes.basis, rotation);
  for (const double value : system.values)
    axes.spread.push_back(std::max(value, 0.0) / static_cast<double>(sample.size()));
  return axes;
}

}  // namespace aitch
