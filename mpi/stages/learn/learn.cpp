#include "stages/learn/learn.hpp"

#include "simplex/aitchison.hpp"

namespace aitch {

LearnedModel learn_metric(const Context& context, Corpus& corpus, const LearnSettings& settings) {
  const auto phase = context.monitor.phase("learn");
  LearnedModel model;
  if (settings.method == "lebanon") {
    model.fit = fit_lebanon(context, draw_fit_sample(context, corpus));
    model.metric = model.fit.parameters.metric();
    model.metric.lambda = group_inverse(model.metric.lambda);
  } else {
    model.grid = search_paper_grid(context, corpus, settings.method == "le-cuturi", settings.paper);
    model.fit = model.grid.points[model.grid.best].fit;
    model.metric = model.fit.parameters.metric();
  }
  return model;
}

}  // namespace aitch
