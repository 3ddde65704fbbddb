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
constexpr size_t trial_rows = 1000, trial_neighbors = 5;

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

bool short_vectors_would_pay(int64_t rows, int64_t non_zeros) {
  constexpr int64_t least_length = 3 * (wide_axes + narrow_axes);
  constexpr double least_work = 1e11;  // products, to compare all pairs: a few seconds
  return rows >= 4 * trial_rows && non_zeros >= least_length * rows &&
         static_cast<double>(rows) * static_cast<double>(non_zeros) >= least_work;
}

MemoryNeed atlas_search_memory(Corpus& corpus, size_t k, size_t components, int ranks) {
  const RowSource& source = corpus.source();
  const MemoryNeed whole = similarity_memory(source, k, components);
  if (components > 0 || !short_vectors_would_pay(source.rows(), source.entries()))
    return whole;  // no need to survey it
  const CorpusStatistics& statistics = corpus.survey().statistics;
  if (!short_vectors_would_pay(statistics.filled_rows, statistics.non_zeros())) return whole;
  const double searching = static_cast<double>(source.rows()) * (2200 + 32.0 * static_cast<double>(k));
  const double sample = 8 * std::min<double>(sampled_values, static_cast<double>(statistics.non_zeros()));
  return {std::max(searching, ranks > 1 ? 2.4 * sample : sample), 160 << 20};  // several hold it by rows and by bins
}

bool ShortVectorTrial::passed() const { return by_short_vectors >= 0.95 * by_whole_rows; }

ShortVectors fit_short_vectors(const Context& context, Corpus& corpus, const Metric& metric) {
  const auto phase = context.monitor.phase("axes");
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const size_t count = std::max<size_t>(sampled_values / (statistics.non_zeros() / statistics.filled_rows), trial_rows);
  std::vector<int64_t> rows = corpus.sample_rows(count + trial_rows, random_key(context.seed, "atlas.sample"));
  const std::span<int64_t> tried = std::span(rows).first(trial_rows), fitted = std::span(rows).subspan(trial_rows);
  std::ranges::sort(fitted);
  ShortVectors found{Similarity(Axes(context, corpus, metric, fitted, wide_axes))};
  const auto trial = context.monitor.phase("trial");
  found.trial = hold_trial(found.similarity, Mapper(metric).map(corpus.replicate(tried).with_layout(true)));
  return found;
}

}  // namespace aitch
