#include "index/row_tree.hpp"

#include <fmt/core.h>
#include "core/error.hpp"

namespace aitch {

void require_whole(bool whole, const Bundle& part) {
  if (!whole) throw InputError(fmt::format("{} is damaged; remove it, and run the same command again", part.name()));
}

RowTree::RowTree(const Bundle& stored, Range rows) {
  const bool has_levels = stored.has("levels");
  const std::vector<int64_t> counts = has_levels ? stored.read<int64_t>("tree/counts") : stored.shape("medoids");
  const std::vector<int32_t> table = stored.read<int32_t>(has_levels ? "levels" : "assignments", rows);
  require_whole(!counts.empty() && table.size() == rows.size() * counts.size(), stored);
  const std::vector<int32_t> all_parents =
      has_levels ? stored.read<int32_t>("tree/parents") : std::vector<int32_t>(counts[0]);
  if (has_levels) chosen = stored.read<int64_t>("tree/chosen").at(0);
  require_whole(chosen < counts.size(), stored);
  auto next = all_parents.begin();
  for (size_t level = 0; level < counts.size(); ++level) {
    require_whole(counts[level] > 0 && counts[level] <= all_parents.end() - next, stored);
    parents.emplace_back(next, next + counts[level]);
    next += counts[level];
    std::vector<int32_t>& column = clusters.emplace_back();
    for (size_t at = level; at < table.size(); at += counts.size()) column.push_back(table[at]);
    require_whole(
        std::ranges::all_of(column, [&](int32_t one) { return one >= -1 && one < counts[level]; }) &&
            std::ranges::all_of(parents[level],
                                [&](int32_t one) { return one >= 0 && one < (level == 0 ? 1 : counts[level - 1]); }),
        stored);
  }
}

std::vector<std::vector<std::string>> RowTree::paths() const {
  std::vector<std::vector<std::string>> paths(depth());
  for (size_t level = 0; level < depth(); ++level) {
    std::vector<int> children(level == 0 ? 1 : parents[level - 1].size());
    for (const int32_t parent : parents[level])
      paths[level].push_back(fmt::format("{}{}", level == 0 ? "" : paths[level - 1][parent] + ".", children[parent]++));
  }
  return paths;
}

}  // namespace aitch
