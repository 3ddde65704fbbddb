#include "table/taxonomy.hpp"

#include <map>

#include <fmt/format.h>
#include <boost/algorithm/string/split.hpp>

#include "core/settings.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr std::string_view rank_letters = "kpcofgs";

bool parts_ranks(char letter) { return letter == ';' || letter == '|'; }

bool are_lineages(const std::vector<std::string>& texts) {
  const auto is_lineage = [](const std::string& text) { return std::ranges::any_of(text, parts_ranks); };
  return std::ranges::any_of(texts, is_lineage);
}

/// A name for each rank; empty where it is not known. A prefix such as "g__" says the rank, or else the place does.
std::vector<std::string> ranks_of(const std::string& lineage) {
  std::vector<std::string> parts, names(rank_letters.size());
  boost::split(parts, lineage, parts_ranks);
  for (size_t place = 0; const std::string& part : parts) {
    std::string_view name = trimmed(part);
    if (name.ends_with(")") && name.rfind('(') != std::string_view::npos &&
        parse_number(name.substr(name.rfind('(') + 1, name.size() - name.rfind('(') - 2)))
      name = name.substr(0, name.rfind('('));  // mothur's confidence
    if (place == 0 && is_one_of(name, {"root"})) continue;
    size_t rank = place++;
    if (name.size() >= 3 && name.substr(1, 2) == "__") rank = name[0] == 'd' ? 0 : rank_letters.find(name[0]);
    const bool is_known = !name.ends_with("__") && !is_missing(name);
    if (rank < names.size() && is_known)
      names[rank] = names[rank].empty() ? name : fmt::format("{};{}", names[rank], name);
  }
  return names;
}

}  // namespace

void collapse_bins(const DatasetOptions& options, InputTable& table) {
  const std::string word = is_one_of(options.collapse, {"domain"}) ? "kingdom" : plain_word(options.collapse);
  require_one_of("collapse", word, taxonomic_ranks);
  const size_t depth = std::ranges::find(taxonomic_ranks, word) - taxonomic_ranks.begin() + 1;
  Bins& bins = table.bins;
  const std::vector<std::string>& lineages = are_lineages(bins.descriptions) ? bins.descriptions : bins.names;
  if (!are_lineages(lineages)) {
    throw InputError(
        fmt::format("`collapse` needs lineages such as k__Bacteria; p__Firmicutes, and {} has none; give a taxonomy to "
                    "`{}bin_names`",
                    bins.owner, options.setting_prefix));
  }
  std::vector<std::vector<std::string>> all;
  std::ranges::transform(lineages, std::back_inserter(all), ranks_of);
  if (std::ranges::all_of(all, [&](const std::vector<std::string>& names) { return names[depth - 1].empty(); }))
    throw InputError(
        fmt::format("`collapse`: no lineage of {} has a {}; they are like {}", bins.owner, word, shown(lineages[0])));
  std::map<std::string, int32_t> places;
  Bins collapsed{bins.owner};
  BinMap map;
  for (std::vector<std::string>& names : all) {
    names.resize(depth);
    std::ranges::replace(names, "", "__");
    const auto [place, is_new] = places.emplace(fmt::to_string(fmt::join(names, ";")), places.size());
    if (is_new) collapsed.names.push_back(place->first);
    map.targets.push_back(place->second);
  }
  map.bins = collapsed.count = places.size();
  table.reading.notes.push_back(
      fmt::format("{}: its {} bins are added up to {}, by {}", bins.owner, bins.count, map.bins, word));
  table.source = with_bins_moved(std::move(table.source), std::move(map));
  bins = std::move(collapsed);
}

}  // namespace aitch
