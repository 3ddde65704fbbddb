#include "api/index_writer.hpp"
#include "api/jobs.hpp"
#include "api/knn.hpp"
#include "api/result_folder.hpp"
#include "kernels/random.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

constexpr size_t rows_for_novelty = 2000;

/// Collective. Tunes a search of the distinct rows, and measures how well some of them fit in among the others.
IndexHead tune_index(const Context& context, Shard& distinct, SearchSettings settings) {
  IndexHead head;
  head.k = std::max(settings.k, fitting_neighbors);
  head.misfits = {0};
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
  const NeighborLists lists = index.search(context, &sample).neighbors;
  distinct = index.release(context);

  std::vector<float> misfits(lists.size());
  const size_t others = std::min(fitting_neighbors, settings.k - 1);
  for (size_t row = 0; row < lists.size(); ++row) {  // the first in a list is the row itself
    for (const Neighbor& other : lists[row].subspan(1, others))
      misfits[row] += other.distance / static_cast<float>(others);
  }
  head.misfits = sample_misfits(context, sample.positions, misfits);
  return head;
}

}  // namespace

void perform(Job& job, const IndexRequest& request) {
  job.check_output(request.output);
  const MetricChoice choice(job, request.metric);
  check_search(request.search, choice.distance());
  Input input(job, request.input, request.output, choice.expected_bins());
  require_memory(job.context(), knn_memory(input.corpus().source(), nullptr, 1, choice.components()), "index");
  const Metric metric = choice.resolve(input);
  Shard rows = input.corpus().load(metric);
  Identity identity = choice.identity(input, metric);
  identify(identity, request.search);
  if (job.claim_output(request.output, identity) && !input.dataset().has_labels() && !job.settings().force &&
      !read_summary(job, request.output).value("labels", "").empty()) {
    return job.say(fmt::format("{} already holds this index, with labels, and is kept; `force` makes it without them",
                               request.output));
  }

  const Copies copies(job.context(), rows, max_neighbors);
  IndexHead head = tune_index(job.context(), rows, request.search);
  head.usual_k = request.search.k;
  const std::string how =
      head.plan ? fmt::format("a query visits {} of its {} cells", head.plan->probes, head.plan->centres.cells.size())
                : "a query is compared with all of them";
  const int64_t distinct = rows.total();
  write_index(job, input, metric, copies, std::move(rows), {}, std::move(head), identity, request.output);
  job.say(fmt::format("Wrote {}, with {} distinct rows; {}", request.output, distinct, how));
  job.say(fmt::format("Ask it with: aitch query {} QUERIES -o answers.h5", request.output));
}

}  // namespace aitch
