#include "contrast/permanova.hpp"

#include <map>
#include <numeric>

#include "contrast/distributions.hpp"
#include "contrast/linear_model.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "parallel/exact_sums.hpp"
#include "parallel/transpose.hpp"

namespace aitch {
namespace {

/// Collective. This rank's share of the `bins`, each with its values in all the observations.
Points by_bin(Communicator& comm, const ObservationPoints& points, Range bins, size_t observations) {
  Points band(bins.size(), true);
  points.for_each([&](PointView point) {
    for (size_t entry = std::ranges::lower_bound(point.indices, bins.first) - point.indices.begin();
         entry < point.size() && point.indices[entry] < bins.end; ++entry) {
      if (point.values[entry] == 0) continue;
      band.indices.push_back(static_cast<int32_t>(point.indices[entry] - bins.first));
      band.values.push_back(point.values[entry]);
    }
    band.offsets.push_back(std::ssize(band.values));
  });
  return transpose_over_ranks(comm, std::move(band), points.mine().first, observations);
}

/// Sums of squares, added bin by bin.
class Squares {
 public:
  Squares(const Design& design, const LinearModel& model)
      : design_(design),
        model_(model),
        level_sizes_(design.level_sizes()),
        sums_(first_vector + model.basis().size() + level_sizes_.size()),
        with_centres_(design.has_levels() ? design.size() : 0),
        of_blocks_(model.block_count()) {}

  void add(PointView bin) {
    double sum = 0, square = 0, between_blocks = 0;
    std::vector<double> centres(level_sizes_.size());
    for (size_t entry = 0; entry < bin.size(); ++entry) {
      const double value = bin.values[entry];
      sum += value;
      square += value * value;
      of_blocks_[design_.blocks[bin.indices[entry]]] += value;
      if (design_.has_levels()) centres[level_of(bin.indices[entry])] += value;
    }
    for (const int32_t observation : bin.indices) {
      const int32_t block = design_.blocks[observation];
      if (const double own = std::exchange(of_blocks_[block], 0); own != 0)
        between_blocks += own * own / model_.block_sizes()[block];
    }
    const double of_mean = sum * sum / static_cast<double>(design_.size());
    sums_.add(0, square - of_mean);
    sums_.add(1, between_blocks - of_mean);
    for (size_t i = 0; i < model_.basis().size(); ++i) {
      const std::span<const double> vector = model_.basis()[i].values;
      double along = 0;
      for (size_t entry = 0; entry < bin.size(); ++entry) along += vector[bin.indices[entry]] * bin.values[entry];
      sums_.add(first_vector + i, along * along);
    }
    for (size_t level = 0; level < centres.size(); ++level) {
      centres[level] /= static_cast<double>(level_sizes_[level]);
      sums_.add(first_vector + model_.basis().size() + level, centres[level] * centres[level]);
    }
    for (size_t entry = 0; entry < bin.size() && design_.has_levels(); ++entry)
      with_centres_[bin.indices[entry]] +=
          static_cast<int64_t>(unit * bin.values[entry] * centres[level_of(bin.indices[entry])]);
  }

  /// Collective.
  Permanova finish(Communicator& comm) {
    const std::vector<double> sums = sums_.totals(comm);
    const double total = sums[0];
    std::vector<std::tuple<std::string, size_t, double>> parts;
    if (model_.block_count() > 1) parts.emplace_back(design_.within, model_.block_count() - 1, sums[1]);
    auto next = sums.begin() + first_vector;
    const auto add_part = [&](const std::string& name, size_t df) {
      parts.emplace_back(name, df, std::accumulate(next, next + static_cast<int64_t>(df), 0.0));
      next += static_cast<int64_t>(df);
    };
    for (size_t i = 0; i < design_.adjustments.size(); ++i)
      add_part(design_.adjustments[i].name, model_.adjustment_dfs()[i]);
    add_part(design_.by, model_.tested_df());
    double residual = total;
    for (const auto& [name, df, square] : parts) residual -= square;
    residual = std::max(residual, 0.0);

    Permanova found;
    for (const auto& [name, df, square] : parts) {
      found.terms.push_back(
          {name, static_cast<int64_t>(df), square / total,
           square / static_cast<double>(df) / (residual / static_cast<double>(model_.residual_df()))});
    }
    found.terms.push_back({"residual", model_.residual_df(), residual / total});
    comm.sum_in_place(with_centres_);
    if (design_.has_levels()) compare_spreads({next, sums.end()}, found);
    return found;
  }

