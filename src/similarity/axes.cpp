#include "similarity/axes.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "metric/principal_axes.hpp"
#include "similarity/local_axes.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr int axis_iterations = 2;
constexpr size_t most_axis_columns = size_t{1} << 15;  // the axes are replicated, so the rarest bins go without

/// New numbers for the columns that most rows use, and -1 for the others.
std::vector<int32_t> choose_columns(const std::vector<int64_t>& users) {
  std::vector<uint32_t> order = numbers_in({0, std::ssize(users)});
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t column) { return users[column]; });
  order.resize(most_axis_columns);
  std::ranges::sort(order);
  std::vector<int32_t> chosen(users.size(), -1);
  for (int32_t i = 0; i < std::ssize(order); ++i) chosen[order[i]] = i;
  return chosen;
}

/// What takes a mapped row's values to the weights of sqrt-tfidf, as a mean row sees them.
std::vector<float> toward_rare_bins(const CorpusStatistics& statistics, const Metric& metric) {
  const std::vector<double> idf = inverse_document_frequency(statistics);
  std::vector<float> weights;
  double square = 0;
  for (size_t bin = 0; bin < idf.size(); ++bin) {
    weights.push_back(static_cast<float>(idf[bin] / std::sqrt(metric.lambda[bin] + 1e-30)));
    square += std::pow(weights.back(), 2) * static_cast<double>(statistics.rows_using_bin[bin]);
  }
  kernels::scale(weights, static_cast<float>(std::sqrt(static_cast<double>(statistics.non_zeros()) / square)));
  return weights;
}

}  // namespace

Axes::Axes(const Context& context, const Centring& centring, const Points& sample, size_t count) {
  if (centring.sparse() && centring.columns() > most_axis_columns) column_of_ = choose_columns(centring.users());
  Points centred(centring.columns(), centring.sparse());
  for (size_t row = 0; row < sample.size(); ++row) centring.append(sample[row], centred);
  if (!column_of_.empty()) centred = in_chosen_columns(centred);
  PrincipalAxes axes =
      principal_axes(context.comm, centred, {count, true, axis_iterations, random_key(context.seed, "atlas.axes")});
  basis_ = std::move(axes.basis);
  spread_ = std::move(axes.spread);
  of_rare_mean_ = multiply(centring.rare_mean());
}

Axes::Axes(const Context& context, Corpus& corpus, const Metric& metric, std::span<const int64_t> sample, size_t count,
           bool favour_rare_bins) {
  const CorpusStatistics& statistics = corpus.survey().statistics;
  if (corpus.source().bins() > most_axis_columns) column_of_ = choose_columns(statistics.rows_using_bin);
  const size_t per_row = statistics.non_zeros() / statistics.filled_rows + 1, together = divide_up(1 << 17, per_row);
  const std::span mine(std::ranges::lower_bound(sample, corpus.my_rows().first),
                       std::ranges::lower_bound(sample, corpus.my_rows().end));
  const std::vector<float> weights = favour_rare_bins ? toward_rare_bins(statistics, metric) : std::vector<float>();
  Points my_rows(std::min(corpus.source().bins(), most_axis_columns), true);
  my_rows.reserve(2 * mine.size() * per_row);
  context.comm.agree([&] {
    Mapper mapper(metric);
    for (size_t first = 0; first < mine.size(); first += together) {
      const Counts counts = corpus.source().gather(mine.subspan(first, std::min(together, mine.size() - first)));
      Points rows = counts.sparse ? mapper.map(counts) : mapper.map(counts.with_layout(true));
      for (size_t entry = 0; entry < rows.values.size() && favour_rare_bins; ++entry)
        rows.values[entry] *= weights[rows.indices[entry]];
      my_rows.append(column_of_.empty() ? std::move(rows) : in_chosen_columns(rows));
      context.monitor.progress("finding axes", static_cast<double>(first), 2.0 * static_cast<double>(mine.size()));
    }
  });
  const ShardedSample held(context.comm, std::move(my_rows));
  PrincipalAxes axes =
      held.principal_axes(context.comm, {count / 2, true, axis_iterations, random_key(context.seed, "atlas.axes")});
  add_local_axes(context, held, count / 4, axes);
  basis_ = std::move(axes.basis);
  spread_ = std::move(axes.spread);
  Points centre(axes.centre.size(), false);
  centre.append({axes.centre});
  halved_ = std::make_shared<kernels::HalvedWeights>(basis_);
  of_rare_mean_ = halved_->multiply(centre.with_layout(true));
  if (!favour_rare_bins) return;
  for (size_t bin = 0; bin < weights.size(); ++bin) {
    const int64_t column = column_of_.empty() ? static_cast<int64_t>(bin) : column_of_[bin];
    if (column >= 0) kernels::scale(basis_.values_of(column), weights[bin]);
  }
  halved_ = std::make_shared<kernels::HalvedWeights>(basis_);
}

Points Axes::scores(const Points& rows) const {
  if (!rows.sparse) return scores(rows.with_layout(true));
  Points scores = column_of_.empty() ? halved_->multiply(rows) : halved_->multiply(in_chosen_columns(rows));
  for (size_t row = 0; row < scores.size(); ++row) kernels::add_scaled(scores.values_of(row), -1, of_rare_mean_.values);
  return scores;
}

Axes::Axes(const NamedArrays& stored)
    : column_of_(stored.integers_as<std::vector<int32_t>>("axis_columns")),
      basis_(stored.matrix("axes")),
      spread_(stored.reals.at("axis_variances")),
      of_rare_mean_(stored.matrix("rare_mean_scores")),
      halved_(stored.integers.contains("column_of_bin") ? nullptr : std::make_shared<kernels::HalvedWeights>(basis_)) {}

void Axes::store(NamedArrays& stored) const {
  stored.put_integers("axis_columns", column_of_);
  stored.put_matrix("axes", basis_);
  stored.reals["axis_variances"] = spread_;
  stored.put_matrix("rare_mean_scores", of_rare_mean_);
}

Points Axes::scores(const Points& centred, std::span<const Centring::Terms> terms) const {
  Points scores = multiply(centred);
  for (size_t row = 0; row < scores.size() && centred.sparse; ++row) {
    kernels::add_scaled(scores.values_of(row), -terms[row].pull, of_rare_mean_.values);
  }
  return scores;
}

std::vector<float> Axes::weights(size_t count, double power) const {
  std::vector<float> weights;
  for (const double spread : std::span(spread_).first(std::min(count, size()))) {
    weights.push_back(spread > 1e-7 * spread_[0] ? static_cast<float>(std::pow(spread, power)) : 0);
  }
  return weights;
}

Points Axes::in_chosen_columns(const Points& rows) const {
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

Points Axes::multiply(const Points& rows) const {
  return column_of_.empty() ? kernels::multiply(rows, basis_) : kernels::multiply(in_chosen_columns(rows), basis_);
}

}  // namespace aitch
