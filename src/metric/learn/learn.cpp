#include "metric/learn/learn.hpp"

#include <bit>

#include "metric/learn/used_bins.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

/// Chains are dense, and so the whole cost of a fit to many bins. A few suffice where only its direction is used.
size_t chains_for_direction(size_t bins) {
  return std::min(default_chains(bins), std::max<size_t>(16, std::bit_floor((size_t{1} << 20) / bins)));
}

/// Collective.
LearnedModel learn_on_every_bin(const Context& context, Corpus& corpus, const LearnPlan& settings) {
  LearnedModel model;
  if (settings.selection && settings.selection->criterion != Criterion::labels) {
    model.too_small = too_small_to_select(corpus.survey().statistics);
  }

  if (model.too_small) {
    model.fit.parameters = Parameters(corpus.source().bins());
  } else if (settings.method == "auto") {
    FitSettings fit = settings.fit;
    if (fit.chains == 0) fit.chains = chains_for_direction(corpus.source().bins());
    model.fit = fit_likelihood(context, draw_fit_sample(context, corpus), fit);
  } else if (settings.method == "lebanon") {
    model.fit = fit_lebanon(context, draw_fit_sample(context, corpus));
  } else {
    model.grid = search_paper_grid(context, corpus, settings.method == "le-cuturi", settings.paper);
    model.fit = model.grid.points[model.grid.best].fit;
  }
  model.metric = model.fit.parameters.metric();
  if (settings.method == "lebanon") model.metric.lambda = group_inverse(model.metric.lambda);

  if (settings.selection && !model.too_small) {
    model.selection = select_metric(context, corpus, model.metric, *settings.selection);
    model.metric = std::move(model.selection->metric);
  }
  return model;
}

}  // namespace

LearnedModel learn_metric(const Context& context, Corpus& corpus, const LearnPlan& settings) {
  const auto phase = context.monitor.phase("learn");
  const CorpusStatistics& statistics = corpus.survey().statistics;
  // The published methods are defined on the whole simplex.
  if (settings.method != "auto" || !UsedBins::pays(corpus.source(), statistics)) {
    return learn_on_every_bin(context, corpus, settings);
  }
  const UsedBins used(corpus.source(), statistics);
  Monitor silent(context.comm);  // empty rows have been reported
  const Context quiet{context.comm, silent, context.checkpoint, context.seed, context.memory_bytes};
  Corpus narrow(quiet, used);
  LearnedModel model = learn_on_every_bin(context, narrow, settings);
  used.widen(model);
  return model;
}

}  // namespace aitch
