#include "present/study_section.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "present/findings.hpp"

namespace aitch::report {
namespace {

constexpr size_t lines_in_sight = 24;

/// A long table is folded.
Html folded(const Html& table, size_t lines, const char* what) {
  const Html scrolling = element("div", table, "class=scroll");
  return lines <= lines_in_sight
             ? scrolling
             : element("details", fmt::format("<summary>All {} {}</summary>", lines, what) + scrolling);
}

Html moved_bins(Field bins) {
  std::vector<Html> names;
  for (const Field bin : bins.items()) {
    const double factor = bin["factor"].number();  // a huge one says only that the batch all but lacks the bin
    const std::string size = factor >= 99 ? "100+" : fmt::format("{:.2g}", std::max(factor, 1e-4));
    names.push_back(fmt::format("<span data-bin={}>{}</span>&nbsp;<span class=note>×{}</span>", bin["bin"].count(),
                                escaped(short_name(bin["name"].text(), 32)), size));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

Html quality_section(Field summary) {
  const std::vector<Field> samples = summary["quality"]["samples"].items();
  if (samples.empty()) return {};
  const bool has_mito = std::ranges::any_of(samples, [](Field one) { return one["mito_percent"].present(); });
  const std::string key = summary["quality"]["key"].text();
  std::vector<Html> headings{escaped(key.empty() ? "rows" : key, name_bytes), "kept", "left out", "total",
                             "bins in use"};
  if (has_mito) headings.emplace_back("mitochondrial");
  std::vector<std::vector<Html>> rows;
  for (const Field sample : samples) {
    std::vector<Html>& row = rows.emplace_back(
        std::vector{escaped(sample["name"], name_bytes), counted(sample["kept"]), counted(sample["left_out"])});
    if (sample["kept"].count() > 0) {
      const double total = sample["total"].number();
      row.insert(row.end(), {total >= 100 ? counted(total) : fmt::format("{:.2g}", total),
                             counted(sample["bins_in_use"]), fmt::format("{:.1f}%", sample["mito_percent"].number())});
    }
    row.resize(headings.size());
  }
  return element("div",
                 folded(table(std::string_view("lrrrrr", headings.size()), headings, rows), rows.size(), "samples"),
                 "class=links") +
         note(
             fmt::format("The figures are typical of a row that was kept. They can colour the map, and choose rows, as "
                         "in <code>--where 'bins_in_use&gt;200'</code>{}.",
                         has_mito ? " or <code>--where 'mito_percent&lt;15'</code>" : ""));
}

Html batches_section(Field summary) {
  const Field correction = summary["graph"]["batches"];
  if (!correction.present()) return {};
  std::vector<std::vector<Html>> rows;
  for (const Field batch : correction["batches"].items()) {
    const std::string outcome = batch["outcome"].text();
    rows.push_back({escaped(batch["name"], name_bytes), counted(batch["rows"]),
                    outcome == "corrected" ? outcome
                    : outcome == "apart"   ? "has no rows like the others'"
                                           : "did not differ",
                    moved_bins(batch["lowered"]), moved_bins(batch["raised"])});
  }
  return side_by_side(tile(whole_percent(correction["mixing_before"].number()), "mixing before the correction") +
                      tile(whole_percent(correction["mixing_after"].number()), "and after it")) +
         note(
             "<i>Mixing</i> is the share of a row's neighbours that are from other batches, over the share that chance "
             "would give, in a sample. It stays under 100% where batches hold different kinds of rows. Each cluster's "
             "card "
             "has its make-up. Your counts are not changed.") +
         folded(
             table("lrlll", {escaped(correction["key"], name_bytes), "rows", "", "lowered most", "raised most"}, rows),
             rows.size(), "batches");
}

Html cluster_origin(Field summary, Field cluster) {
  std::vector<Html> parts;
  for (const Field pair : cluster["batches"].items()) {
    parts.push_back(escaped(summary["graph"]["batches"]["batches"].at(pair.at(0).count())["name"], name_bytes) + " (" +
                    whole_percent(pair.at(1).number() / cluster["size"].number()) + ")");
  }
  Html html =
      parts.empty() ? "" : fmt::format("<p><span class=note>Largest batches:</span> {}</p>", fmt::join(parts, ", "));
  if (cluster["of_one_batch"].is_true()) html += "<p class=caution>It comes from one batch.</p>";
  if (const Field follows = cluster["follows"]; follows.present())
    html += fmt::format("<p class=caution>It may merely be rows with {}.</p>", poor_quality(follows));
  return html;
}

}  // namespace aitch::report