 private:
  static constexpr size_t first_vector = 2;  // after the total and the blocks; the levels' centres come last
  static constexpr double unit = 0x1p60;

  size_t level_of(size_t observation) const { return static_cast<size_t>(design_.values[observation]); }

  void compare_spreads(std::span<const double> centre_squares, Permanova& found) const {
    std::vector<double> chords;
    found.spreads.resize(level_sizes_.size());
    for (size_t i = 0; i < design_.size(); ++i) {
      const auto size = static_cast<double>(level_sizes_[level_of(i)]);
      const double square = 1 - 2 * static_cast<double>(with_centres_[i]) / unit + centre_squares[level_of(i)];
      chords.push_back(std::sqrt(std::max(square, 0.0) * size / (size - 1)));  // a centre leans toward its own points
      found.spreads[level_of(i)] += chords.back() / size;
    }
    if (std::ranges::min(level_sizes_) < 3) return;  // two points are equally far from their centre
    const LinearModel levels(Design{
        .level_names = design_.level_names, .values = design_.values, .blocks = std::vector<int32_t>(design_.size())});
    std::vector<double> along(levels.tested_df());
    levels.fit(chords, along);
    const auto df = static_cast<double>(along.size()), residual_df = static_cast<double>(levels.residual_df());
    found.p_of_spreads =
        f_tail(kernels::dot(along, along) / df / (kernels::dot(chords, chords) / residual_df), df, residual_df);
  }

  const Design& design_;
  const LinearModel& model_;
  std::vector<int64_t> level_sizes_;
  ExactSums sums_;
  std::vector<int64_t> with_centres_;  // each point's product with its level's centre
  std::vector<double> of_blocks_;      // zeros between calls
};

/// The tested vectors, shuffled within the blocks. Number 0 leaves them as they are.
class Permutations {
 public:
  Permutations(const Design& design, const LinearModel& model, uint64_t seed)
      : model_(model), key_(random_key(seed, "contrast.permutations")), order_(numbers_in({0, std::ssize(design)})) {
    std::ranges::stable_sort(order_, {}, [&](uint32_t i) { return design.blocks[i]; });
  }

  /// A row for each observation, and a column for each vector of each permutation.
  Points weights(Range numbers) const {
    const size_t count = order_.size();
    Points columns(count, false);
    columns.reserve(numbers.size() * model_.tested_df() * count);
    auto vectors = Rows<double>::zeros(model_.tested_df(), count);
    std::vector<uint32_t> bits(count), shuffled(count);
    for (int64_t number = numbers.first; number < numbers.end; ++number) {
      RandomStream(key_, number).fill_bits(bits);
      shuffled = order_;
      for (size_t first = 0; const double size : model_.block_sizes()) {
        for (size_t i = 1; i < static_cast<size_t>(size) && number > 0; ++i)
          std::swap(shuffled[first + i], shuffled[first + (uint64_t{bits[first + i]} * (i + 1) >> 32)]);
        first += static_cast<size_t>(size);
      }
      for (size_t vector = 0; vector < vectors.size(); ++vector) {
        const std::span<const double> given = model_.basis()[model_.first_tested() + vector].values;
        const std::span<double> moved = vectors.values_of(vector);
        for (size_t i = 0; i < count; ++i) moved[order_[i]] = given[shuffled[i]];
      }
      if (model_.first_tested() > 0) model_.orthonormalize(vectors);
      columns.values.insert(columns.values.end(), vectors.values.begin(), vectors.values.end());
    }
    return columns.transposed();
  }

