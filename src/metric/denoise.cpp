#include "metric/denoise.hpp"

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "metric/principal_axes.hpp"
#include "simplex/mapper.hpp"

namespace aitch {

Projection fit_projection(const Context& context, Corpus& corpus, const Metric& metric, size_t components) {
  const Survey& survey = corpus.survey();
  const auto phase = context.monitor.phase("components");
  constexpr size_t sample_values = size_t{1} << 22;
  const size_t values_per_row = survey.stored_values / survey.positions.total() + 1;
  const size_t sample_rows = std::clamp(sample_values / values_per_row, 4 * components + 256, size_t{20000});

  Metric unprojected = metric;
  unprojected.projection.reset();
  const Points sample = Mapper(unprojected).map(corpus.sample(sample_rows, random_key(context.seed, "denoise")).counts);
  // A few spare axes let the last wanted ones converge.
  const PrincipalAxes axes =
      principal_axes(context.comm, sample, {components + 16, false, 6, random_key(context.seed, "denoise.axes")});
  const size_t kept = std::min(components, axes.spread.size());
  if (kept < components) {
    context.monitor.warn(fmt::format("`components` {} is capped at {}, all that {} rows of {} bins span", components,
                                     kept, sample.size(), sample.bins));
  }

  Projection projection{{}, std::vector<double>(kept)};
  for (size_t bin = 0; bin < sample.bins; ++bin) {
    projection.basis.insert(projection.basis.end(), axes.basis[bin].values.begin(),
                            axes.basis[bin].values.begin() + kept);
  }
  const std::vector<float> mean = mean_row(sample);
  for (size_t bin = 0; bin < sample.bins; ++bin) {
    for (size_t axis = 0; axis < kept; ++axis) projection.mean[axis] += mean[bin] * projection.basis[bin * kept + axis];
  }
  return projection;
}

}  // namespace aitch
