#include <algorithm>

#include "core/hash.hpp"
#include "stages/knn/task.hpp"

namespace aitch {
namespace {

struct Copy {
  Digest digest;
  int64_t position;
  auto operator<=>(const Copy&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Calls `visit` with each run of equal digests.
template <class Visit>
void for_each_group(std::span<const Copy> sorted, Visit visit) {
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].digest == sorted[first].digest) ++end;
    visit(sorted.subspan(first, end - first));
  }
}

}  // namespace

void set_duplicates_aside(SearchTask& task) {
  Communicator& comm = task.context.comm;
  const Shard& corpus = task.corpus;
  const auto phase = task.context.monitor.phase("duplicates");
  const size_t useful = task.settings.k + 1;

  std::vector<Copy> mine(corpus.mine.size());
  for (size_t row = 0; row < mine.size(); ++row) {
    mine[row] = {digest(corpus.points[row]), corpus.mine.first + static_cast<int64_t>(row)};
  }
  std::ranges::sort(mine);

  // A rank reports one copy more than can be useful, so a digest's judge sees every surplus but never a mass.
  std::vector<Message> reports(comm.size()), verdicts(comm.size());
  for_each_group(mine, [&](std::span<const Copy> group) {
    Message& report = reports[group[0].digest.high % comm.size()];
    for (const Copy& copy : group.first(std::min(group.size(), useful + 1))) report.put(copy);
  });
  std::vector<Copy> judged;
  for (Message& report : comm.exchange(std::move(reports))) {
    while (report.has_more()) judged.push_back(report.take<Copy>());
  }
  if (comm.size() > 1) std::ranges::sort(judged);
  for_each_group(judged, [&](std::span<const Copy> group) {
    int told = -1;
    for (const Copy& copy : group.subspan(std::min(group.size(), useful))) {
      const int owner = corpus.positions.owner(copy.position);
      if (std::exchange(told, owner) != owner) verdicts[owner].put_array(group.first(useful));
    }
  });

  int64_t surplus = 0;
  for (Message& verdict : comm.exchange(std::move(verdicts))) {
    while (verdict.has_more()) {
      const std::span<const Copy> kept = verdict.take_array<Copy>();
      for (auto copy = std::ranges::upper_bound(mine, kept.back());
           copy != mine.end() && copy->digest == kept[0].digest; ++copy) {
        const size_t row = copy->position - corpus.mine.first;
        task.surplus[row] = true;
        ++surplus;
        if (!task.is_graph) continue;
        for (const Copy& first : kept.first(task.settings.k)) task.answers.offer(row, {0, first.position});
        task.passes[row] = SearchTask::finished;
      }
    }
  }
  task.candidates -= comm.sum(surplus);
}

}  // namespace aitch