 private:
  const LinearModel& model_;
  uint64_t key_;
  std::vector<uint32_t> order_;  // of the observations, block by block
};

/// The share of all arrangements within the blocks that only rename the levels.
double least_p_of(const Design& design) {
  std::map<int32_t, std::map<double, double>> counts;
  for (size_t i = 0; i < design.size(); ++i) ++counts[design.blocks[i]][design.values[i]];
  double share = 1;
  bool is_balanced = design.has_levels();
  for (const auto& [block, of_levels] : counts) {
    for (double placed = 0; const auto& [level, count] : of_levels) {
      for (int64_t i = 1; i <= static_cast<int64_t>(count); ++i) share *= static_cast<double>(i) / ++placed;
      is_balanced = is_balanced && (of_levels.size() == 1 || (of_levels.size() == design.level_names.size() &&
                                                              count == of_levels.begin()->second));
    }
  }
  for (size_t level = 2; is_balanced && level <= design.level_names.size(); ++level)
    share *= static_cast<double>(level);
  return std::min(share, 1.0);
}

}  // namespace

Permanova run_permanova(const Context& context, const Design& design, const ObservationPoints& points,
                        int64_t permutations) {
  const auto phase = context.monitor.phase("permanova");
  constexpr size_t most_values = size_t{1} << 25, most_weights = size_t{1} << 23, usual_columns = 192;
  constexpr double rounding = 1e-4;  // arrangements that only rename the levels must tie with the true one
  Communicator& comm = context.comm;
  const LinearModel model(design);
  const Permutations shuffles(design, model, context.seed);
  Squares observed(design, model);
  ExactSums permuted(permutations + 1);

  // If the points do not fit at once, they are made again for each band of the bins.
  const std::vector<int64_t> holders = points.holders();
  const size_t in_band = comm.size() * std::min(most_values / comm.ranks_in_process(), context.memory_bytes / 64);
  const size_t together = divide_up(std::min(usual_columns, divide_up(most_weights, design.size())), model.tested_df());
  const bool dense = 4 * std::reduce(holders.begin(), holders.end()) > holders.size() * design.size();
  for (Range band; band.end < std::ssize(holders);) {
    band.first = band.end;
    for (size_t values = 0; band.end < std::ssize(holders) && values < in_band; ++band.end)
      values += dense ? design.size() : holders[band.end];
    Points bins = by_bin(comm, points, band, design.size());
    for (size_t bin = 0; bin < bins.size(); ++bin) observed.add(bins[bin]);
    if (dense) bins = bins.with_layout(false);
    for (size_t first = 0; first < permuted.size(); first += together) {
      const Range numbers = batch_at(first, together, permuted.size());
      const Points products = kernels::multiply(bins, shuffles.weights(numbers));
      std::vector<double> squares(numbers.size());
      for (size_t bin = 0; bin < products.size(); ++bin) {
        std::ranges::fill(squares, 0);
        for (size_t column = 0; const double product : products[bin].values)
          squares[column++ / model.tested_df()] += product * product;
        permuted.add(squares, first);
      }
      context.monitor.progress("permuting", static_cast<double>(first), static_cast<double>(permuted.size()));
      context.checkpoint.stop_if_signalled();
    }
  }

  Permanova found = observed.finish(comm);
  const std::vector<double> squares = permuted.totals(comm);
  const auto as_large =
      std::ranges::count_if(squares, [&](double square) { return square >= (1 - rounding) * squares[0] - 1e-9; });
  found.least_p = least_p_of(design);
  found.terms.end()[-2].p =
      std::max(found.least_p, static_cast<double>(as_large) / static_cast<double>(squares.size()));
  return found;
}

}  // namespace aitch
