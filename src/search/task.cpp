#include "search/task.hpp"

#include "core/prefetch.hpp"

namespace aitch {

SearchTask::SearchTask(const Workload& workload, const Duplicates& duplicates)
    : Workload(workload),
      answers(queries.mine.size(), settings.k),
      passes(queries.mine.size()),
      homeward_(context.comm) {
  if (!is_graph) return;
  for (const Duplicates::Group& group : duplicates.groups) {
    for (const uint32_t row : group.surplus) {
      for (const int64_t position : std::span(group.kept).first(settings.k)) answers.offer(row, {0, position});
      passes[row] = finished;
    }
  }
}

void SearchTask::forget_inexact_answers() {
  for (size_t query = 0; query < passes.size(); ++query) {
    if (passes[query] != finished)
      std::ranges::fill(answers.entries().subspan(query * settings.k, settings.k), Neighbor());
  }
}

void SearchTask::deliver(std::span<const int64_t> positions, const NeighborLists& lists, int64_t pass) {
  const auto accept = [&](int /*from*/, int64_t position, std::span<const Neighbor> neighbors) {
    answers.offer(position - queries.mine.first, neighbors, true);
    passes[position - queries.mine.first] = pass;
  };
  for (size_t i = 0; i < positions.size(); ++i) {
    if (const size_t ahead = i + 8; ahead < positions.size() && queries.mine.contains(positions[ahead])) {
      prefetch(answers[positions[ahead] - queries.mine.first]);
      __builtin_prefetch(&passes[positions[ahead] - queries.mine.first]);
    }
    if (queries.mine.contains(positions[i])) {
      accept(0, positions[i], lists[i]);
    } else {
      homeward_.post(queries.positions.owner(positions[i]), positions[i], lists[i]);
    }
  }
  homeward_.deliver().for_each(accept);
}

// A query is saved as its k neighbours, then one more whose position holds its passes.

void SearchTask::save() {
  std::vector<Neighbor> saved;
  saved.reserve(passes.size() * (settings.k + 1));
  for (size_t query = 0; query < passes.size(); ++query) {
    saved.insert(saved.end(), answers[query].begin(), answers[query].end());
    saved.emplace_back(0, passes[query]);
  }
  context.checkpoint.save({"knn"}, {}, std::as_bytes(std::span(saved)));
}

void SearchTask::save_if_due() {
  if (context.checkpoint.due()) save();
}

bool SearchTask::resume() {
  if (!context.checkpoint.load({"knn"})) return false;
  const size_t width = settings.k + 1;
  std::vector<Neighbor> saved(passes.size() * width);
  if (!context.checkpoint.load({"knn"}, std::as_writable_bytes(std::span(saved)))) return false;
  for (size_t query = 0; query < passes.size(); ++query) {
    answers.offer(query, {&saved[query * width], settings.k});
    passes[query] = saved[query * width + settings.k].position;
  }
  return true;
}

}  // namespace aitch
