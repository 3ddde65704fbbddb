#include "search/settings.hpp"

#include "core/settings.hpp"

namespace aitch {

void SearchSettings::validate() const {
  require_between("k", k, 1, max_neighbors);
  require_between("recall", recall, 0.01, 1);
  require_one_of("search", search, search_methods);
  const auto check = [&](const char* setting, auto value, double least, double most,
                         const std::vector<std::string>& methods) {
    require_between(setting, value, least, most);
    if (!value || std::ranges::count(methods, search) > 0) return;
    throw InputError(
        fmt::format("`{}` belongs to `search` {}; give that, or leave it out", setting, fmt::join(methods, " or ")));
  };
  check("cells", cells, 1, max_cells, {"cells", "centroids"});
  check("bits", bits, 1, 4096, {"lsh", "charikar"});
  check("tables", tables, 1, 256, {"lsh"});
  check("epsilon", epsilon, 0.01, 100, {"charikar"});
  check("probes", probes, 1, max_probes, {"cells", "lsh", "centroids"});
  check("shortlist", shortlist, 1, 16 * max_neighbors, {"cells", "lsh", "centroids"});
  check("sketch", sketch, 0, max_sketch_axes, {"cells", "lsh"});
  if (search == "lsh" && bits > static_cast<int64_t>(max_table_bits)) {
    throw InputError(fmt::format("`search` lsh takes at most {} `bits` a table", max_table_bits));
  }
}

void check_search(const SearchSettings& settings, Distance distance) {
  settings.validate();
  if (settings.search == "auto" || settings.search == "exact" || is_angular(distance)) return;
  throw InputError(fmt::format(
      "`search` {} needs a metric that is an angle; use `search` exact, a model or `metric` fisher", settings.search));
}

void check_neighbor_count(size_t k, int64_t rows, bool is_graph) {
  const int64_t most = rows - (is_graph ? 1 : 0);
  if (static_cast<int64_t>(k) <= most) return;
  throw InputError(
      fmt::format("`k` {} asks for more neighbours than there are: {} non-empty rows give at most {}", k, rows, most));
}

}  // namespace aitch
