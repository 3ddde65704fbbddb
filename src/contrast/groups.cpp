#include "contrast/groups.hpp"

#include <numeric>

#include <fmt/core.h>

#include "index/cluster_names.hpp"
#include "index/row_tree.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_groups = 1000, most_pools = 2'000'000;

/// Collective. Clusters with one name are one group.
RowColumn clusters_of(const Context& context, Input& input, const Result::State& atlas) {
  if (!atlas.collection) throw InputError(fmt::format("`atlas`: {} is not the folder of an atlas", atlas.name()));
  RowColumn column{.name = "the atlas's clusters"};
  const Identity rows = input.identity().only({"the data"});
  const Bundle clusters =
      atlas.collection->part("clusters").of_kind("atlas clusters").gathered(context.comm, context.memory_bytes);
  context.comm.agree([&] {
    if (!rows.difference_from(Identity(clusters.text_attribute("identity")).only({"the data"})).empty()) {
      throw InputError(
          fmt::format("`atlas`: {} was made from other counts; give the same files, in the same order and with the "
                      "same bins, or export "
                      "its clusters and give those as `metadata` and `groups`",
                      atlas.name()));
    }
    column.codes = clusters.read<int32_t>("assignments", input.corpus().my_rows());
    std::vector<std::string> names = cluster_names(*atlas.collection);
    names.resize(clusters.shape("medoids").at(0));
    std::vector<int32_t> places;
    for (const std::string& given : names) {
      const std::string name = given.empty() ? std::to_string(places.size()) : given;
      places.push_back(static_cast<int32_t>(std::ranges::find(column.categories, name) - column.categories.begin()));
      if (places.back() == column.categories.size()) column.categories.push_back(name);
    }
    for (int32_t& code : column.codes) {
      require_whole(code < std::ssize(places), clusters);
      if (code >= 0) code = places[code];
    }
  });
  return column;
}

}  // namespace

GroupPools find_groups(const Context& context, Input& input, const Study& study, const ContrastSettings& settings) {
  if (settings.groups.empty() && !settings.atlas) {
    GroupPools pools{.of_row = study.of_row,
                     .observations = std::vector<int32_t>(study.design.size()),
                     .groups = std::vector<int32_t>(study.design.size(), -1)};
    std::iota(pools.observations.begin(), pools.observations.end(), 0);
    return pools;
  }
  const RowColumn column = settings.atlas ? clusters_of(context, input, settings.atlas->state())
                                          : column_named(input.dataset().columns, settings.groups, "`groups`");
  std::vector<bool> used;
  for (const int32_t observation : study.of_row) used.push_back(observation >= 0);
  std::optional<Factor> groups = factor_of(context.comm, {{&column}}, used, most_groups);
  if (!groups || groups->levels.empty())
    throw InputError(fmt::format("`groups` takes from 1 to {} kinds of rows, and {} has {}", most_groups,
                                 shown(column.name), groups ? "none" : "more"));
  if (std::ranges::count(groups->levels, "all") > 0)
    throw InputError(fmt::format("`groups`: {} has a group called all, which stands for the whole rows here; rename it",
                                 shown(column.name)));

  const auto width = static_cast<double>(groups->levels.size() + 1);
  RowColumn both{.kind = RowColumn::Kind::numbers};
  for (size_t row = 0; row < used.size(); ++row)
    both.numbers.push_back(study.of_row[row] * width + groups->codes[row] + 1);
  std::optional<Factor> found = factor_of(context.comm, {{&both}}, used, most_pools);
  if (!found) throw InputError(fmt::format("`groups`: the units have over {} groups between them", most_pools));
  GroupPools pools{column.name, groups->levels, checksum_of(context.comm, *groups, input.corpus().my_rows().first),
                   std::move(found->codes)};
  for (const std::string& level : found->levels) {
    const auto number = static_cast<int64_t>(parse_number(level).value_or(0));
    pools.observations.push_back(static_cast<int32_t>(number / static_cast<int64_t>(width)));
    pools.groups.push_back(static_cast<int32_t>(number % static_cast<int64_t>(width)) - 1);
  }
  return pools;
}

}  // namespace aitch
