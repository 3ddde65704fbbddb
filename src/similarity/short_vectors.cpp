#include "similarity/short_vectors.hpp"

#include "kernels/random.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_values = size_t{1} << 25;  // about 20,000 cells, which show the axes of rare types
constexpr size_t most_sampled_rows = 40000, trial_rows = 1000, tried_words = size_t{1} << 21;

bool is_much_work(int64_t rows, int64_t non_zeros) {
  constexpr double least_work = 1e11;  // products, to compare all pairs: a few seconds
  return rows >= 4 * trial_rows && static_cast<double>(rows) * static_cast<double>(non_zeros) >= least_work;
}

bool are_long(int64_t rows, int64_t non_zeros) {
  return non_zeros >= static_cast<int64_t>(3 * (wide_axes + narrow_axes)) * rows;
}

bool would_pay(const CorpusStatistics& statistics) {
  constexpr int64_t thinly_filled_from = 20;  // bins in use for each value of a row; no hash helps among such rows
  const int64_t rows = statistics.filled_rows, non_zeros = statistics.non_zeros();
  const int64_t used_bins = std::ssize(statistics.rows_using_bin) - std::ranges::count(statistics.rows_using_bin, 0);
  return is_much_work(rows, non_zeros) &&
         (are_long(rows, non_zeros) || thinly_filled_from * non_zeros <= used_bins * rows);
}

}  // namespace

MemoryNeed atlas_search_memory(Corpus& corpus, size_t k, size_t components, int ranks, const std::string& vectors) {
  const RowSource& source = corpus.source();
  const MemoryNeed whole = similarity_memory(source, k, components);
  const bool forced = vectors == "short";
  if (components > 0 || vectors == "whole") return whole;
  if (!forced && !is_much_work(source.rows(), source.entries())) return whole;  // no need to survey it
  const CorpusStatistics& statistics = corpus.survey().statistics;
  if (!forced && !would_pay(statistics)) return whole;
  const double each_row = ranks > 1 ? 2200 : 1900;  // the search gives some ranks more than their share
  const double searching = static_cast<double>(source.rows()) * (each_row + 32.0 * static_cast<double>(k));
  const double sample = 8 * std::min<double>(sampled_values, static_cast<double>(statistics.non_zeros()));
  const MemoryNeed need{std::max(searching, ranks > 1 ? 2.4 * sample : sample),
                        160 << 20};  // several hold it by rows and by bins
  if (are_long(statistics.filled_rows, statistics.non_zeros())) return need;
  return {std::max(need.sharded_bytes, whole.sharded_bytes),
          std::max(need.fixed_bytes, whole.fixed_bytes)};  // texts often fail the trial
}

ShortVectors consider_short_vectors(const Context& context, Corpus& corpus, const Metric& metric,
                                    const std::string& vectors) {
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const bool forced = vectors == "short";
  if (metric.projection || vectors == "whole" || (!forced && !would_pay(statistics))) return {};
  const auto phase = context.monitor.phase("axes");
  const size_t per_row = statistics.non_zeros() / statistics.filled_rows, kept_out = forced ? 0 : trial_rows;
  const size_t count = std::clamp(sampled_values / per_row, trial_rows, most_sampled_rows);
  std::vector<int64_t> rows = corpus.sample_rows(count + kept_out, random_key(context.seed, "atlas.sample"));
  std::vector<int64_t> fitted(rows.begin() + static_cast<int64_t>(kept_out), rows.end());
  std::ranges::sort(fitted);
  const bool like_texts = !are_long(statistics.filled_rows, statistics.non_zeros());
  Similarity similarity(Axes(context, corpus, metric, fitted, wide_axes, like_texts));
  if (forced) return {std::move(similarity), {}, like_texts};

  const auto trying = context.monitor.phase("trial");
  // Whole texts gain from a large table, in which rare words find their like, so their trial must be large too.
  rows.resize(std::clamp(like_texts ? tried_words / per_row : 0, trial_rows, rows.size()));
  const ShortVectorTrial trial =
      hold_trial(context.comm, similarity, Mapper(metric).map(corpus.replicate(rows).with_layout(true)), trial_rows);
  // Halving a text harms it more than its short vector.
  if (trial.by_short_vectors < (like_texts ? 1.1 : 0.95) * trial.by_whole_rows) return {{}, trial};
  return {std::move(similarity), trial, like_texts};
}

}  // namespace aitch
