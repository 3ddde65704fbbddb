#include "table/bins.hpp"

#include <cmath>

#include <fmt/core.h>
#include <unordered_set>

#include "table/corpus.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/formats/text.hpp"
#include "table/input_table.hpp"

namespace aitch {
namespace {

void require_bins(const Bins& own, const Bins& expected) {
  const std::string remedy =
      own.names.empty() || expected.names.empty()
          ? fmt::format("give them the same bins (`align_bins` matches bins by name, but {} has no names)",
                        own.names.empty() ? own.owner : expected.owner)
          : "give them the same bins, or match bins by name with `align_bins`";
  if (own.count != expected.count) {
    throw InputError(
        fmt::format("{} has {} bins, but {} has {}; {}", own.owner, own.count, expected.owner, expected.count, remedy));
  }
  for (size_t bin = 0; bin < std::min(own.names.size(), expected.names.size()); ++bin) {
    if (own.names[bin] == expected.names[bin]) continue;
    throw InputError(fmt::format("bin {} is {} in {}, but {} in {}; {}", bin, shown(own.names[bin]), own.owner,
                                 shown(expected.names[bin]), expected.owner, remedy));
  }
}

/// Collective. Such as "2.5% of a row's mass on average, and 40% at most".
std::string mass_dropped(const Context& context, const RowSource& source, const BinMap& map) {
  constexpr double unit = 1e7;  // whole numbers add up alike on any ranks
  int64_t shares = 0, largest = 0, filled_rows = 0;
  stream_rows(context, source, "reading", [&](const Counts& block, int64_t) {
    for (size_t i = 0; i < block.size(); ++i) {
      const RowView<double> row = block[i];
      double total = 0, dropped = 0;
      for (size_t entry = 0; entry < row.size(); ++entry) {
        total += std::abs(row.values[entry]);
        if (map.targets[row.bin(entry)] < 0) dropped += std::abs(row.values[entry]);
      }
      if (!(total > 0 && std::isfinite(total))) continue;
      const int64_t share = std::llround(unit * (dropped / total));
      shares += share;
      largest = std::max(largest, share);
      ++filled_rows;
    }
  });
  const double mean =
      static_cast<double>(context.comm.sum(shares)) / std::max<int64_t>(context.comm.sum(filled_rows), 1);
  return fmt::format("{:.3g}% of a row's mass on average, and {:.3g}% at most", 100 * mean / unit,
                     100 * context.comm.max(largest) / unit);
}

/// Collective.
void move_bins(const Context& context, InputTable& table, BinMap map, const Bins& expected) {
  const size_t own = map.targets.size(), dropped = std::ranges::count(map.targets, -1);
  if (dropped > 0 && table.raw_indices) {
    context.monitor.warn(fmt::format("{}: indices beyond the {} bins of {} are dropped, with {}", table.bins.owner,
                                     map.bins, expected.owner, mass_dropped(context, *table.source, map)));
  } else if (dropped > 0) {
    context.monitor.warn(fmt::format("{}: {} of its {} bins are among the {} of {}; the rest are dropped, with {}",
                                     table.bins.owner, own - dropped, own, map.bins, expected.owner,
                                     mass_dropped(context, *table.source, map)));
  } else if (!map.is_identity() && !table.raw_indices) {
    context.monitor.note(fmt::format("{}: all its {} bins are among the {} of {}, so no mass is dropped",
                                     table.bins.owner, own, map.bins, expected.owner));
  }
  if (!table.bins.descriptions.empty()) {
    std::vector<std::string> moved = expected.descriptions;
    moved.resize(map.bins);
    for (size_t bin = 0; bin < own; ++bin) {
      if (map.targets[bin] >= 0) moved[map.targets[bin]] = table.bins.descriptions[bin];
    }
    table.bins.descriptions = std::move(moved);
  }
  std::vector<bool> filled(map.bins);
  for (const int32_t target : map.targets) {
    if (target >= 0) filled[target] = true;
  }
  for (int32_t bin = 0; bin < map.bins; ++bin) {
    if (!filled[bin]) table.bins.absent.push_back(bin);
  }
  table.bins.count = map.bins;
  table.bins.names = expected.names;
  table.bins.ids = expected.ids;
  table.source = with_bins_moved(std::move(table.source), std::move(map));
}

/// Collective. An svmlight file states neither its width nor whether its indices start at 0 or 1.
void settle_indices(const Context& context, InputTable& table, const Bins* expected, bool may_drop) {
  const size_t raw_width = table.source->bins();
  const int own_base = table.bins.index_base;
  const int base = expected != nullptr && expected->index_base >= 0 ? expected->index_base : own_base;
  const size_t count = expected != nullptr ? expected->count : std::max<size_t>(raw_width, base) - base;
  const bool fits = own_base >= base && raw_width <= count + base;
  if (!fits && !may_drop) {
    throw InputError(fmt::format(
        "{} uses index {}, but the {} bins of {} run from {} to {}; drop the others with `align_bins`",
        table.bins.owner, own_base < base ? 0 : raw_width - 1, count, expected->owner, base, count + base - 1));
  }
  if (expected != nullptr && expected->index_base < 0 && base == 1 && raw_width <= count) {
    context.monitor.warn(
        fmt::format("{}: its indices are taken to start at 1, as none is 0; if they start at 0, add "
                    "the pair 0:0 to a line",
                    table.bins.owner));
  }
  BinMap map{std::vector<int32_t>(raw_width), count};
  for (int32_t index = 0; index < raw_width; ++index) {
    map.targets[index] = index >= base && index < count + base ? index - base : -1;
  }
  table.bins.index_base = base;
  if (fits) {
    table.source = with_bins_moved(std::move(table.source), std::move(map));
    table.bins.count = count;
  } else {
    move_bins(context, table, std::move(map), *expected);
  }
  table.raw_indices = false;
}

/// Whether these can stand for the bins: taxa and the genes of guides are shared by many.
bool tell_bins_apart(std::span<const std::string> texts) {
  const std::unordered_set<std::string_view> distinct(texts.begin(), texts.end());
  const auto is_lineage = [](const std::string& text) { return text.find(';') != std::string::npos; };
  return 2 * distinct.size() > texts.size() && std::ranges::none_of(texts, is_lineage);
}

}  // namespace

BinMap match_bins(const Bins& own, const Bins& other, std::string* how) {
  const auto matches = [](const BinMap& map) { return std::ssize(map.targets) - std::ranges::count(map.targets, -1); };
  BinMap best = match_names(own.names, other.names);
  int64_t to_beat = 2 * matches(best);
  for (const auto* ours : {&own.names, &own.ids, &own.descriptions}) {
    for (const auto* theirs : {&other.names, &other.ids, &other.descriptions}) {
      if (to_beat >= std::ssize(own.names) || !tell_bins_apart(*ours) || !tell_bins_apart(*theirs)) continue;
      BinMap map = match_names(*ours, *theirs);
      for (size_t bin = 0; bin < ours->size(); ++bin) map.targets[bin] = (*ours)[bin].empty() ? -1 : map.targets[bin];
      if (matches(map) <= to_beat) continue;
      to_beat = matches(map);
      best = std::move(map);
      if (how != nullptr) *how = ours == &own.descriptions || theirs == &other.descriptions ? "symbols" : "gene ids";
    }
  }
  return best;
}

void add_bins(BundleWriter& writer, const Bins& bins) {
  if (!bins.names.empty()) writer.add_replicated_names("feature_names", bins.names);
  if (!bins.descriptions.empty()) writer.add_replicated_names("feature_descriptions", bins.descriptions);
  if (!bins.ids.empty()) writer.add_replicated_names("feature_ids", bins.ids);
  if (!bins.text.empty()) writer.attribute("text_column", bins.text);
  if (bins.index_base >= 0) writer.attribute("index_base", std::vector<int64_t>{bins.index_base});
}

Bins read_bins(const Bundle& reader, std::string owner, size_t count) {
  const std::vector<double> base = reader.number_attribute("index_base");
  Bins bins{std::move(owner),
            count,
            reader.read_names("feature_names"),
            base.empty()   ? -1
            : base[0] == 0 ? 0
                           : 1,
            reader.read_names("feature_descriptions"),
            reader.read_names("feature_ids"),
            {},
            reader.text_attribute("text_column")};
  for (const std::vector<std::string>* list : {&bins.names, &bins.descriptions, &bins.ids}) {
    if (list->empty() || list->size() == count) continue;
    throw InputError(
        fmt::format("{} has {} bins and {} names for them; make it again", bins.owner, count, list->size()));
  }
  return bins;
}

void fit_bins(const Context& context, InputTable& table, const Bins* expected, const DatasetOptions& options) {
  if (table.raw_indices) settle_indices(context, table, expected, options.align_bins);
  if (expected == nullptr) return;
  Bins& own = table.bins;
  if (options.align_bins && !own.names.empty() && !expected->names.empty()) {
    std::string how;
    BinMap map = match_bins(own, *expected, &how);
    if (!how.empty()) {
      context.monitor.tell(fmt::format("{}: its bins meet those of {} by their {}", own.owner, expected->owner, how));
      own.descriptions.clear();
    }
    if (std::ranges::max(map.targets) < 0) {
      throw InputError(fmt::format("`align_bins` finds no name in common: {} has {}, and {} has {}; make them agree",
                                   own.owner, shown(own.names, 3), expected->owner, shown(expected->names, 3)));
    }
    move_bins(context, table, std::move(map), *expected);
    if (options.are_points &&
        !own.absent.empty()) {  // an absent bin was counted 0 times, but a coordinate is not known
      throw InputError(fmt::format("{} lacks the column {} of {}; a point needs all its coordinates", own.owner,
                                   shown(expected->names[own.absent[0]]), expected->owner));
    }
  }
  require_bins(own, *expected);
  if (own.names.empty()) own.names = expected->names;
  if (own.descriptions.empty()) own.descriptions = expected->descriptions;
  if (own.index_base < 0) own.index_base = expected->index_base;
}

}  // namespace aitch
