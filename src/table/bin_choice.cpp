#include "table/bin_choice.hpp"

#include <fmt/core.h>

#include "table/formats/derived_rows.hpp"
#include "table/formats/doubts.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/pattern.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr std::string_view gene_expression = "Gene Expression";

class BinChoice {
 public:
  BinChoice(const Context& context, const DatasetOptions& options, InputTable& table)
      : context_(context),
        options_(options),
        table_(table),
        keep_(options.keep_bins, Pattern::Case::exact, "keep_bins"),
        drop_(options.drop_bins, Pattern::Case::exact, "drop_bins"),
        left_out_(table.bins.count) {}

  void apply() {
    const bool by_kind = std::ranges::any_of(kinds(), [&](const std::string& kind) { return keep_.matches(kind); });
    if (!options_.as_is && !table_.is_own) follow_layout();
    if (!options_.as_is && !by_kind) keep_gene_expression();
    if (table_.raw_indices && !(options_.keep_bins.empty() && options_.drop_bins.empty())) {
      throw InputError(fmt::format("{} does not list its bins; to keep or drop some, give `{}bin_names`", options_.path,
                                   options_.setting_prefix));
    }
    if (!options_.keep_bins.empty()) {
      follow_pattern("keep_bins",
                     [&](size_t bin) { return !(by_kind ? keep_.matches(kinds()[bin]) : occurs(keep_, bin)); });
    }
    if (!options_.drop_bins.empty()) follow_pattern("drop_bins", [&](size_t bin) { return occurs(drop_, bin); });
    remove();
  }

  void drop_sums_and_numberings() {
    const RowSource& source = *table_.source;
    if (options_.as_is || options_.are_points || table_.is_own || table_.raw_indices || source.rows() == 0) return;
    for (const auto [bin, oddity] : bins_that_are_no_counts({source.read(first_rows(source, 8, 200))})) {
      left_out_[bin] = true;
      table_.corrections.push_back(
          fmt::format("{}: the bin {} {}, and is left out; `as_is` keeps it", options_.path, shown(name(bin)), oddity));
    }
    remove();
  }

 private:
  const std::vector<std::string>& kinds() const { return table_.bin_kinds; }
  std::string name(size_t bin) const {
    return table_.bins.names.empty() ? std::to_string(bin) : table_.bins.names[bin];
  }
  bool occurs(const Pattern& pattern, size_t bin) const {
    return pattern.occurs_in(name(bin)) ||
           (!table_.bins.descriptions.empty() && pattern.occurs_in(table_.bins.descriptions[bin]));
  }

  /// Such as "2 bins ('a', 'b')"; empty if the test picks none of those that remain.
  template <class Test>
  std::string leave_out(Test test) {
    std::vector<std::string> first;
    size_t count = 0;
    for (size_t bin = 0; bin < left_out_.size(); ++bin) {
      if (left_out_[bin] || !test(bin)) continue;
      left_out_[bin] = true;
      if (++count <= 3) first.push_back(name(bin));
    }
    return count == 0
               ? ""
               : fmt::format("{} bin{} ({}{})", count, count == 1 ? "" : "s", shown(first), count > 3 ? ", ..." : "");
  }

  void follow_layout() {
    const KnownLayout* layout = table_.layout != nullptr ? table_.layout : layout_of_bins(table_.bins.names);
    if (layout == nullptr) return;
    const std::vector<bool> others = bins_left_out(*layout, table_.bins.names, !table_.known_by_header);
    std::string left_out = leave_out([&](size_t bin) { return bin < others.size() && others[bin]; });
    if (table_.layout == nullptr && left_out.empty()) return;
    if (!table_.other_columns.empty()) {
      left_out += fmt::format("{}the columns {}", left_out.empty() ? "" : " and ", shown(table_.other_columns, 5));
    }
    table_.reading.notes.push_back(fmt::format(
        "{} is read as {}, with a sample in each {}{}; `as_is` switches this off", options_.path, layout->name,
        table_.reading.samples_in_columns ? "column" : "row", left_out.empty() ? "" : ", and without " + left_out));
  }

  /// Antibody tags and guides are counted on scales of their own, and would swamp the genes.
  void keep_gene_expression() {
    if (std::ranges::find(kinds(), gene_expression) == kinds().end()) return;
    const auto other = std::ranges::find_if(kinds(), [](const std::string& kind) { return kind != gene_expression; });
    if (other == kinds().end()) return;
    table_.reading.notes.push_back(fmt::format(
        "{} is read as 10x's gene expression, without {} of other kinds; `keep_bins` {} chooses that kind, "
        "and `as_is` keeps all",
        options_.path, leave_out([&](size_t bin) { return kinds()[bin] != gene_expression; }), shown(*other)));
  }

  template <class Test>
  void follow_pattern(const char* setting, Test rejects) {
    const std::string left_out = leave_out(rejects);
    if (!left_out.empty()) {
      table_.reading.notes.push_back(fmt::format("{}: `{}` leaves out {}", options_.path, setting, left_out));
    } else {
      context_.monitor.warn(
          fmt::format("{}: `{}` leaves out no bin; their names are like {}", options_.path, setting, shown(name(0))));
    }
  }

  void remove() {
    if (std::ranges::find(left_out_, true) == left_out_.end()) return;
    Bins& bins = table_.bins;
    Bins kept{.owner = bins.owner, .text = bins.text};
    BinMap map;
    for (size_t bin = 0; bin < bins.count; ++bin) {
      map.targets.push_back(left_out_[bin] ? -1 : static_cast<int32_t>(kept.count));
      if (left_out_[bin]) continue;
      ++kept.count;
      kept.names.push_back(name(bin));  // a bin with no name keeps its former number
      if (!bins.descriptions.empty()) kept.descriptions.push_back(bins.descriptions[bin]);
      if (!bins.ids.empty()) kept.ids.push_back(bins.ids[bin]);
    }
    if (kept.count < (options_.are_points ? 1 : 2)) {
      throw InputError(fmt::format(
          "{} has {} of its {} bins left, whose names are like {}; check `keep_bins` and `drop_bins`, or give `as_is`",
          options_.path, kept.count, bins.count, shown(name(0))));
    }
    map.bins = kept.count;
    table_.source = with_bins_moved(std::move(table_.source), std::move(map));
    bins = std::move(kept);
  }

  const Context& context_;
  const DatasetOptions& options_;
  InputTable& table_;
  Pattern keep_, drop_;
  std::vector<bool> left_out_;
};

}  // namespace

void choose_bins(const Context& context, const DatasetOptions& options, InputTable& table) {
  BinChoice(context, options, table).apply();
  BinChoice(context, options, table).drop_sums_and_numberings();
  table.bin_kinds = {};
}

}  // namespace aitch
