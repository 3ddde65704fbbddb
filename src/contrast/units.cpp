#include "contrast/units.hpp"

#include <numeric>

#include <fmt/core.h>

#include "table/factor.hpp"
#include "table/formats/doubts.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_counted = 100'000;
constexpr double many_rows = 20;  // in one sample; so many are cells or the like, and no repeats

const RowColumn* find_column(const Dataset& dataset, std::string_view name) {
  const auto found = std::ranges::find(dataset.columns, name, &RowColumn::name);
  return found == dataset.columns.end() ? nullptr : &*found;
}

bool sounds_like_a_unit(const std::string& heading) {
  std::string word = plain_word(heading);
  for (const std::string_view ending : {"id", "name", "number", "no"}) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  return is_one_of(word,
                   {"sample", "biosample", "specimen", "donor", "patient", "subject", "hostsubject", "participant",
                    "individual", "ind", "person", "mouse", "animal", "origident", "library", "author"});
}

[[noreturn]] void ask_for_unit(const std::string& sign, const std::string& likely) {
  throw InputError(
      fmt::format("{}, so the rows are not independent; name the column of samples or donors, as in `unit` {}, or give "
                  "`unit` row if every row is a replicate",
                  sign, likely));
}

}  // namespace

bool names_each_row(const Dataset& dataset, const std::string& unit) {
  return is_one_of(unit, {"row", "rows"}) && (unit == "row" || find_column(dataset, unit) == nullptr);
}

std::vector<const RowColumn*> guess_unit(const Context& context, Input& input, const RowColumn& by,
                                         std::span<const RowColumn* const> allowed_for, const std::vector<bool>& used,
                                         bool has_groups) {
  Communicator& comm = context.comm;
  const Dataset& dataset = input.dataset();
  const auto rows = static_cast<double>(comm.sum(std::count(used.begin(), used.end(), true)));
  const auto kinds = [&](std::vector<const RowColumn*> columns) {
    const std::optional<Factor> factor = factor_of(comm, columns, used, most_counted);
    return factor ? static_cast<double>(factor->levels.size()) : rows;
  };
  const double levels = kinds({&by});
  const RowColumn* source = dataset.files > 1 ? find_column(dataset, source_heading) : nullptr;
  const double files = source != nullptr ? kinds({source}) : rows;
  const bool by_files = source != nullptr && kinds({source, &by}) == files;

  const RowColumn* nested = nullptr;
  for (const RowColumn& column : dataset.columns) {
    const bool is_named_so = sounds_like_a_unit(column.name);
    if (&column == &by || &column == source || !column.varies ||
        (!is_named_so && column.kind != RowColumn::Kind::categories))
      continue;
    const std::optional<Factor> own = factor_of(comm, {{&column}}, used, most_counted);
    if (!own || own->levels.size() < 2 || std::reduce(own->sizes.begin(), own->sizes.end(), 0.0) < rows / 2) continue;
    const double values = static_cast<double>(own->levels.size()), samples = kinds({&column, &by});
    if (by_files && samples == files) continue;  // it says the same as the files
    const bool is_block = std::ranges::count(allowed_for, &column) > 0,
               is_nested = samples == values && values > levels;
    if ((is_named_so && rows >= (is_block ? many_rows : 1.25) * samples) ||
        (is_nested && !by_files && values >= 2 * levels && rows >= many_rows * values))
      ask_for_unit(fmt::format("the {:.0f} rows have only {:.0f} values of {}", rows, values, shown(column.name)),
                   column.name);
    if (is_nested && !is_block && values >= 2 * levels && rows >= 2 * values) nested = &column;
  }
  if (by_files) {
    context.monitor.tell(fmt::format("each of the {:.0f} files is taken as one unit; `unit` names another", files));
    return {source};
  }
  std::vector<int64_t> first(std::min<int64_t>(dataset.source->rows(), 100));
  std::iota(first.begin(), first.end(), 0);
  const std::string likely = source != nullptr ? source_heading : "donor";
  if (are_cell_barcodes(input.row_names(first))) ask_for_unit("the rows are named as cells are", likely);
  if (has_groups) ask_for_unit("groups are usually kinds of cells", likely);
  if (source != nullptr) ask_for_unit(fmt::format("the rows come from {:.0f} files", files), likely);
  if (nested != nullptr) {
    context.monitor.warn(fmt::format(
        "rows with one value of {0} all have one level of {1}; if they are not independent, give `unit` {0}",
        shown(nested->name), shown(by.name)));
  }
  return {};
}

void refuse_own_clusters(const Context& context, Input& input, const RowColumn& by) {
  const Dataset& dataset = input.dataset();
  const bool in_anndata = by.name == "aitch" || by.name.starts_with("aitch_before_aitch");
  const bool in_table =
      (by.name == "cluster" || by.name == tree_path_heading || by.name == "name" || by.name.starts_with("map_")) &&
      find_column(dataset, "map_x") != nullptr && find_column(dataset, "map_y") != nullptr;
  if (!in_anndata && !in_table) return;
  // An export has the totals of its own counts. These may have lost some bins since, but another assay is another
  // matter.
  if (const RowColumn* totals = find_column(dataset, in_table ? "total" : "aitch_total");
      totals != nullptr && !totals->numbers.empty()) {
    int64_t votes = 0;
    for (size_t row = 0; row < totals->numbers.size(); ++row) {
      const double own = input.screening().totals[row], theirs = totals->numbers[row];
      if (own > 0 && theirs > 0) votes += own > theirs * (1 + 1e-6) ? 9 : -1;
    }
    if (context.comm.sum(votes) > 0) return;
  }
  throw InputError(
      fmt::format("{} holds clusters that aitch made from these counts, so they differ whatever the truth, and a "
                  "p-value would mean nothing; "
                  "see the atlas's markers for how they differ, or give them as `groups`",
                  shown(by.name)));
}

}  // namespace aitch
