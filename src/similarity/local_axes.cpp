#include "similarity/local_axes.hpp"

#include "core/decompose.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "similarity/grouping.hpp"

namespace aitch {
namespace {

constexpr size_t axes_per_group = 16, rows_per_group = 1200;
constexpr int local_iterations = 4;
constexpr float stretch =
    2;  // as a local axis varies little over the whole table, it would otherwise count for too little

/// Collective. For all rows of the sample.
Points centred_scores(Communicator& comm, const ShardedSample& sample, const Points& basis) {
  Points scores = comm.concatenate_rows(kernels::HalvedWeights(basis).multiply(sample.my_rows()));
  const std::vector<float> mean = mean_row(scores);
  for (size_t row = 0; row < scores.size(); ++row) kernels::add_scaled(scores.values_of(row), -1, mean);
  return scores;
}

struct LocalAxis {
  double prominence;  // its variance, over that of its group's last axis
  size_t group, place;
};

/// Collective. Each group's axes, as rows, and what is known of them. The ranks share out the groups.
std::pair<Points, std::vector<LocalAxis>> axes_of_groups(const Context& context, const ShardedSample& sample,
                                                         std::span<const int32_t> groups, size_t count,
                                                         const Points& known) {
  constexpr size_t most_rows = 4 * rows_per_group;
  Communicator& comm = context.comm;
  std::vector<std::vector<uint32_t>> members(count);
  const Range mine = sample.owners().of(comm.rank());
  std::vector<size_t> sizes(count);
  for (int64_t row = 0; row < std::ssize(groups); ++row) {
    if (++sizes[groups[row]] <= most_rows && mine.contains(row))
      members[groups[row]].push_back(static_cast<uint32_t>(row - mine.first));
  }
  std::vector<uint32_t> turns = numbers_in({0, static_cast<int64_t>(count)});  // groups of a size are done together
  std::ranges::stable_sort(turns, std::greater(), [&](uint32_t group) { return sizes[group]; });
  const Points transposed = known.transposed();
  Points directions(known.size(), false);
  std::vector<LocalAxis> found;
  for (size_t first = 0; first < count; first += comm.size()) {
    Records<PointView> sent(comm);
    for (int rank = 0; rank < comm.size() && first + rank < count; ++rank) {
      for (const uint32_t row : members[turns[first + rank]]) sent.post(rank, sample.my_rows()[row]);
    }
    Points rows(known.size(), true);
    rows.reserve(4 * sample.my_rows().values.size() * comm.size() / count);
    sent.deliver().for_each([&](int, PointView row) { rows.append(row); });
    if (rows.size() < 4 * axes_per_group) continue;
    if (comm.size() > 1 && first == 0) return_freed_memory();
    const size_t group = turns[first + comm.rank()];
    const PrincipalAxes axes =
        further_axes(rows, known, transposed,
                     {axes_per_group, true, local_iterations, random_key(context.seed, "atlas.local axes", group)});
    const size_t kept =
        axes.spread.size() / 2;  // the others are there to speed the iteration, and to measure the noise
    directions.append(axes.basis.transposed().slice({0, static_cast<int64_t>(kept)}));
    for (size_t place = 0; place < kept; ++place)
      found.push_back({axes.spread[place] / (axes.spread.back() + 1e-30), group, place});
  }
  return {comm.concatenate_rows(directions), comm.concatenate(found)};
}

}  // namespace

void add_local_axes(const Context& context, const ShardedSample& sample, size_t count, PrincipalAxes& axes) {
  const auto phase = context.monitor.phase("local");

  Points scores = centred_scores(context.comm, sample, axes.basis);
  for (size_t row = 0; row < scores.size(); ++row) kernels::scale_to_length(scores.values_of(row));
  const size_t group_count = divide_up(scores.size(), rows_per_group);
  const std::vector<int32_t> groups = group_rows(scores, group_count, random_key(context.seed, "atlas.groups")).of_row;
  const auto [directions, found] = axes_of_groups(context, sample, groups, group_count, axes.basis);

  std::vector<uint32_t> order = numbers_in({0, std::ssize(found)});
  std::ranges::sort(order, {}, [&, &found = found](uint32_t i) {
    return std::tuple(-found[i].prominence, found[i].group, found[i].place);
  });
  order.resize(std::min(count, order.size()));
  if (order.empty()) return;
  const Points chosen = directions.take(order), columns = chosen.transposed();
  const Points combination = orthonormalizer(kernels::multiply(chosen, columns));
  if (combination.bins == 0) return;
  Points local = kernels::multiply(columns, combination);
  const Points along = centred_scores(context.comm, sample, local).transposed();
  for (size_t axis = 0; axis < along.size(); ++axis)
    axes.spread.push_back(kernels::dot(along[axis].values, along[axis].values) / static_cast<double>(along.bins));
  kernels::scale(local.values, stretch);
  Points all = axes.basis.transposed();
  all.append(local.transposed());
  axes.basis = all.transposed();
}

}  // namespace aitch
