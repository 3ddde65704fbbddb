#include "metric/learn/paper_protocol.hpp"

#include <cmath>

#include <fmt/core.h>

#include "medoids/cluster.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t judging_rows = 2000;

/// Collective; each rank judges its share of the settings. Infinity where fewer than `clusters` rows are distinct.
std::vector<double> davies_bouldin_of(const Context& context, const Counts& sample, std::span<const Fit> fits,
                                      size_t clusters) {
  const auto phase = context.monitor.phase("grid");
  const Counts rows = sample.slice(batch_at(0, judging_rows, sample.size()));
  Communicator alone = Communicator::self();
  const QuietContext quiet(alone, context.seed, context.memory_bytes);
  const Range mine = context.comm.share(static_cast<int64_t>(fits.size()));
  std::vector<double> indices;
  for (const Fit& fit : fits.subspan(mine.first, mine.size())) {
    const Shard shard = make_shard(alone, Distance::angle, Mapper(fit.parameters.metric()).map(rows));
    try {
      indices.push_back(find_clusters(quiet, shard, {clusters, clusters}).assignment.davies_bouldin);
    } catch (const InputError&) {
      indices.push_back(INFINITY);
    }
  }
  return context.comm.concatenate(indices);
}

}  // namespace

GridSearch search_paper_grid(const Context& context, Corpus& corpus, bool learn_alpha, const PaperProtocol& protocol) {
  const std::vector<PaperSetting> settings = protocol.grid == "one"
                                                 ? std::vector{PaperSetting{.alpha_step = learn_alpha ? 0.1 : 0}}
                                                 : paper_grid(learn_alpha, protocol.grid == "full");
  const Counts sample = draw_fit_sample(context, corpus);
  std::vector<Fit> fits = fit_le_cuturi(context, sample, settings, protocol.schedule);
  // With about one row a cluster, the index is near zero under any metric.
  const size_t clusters = std::max<size_t>(2, std::min(protocol.clusters, std::min(sample.size(), judging_rows) / 2));
  const std::vector<double> indices =
      settings.size() > 1 ? davies_bouldin_of(context, sample, fits, clusters) : std::vector<double>{INFINITY};

  GridSearch search{.best = static_cast<size_t>(std::ranges::min_element(indices) - indices.begin())};
  for (size_t i = 0; i < settings.size(); ++i) {
    search.points.push_back({settings[i], std::move(fits[i])});
    if (std::isfinite(indices[i])) search.points.back().davies_bouldin = indices[i];
  }
  if (settings.size() > 1 && !search.points[search.best].davies_bouldin) {
    context.monitor.warn(
        fmt::format("fewer than {} rows are distinct, so the Davies-Bouldin index cannot choose, and "
                    "the grid's smallest steps are used; lower `select_clusters`",
                    clusters));
  }
  return search;
}

}  // namespace aitch
