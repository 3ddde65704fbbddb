#include "similarity/short_vectors.hpp"

#include "core/hash.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "metric/principal_axes.hpp"
#include "scores/cosines.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_values = size_t{1} << 25;  // about 20,000 cells, which show the axes of rare types
constexpr size_t most_sampled_rows = 40000, trial_rows = 1000, trial_neighbors = 5;

bool is_much_work(int64_t rows, int64_t non_zeros) {
  constexpr double least_work = 1e11;  // products, to compare all pairs: a few seconds
  return rows >= 4 * trial_rows && static_cast<double>(rows) * static_cast<double>(non_zeros) >= least_work;
}

bool are_long(int64_t rows, int64_t non_zeros) {
  return non_zeros >= static_cast<int64_t>(3 * (wide_axes + narrow_axes)) * rows;
}

/// The rows' values in one half of the bins.
Points half_of(const Points& rows, uint64_t half) {
  Points part(rows.bins, true);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      if (mix(rows.indices[entry]) % 2 != half) continue;
      part.indices.push_back(rows.indices[entry]);
      part.values.push_back(rows.values[entry]);
    }
    part.offsets.push_back(std::ssize(part.values));
  }
  return part;
}

/// The mean of `judged` over each row's nearest by `choosing`.
double foretold(const Points& choosing, const Points& judged) {
  double sum = 0;
  for (size_t row = 0; row < choosing.size(); ++row) {
    for (const uint32_t other : places_of_largest(choosing[row].values, trial_neighbors))
      sum += judged[row].values[other];
  }
  return sum / static_cast<double>(choosing.size() * trial_neighbors);
}

ShortVectorTrial hold_trial(const Similarity& similarity, const Points& rows) {
  const Points first = half_of(rows, 0), judged = centred_cosines(half_of(rows, 1));
  Points scores = similarity.scores(first);
  const std::vector<float> mean = mean_row(scores);  // of the half
  for (size_t row = 0; row < scores.size(); ++row) kernels::add_scaled(scores.values_of(row), -1, mean);
  return {foretold(centred_cosines(similarity.short_vectors(scores)), judged),
          foretold(centred_cosines(first), judged)};
}

}  // namespace

bool short_vectors_would_pay(const CorpusStatistics& statistics) {
  constexpr int64_t thinly_filled_from = 20;  // bins in use for each value of a row; no hash helps among such rows
  const int64_t rows = statistics.filled_rows, non_zeros = statistics.non_zeros();
  const int64_t used_bins = std::ssize(statistics.rows_using_bin) - std::ranges::count(statistics.rows_using_bin, 0);
  return is_much_work(rows, non_zeros) &&
         (are_long(rows, non_zeros) || thinly_filled_from * non_zeros <= used_bins * rows);
}

MemoryNeed atlas_search_memory(Corpus& corpus, size_t k, size_t components, int ranks) {
  const RowSource& source = corpus.source();
  const MemoryNeed whole = similarity_memory(source, k, components);
  if (components > 0 || !is_much_work(source.rows(), source.entries())) return whole;  // no need to survey it
  const CorpusStatistics& statistics = corpus.survey().statistics;
  if (!short_vectors_would_pay(statistics)) return whole;
  const double searching = static_cast<double>(source.rows()) * (2200 + 32.0 * static_cast<double>(k));
  const double sample = 8 * std::min<double>(sampled_values, static_cast<double>(statistics.non_zeros()));
  const MemoryNeed need{std::max(searching, ranks > 1 ? 2.4 * sample : sample),
                        160 << 20};  // several hold it by rows and by bins
  if (are_long(statistics.filled_rows, statistics.non_zeros())) return need;
  return {std::max(need.sharded_bytes, whole.sharded_bytes),
          std::max(need.fixed_bytes, whole.fixed_bytes)};  // texts often fail the trial
}

ShortVectors fit_short_vectors(const Context& context, Corpus& corpus, const Metric& metric) {
  const auto phase = context.monitor.phase("axes");
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const size_t count = std::clamp<size_t>(sampled_values / (statistics.non_zeros() / statistics.filled_rows),
                                          trial_rows, most_sampled_rows);
  std::vector<int64_t> rows = corpus.sample_rows(count + trial_rows, random_key(context.seed, "atlas.sample"));
  const std::span<int64_t> tried = std::span(rows).first(trial_rows), fitted = std::span(rows).subspan(trial_rows);
  std::ranges::sort(fitted);
  const bool like_texts = !are_long(statistics.filled_rows, statistics.non_zeros());
  ShortVectors found{Similarity(Axes(context, corpus, metric, fitted, wide_axes, like_texts))};
  const auto trial = context.monitor.phase("trial");
  found.trial = hold_trial(found.similarity, Mapper(metric).map(corpus.replicate(tried).with_layout(true)));
  // Texts gain more from a large table than a trial of a few shows, since rare words then find their like.
  found.trial.passed = found.trial.by_short_vectors >= (like_texts ? 1.1 : 0.95) * found.trial.by_whole_rows;
  return found;
}

}  // namespace aitch
