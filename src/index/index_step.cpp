#include "index/index_writer.hpp"
#include "index/posting_blocks.hpp"
#include "index/steps.hpp"
#include "kernels/random.hpp"
#include "metric/metric_choice.hpp"
#include "neighbors/neighbors_step.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr size_t rows_for_novelty = 2000;
constexpr double most_share_beside_blocks =
    0.1;  // of the entries; to read more by cells takes longer than all blocks do

/// Collective. Tunes a search of the distinct rows, and measures how well some of them fit in among the others.
IndexHead tune_index(const Context& context, Shard& distinct, SearchSettings settings) {
  IndexHead head;
  head.k = std::max(settings.k, fitting_neighbors);
  head.outlier_scores = {0};
  if (distinct.total() < 2) return head;
  std::vector<int64_t> chosen;
  for (const int64_t position :
       sample_without_replacement(distinct.total(), rows_for_novelty, random_key(context.seed, "index.novelty"))) {
    if (distinct.mine.contains(position)) chosen.push_back(position - distinct.mine.first);
  }
  std::ranges::sort(chosen);
  const Shard sample = make_shard(context.comm, distinct.distance, distinct.points.take(chosen));
  settings.k = std::min<size_t>({head.k + 1, max_neighbors, static_cast<size_t>(distinct.total() - 1)});
  Index index(context, std::move(distinct), settings);
  index.build(context, nullptr);
  head.plan = index.cell_plan();
  const auto [lists, report] = index.search(context, &sample);
  const bool cells_save_little =
      settings.search == "auto" && head.plan && !settings.probes && report.compared_share > most_share_beside_blocks;
  distinct = index.release(context);
  if (cells_save_little && suit_posting_blocks(context.comm, distinct)) head.plan.reset();

  std::vector<float> outlier_scores(lists.size());
  const size_t others = std::min(fitting_neighbors, settings.k - 1);
  for (size_t row = 0; row < lists.size(); ++row) {  // the first in a list is the row itself
    for (const Neighbor& other : lists[row].subspan(1, others))
      outlier_scores[row] += other.distance / static_cast<float>(others);
  }
  head.outlier_scores = sample_outlier_scores(context, sample.positions, outlier_scores);
  return head;
}

}  // namespace

Bundle make_index(Store& store, const Histograms& rows, const MetricSettings& metric, const SearchSettings& search) {
  const Context& context = store.context();
  store.claim();
  const MetricChoice choice(context, metric);
  check_search(search, choice.distance());
  Input input(store, rows, {choice.expected_bins()});
  require_memory(context, knn_memory(input.corpus().source(), nullptr, 1, choice.components()), "index");
  const Metric resolved = choice.resolve(input);
  Shard points = input.corpus().load(resolved);

  Identity identity = choice.identity(input, resolved);
  identify(identity, search);
  const Step step = store.plan(identity);
  if (step.kept && step.kept->has("class_names") && !input.dataset().has_labels() && !store.output().force) {
    step.kept->verify(context.comm);
    context.monitor.say(fmt::format(
        "{} already holds this index, with labels, and is kept; `force` makes it without them", step.kept->name()));
    return *step.kept;
  }

  const Copies copies(context, points, max_neighbors);
  IndexHead head = tune_index(context, points, search);
  head.usual_k = search.k;
  const std::string how =
      head.plan ? fmt::format("a query visits {} of its {} cells", head.plan->probes, head.plan->centres.cells.size())
                : "a query is compared with all of them";
  const int64_t distinct = points.total();
  Bundle index = make_index(context, input, resolved, copies, std::move(points), std::move(head), step);
  context.monitor.say(fmt::format("Wrote {}, with {} distinct rows; {}", index.name(), distinct, how));
  return index;
}

}  // namespace aitch
