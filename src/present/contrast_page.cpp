#include "present/contrast_page.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "present/charts.hpp"
#include "present/contrast_findings.hpp"
#include "present/findings.hpp"
#include "present/palette.hpp"
#include "present/parts.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_share_plots = 12;

/// The units that are drawn, with x at their level or number.
std::vector<Dot> unit_dots(Field summary) {
  const Field drawn = summary["drawn"];
  const std::vector<double> values = drawn["values"].numbers();
  if (values.empty()) return {};
  const bool has_levels = !summary["design"]["levels"].items().empty();
  const auto [least, most] = std::ranges::minmax(values);
  std::vector<Dot> dots;
  for (const double value : values) {
    const size_t level = drawn["values"].at(dots.size()).count();
    const auto step = static_cast<size_t>(std::lround((value - least) / (most - least + 1e-300) * (ramp.size() - 1)));
    dots.push_back({value, 0, has_levels ? cluster_colour(level) : ramp.at(step), drawn["names"].at(dots.size()).text(),
                    has_levels ? level : 0, static_cast<int64_t>(drawn["blocks"].at(dots.size()).count())});
  }
  std::vector<double> blocks = drawn["blocks"].numbers();
  for (Dot& dot : dots) dot.link = std::ranges::count(blocks, static_cast<double>(dot.link)) == 2 ? dot.link : -1;
  return dots;
}

Html key_to_colours(Field design) {
  std::vector<Html> levels;
  for (const Field name : design["levels"].items()) {
    const size_t level = levels.size();
    levels.push_back(
        fmt::format(R"(<svg width=12 height=12 viewBox="-1.5 -1.5 3 3"><path fill="{}" d="{}"/></svg> {} ({}))",
                    cluster_colour(level), shapes.at(level % shapes.size()), escaped(name, name_bytes),
                    counted(design["level_sizes"].at(level))));
  }
  return levels.empty() ? "Darker points have more " + escaped(design["by"], name_bytes)
                        : fmt::to_string(fmt::join(levels, ", "));
}

Html overall_section(Field summary) {
  std::vector<Dot> dots = unit_dots(summary);
  const Field drawn = summary["drawn"];
  for (size_t i = 0; i < dots.size(); ++i)
    std::tie(dots[i].x, dots[i].y) = std::pair(drawn["x"].at(i).number(), drawn["y"].at(i).number());
  std::vector<std::vector<Html>> rows;
  for (const Field term : summary["overall"]["terms"].items()) {
    rows.push_back({escaped(term["term"], name_bytes), counted(term["df"]), fmt::format("{:.3f}", term["r2"].number()),
                    term["f"].present() ? fmt::format("{:.2f}", term["f"].number()) : "",
                    term["p"].present() ? p_text(term["p"].number()) : ""});
  }
  const bool linked = std::ranges::any_of(dots, [](const Dot& dot) { return dot.link >= 0; });
  return side_by_side(
      figure(ordination_plot(dots, drawn["variance_shares"].numbers()),
             fmt::format(
                 "{}. Each point is a unit{}, with nothing adjusted for.{}", key_to_colours(summary["design"]),
                 dots.size() < summary["design"]["units"].count() ? fmt::format(" of a sample of {}", dots.size()) : "",
                 linked ? " Lines join pairs." : "")) +
      element("div", table("lrrrr", {"term", "df", "R²", "F", "p"}, rows) +
                         note("R² is the share of the variance that a term accounts for, after those above it. The "
                              "table is overall.csv.")));
}

/// `tested` has the "shares" of the drawn units, a "log2_change" and a "q".
Html plot_of(Field summary, Field tested, const Html& title) {
  std::vector<Dot> dots;
  for (size_t i = 0; Dot & dot : unit_dots(summary)) {
    const Field share = tested["shares"].at(i++);
    dot.y = share.number();
    if (share.present()) dots.push_back(dot);
  }
  std::vector<std::string> levels;
  for (const Field level : summary["design"]["levels"].items()) levels.push_back(level.text());
  return element("figure",
                 element("figcaption", fmt::format("<b>{}</b><br>log₂ change {:+.2g}, q = {}{}", title,
                                                   tested["log2_change"].number(), p_text(tested["q"].number()),
                                                   tested["q"].number() <= summary["fdr"].number() ? "" : " (n.s.)")) +
                     strip_plot(dots, levels));
}

Html leading_bins(Field summary, bool of_groups) {
  Html plots;
  for (const Field bin : summary["bins"]["leaders"].items()) {
    if ((bin["group"].text() != "all") != of_groups) continue;
    plots += plot_of(
        summary, bin,
        escaped(short_name(bin["name"].text(), 28)) + (of_groups ? " in " + escaped(bin["group"], name_bytes) : ""));
  }
  return element("div", plots, "class=strips");
}

Html groups_section(Field summary) {
  const std::vector<Field> groups = summary["bins"]["groups"].items();
  std::vector<std::vector<Html>> rows;
  for (size_t place = 1; place < groups.size(); ++place) {
    const Field group = groups[place];
    std::vector<Html> first;
    for (const Field bin : group["first"].items())
      first.push_back(escaped(short_name(bin["name"].text(), 32)) + (bin["log2_change"].number() > 0 ? " ↑" : " ↓"));
    rows.push_back({escaped(group["name"], name_bytes), counted(group["tested"]), counted(group["higher"]),
                    counted(group["lower"]),
                    group["testable"].is_true() ? fmt::to_string(fmt::join(first, ", "))
                                                : "<i>too few units on some level have it</i>"});
  }
  return table("lrrrl", {"group", "bins tested", "higher", "lower", "the clearest"}, rows) +
         (rows.empty() ? "" : "<br>") + leading_bins(summary, true);
}

Html shares_section(Field summary) {
  std::vector<Field> shares = summary["shares"].items();
  if (shares.empty()) return {};
  std::ranges::stable_sort(shares, {}, [](Field one) { return one["p"].number(); });
  shares.resize(std::min(shares.size(), most_share_plots));
  Html plots;
  for (const Field group : shares) plots += plot_of(summary, group, escaped(group["name"], name_bytes));
  return note(
             "Each point is a group's share of one unit's rows. When one group shrinks, the shares of the others must "
             "grow. All groups are in shares.csv.") +
         element("div", plots, "class=strips");
}

}  // namespace

Html render_contrast(Field summary) {
  const Html title = page_title(summary), leaders = leading_bins(summary, false);
  Html body = element("h1", title) + element("p", escaped(fmt::to_string(fmt::join(contrast_findings(summary), " "))),
                                             "class=lead id=findings");
  for (const std::string& caution : contrast_cautions(summary)) body += element("p", escaped(caution), "class=caution");
  return page(
      title, body + warnings(summary) + section("overall", "The whole composition", overall_section(summary)) +
                 section("bins", "The leading bins",
                         leaders.empty() ? ""
                                         : note("Each point is the bin's share of one unit's counts. A change is "
                                                "measured beside the typical bin, "
                                                "so it may differ from that of the shares. All bins are in bins.csv.") +
                                               leaders) +
                 section("groups", "Bins within groups", groups_section(summary)) +
                 section("shares", "Shares of the groups", shares_section(summary)) +
                 section("method", "How it was computed",
                         note("A paragraph for the methods of a paper:") +
                             element("blockquote", escaped(contrast_methods(summary), 4000), "id=methods") +
                             element("details",
                                     "<summary>Time and memory</summary>" + time_by_phase(summary["performance"]))) +
                 footer(summary));
}

}  // namespace aitch::report
