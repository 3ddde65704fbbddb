#include "contrast/observations.hpp"

#include <numeric>

#include "simplex/mapper.hpp"

namespace aitch {

ObservationPoints::ObservationPoints(const Context& context, Input& input, const Study& study, const Metric& metric)
    : context_(context),
      corpus_(input.corpus()),
      study_(study),
      metric_(metric),
      pooling_(context, input, study.of_row, study.design.size()),
      pooled_(corpus_.source().bins(), true) {
  const auto [least, most] = std::ranges::minmax(pooling_.totals);
  if (pooling_.are_counts && least < most) depth_ = least;
  if (!study.pools_rows()) {
    mine_ = context.comm.partition(study.of_row.size() - std::ranges::count(study.of_row, -1)).of(context.comm.rank());
    return;
  }
  mine_ = context.comm.share(static_cast<int64_t>(pooling_.count()));
  std::vector<int32_t> bins(pooled_.bins);
  std::iota(bins.begin(), bins.end(), 0);
  Mapper mapper(metric);
  for (size_t first = 0, step = divide_up(pooling_.affordable(), bins.size()); first < pooling_.count();
       first += step) {
    const Range some = batch_at(first, step, pooling_.count());
    const Counts sums = pooling_.sums(bins, some).transposed();
    for (int64_t pool = std::max(some.first, mine_.first); pool < std::min(some.end, mine_.end); ++pool)
      append(sums.slice({pool - some.first, pool - some.first + 1}), pool, mapper, pooled_);
  }
}

void ObservationPoints::append(Counts row, int64_t observation, Mapper& mapper, Points& points) const {
  if (!row.sparse) row = row.with_layout(true);
  if (depth_ > 0) {
    RandomStream random(random_key(context_.seed, "contrast.thinning"), observation);
    const double chance = depth_ / pooling_.totals[observation];
    const auto largest = std::ranges::max_element(row.values);
    for (double& count : row.values) count = thinned(count, chance, random);
    if (is_empty_row(row[0])) *largest = 1;
  }
  mapper.append(row[0], points);
}

Points ObservationPoints::some(std::span<const int64_t> observations) const {
  Points points(pooled_.bins, true);
  Mapper mapper(metric_);
  context_.comm.agree([&] {
    for (int64_t row = 0; row < std::ssize(pooled_); ++row) {
      if (std::ranges::binary_search(observations, mine_.first + row)) points.append(pooled_[row]);
    }
    for (size_t i = 0; i < study_.of_row.size() && !study_.pools_rows(); ++i) {
      const int64_t row = corpus_.my_rows().first + static_cast<int64_t>(i);
      if (std::ranges::binary_search(observations, study_.of_row[i]))
        append(corpus_.source().read({row, row + 1}), study_.of_row[i], mapper, points);
    }
  });
  return context_.comm.concatenate_rows(points);
}

std::vector<int64_t> ObservationPoints::holders() const {
  std::vector<int64_t> counts = corpus_.survey().statistics.rows_using_bin;
  for (int64_t& count : counts) count = std::min(count, static_cast<int64_t>(pooling_.count()));
  return counts;
}

void ObservationPoints::for_each(const std::function<void(PointView)>& visit) const {
  for (size_t row = 0; row < pooled_.size(); ++row) visit(pooled_[row]);
  if (study_.pools_rows()) return;
  Mapper mapper(metric_);
  Points point(pooled_.bins, true);
  corpus_.for_each_block([&](const Counts& block, int64_t first_row) {
    for (int64_t i = 0; i < std::ssize(block); ++i) {
      const int32_t observation = study_.of_row[first_row - corpus_.my_rows().first + i];
      if (observation < 0) continue;
      point.clear();
      append(block.slice({i, i + 1}), observation, mapper, point);
      visit(point[0]);
    }
  });
}

}  // namespace aitch
