#include "present/atlas_page.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "assets/atlas.css.hpp"
#include "assets/colourings.js.hpp"
#include "assets/controls.js.hpp"
#include "assets/map.js.hpp"
#include "assets/saving.js.hpp"
#include "assets/search.js.hpp"
#include "assets/selection.js.hpp"
#include "present/charts.hpp"
#include "present/findings.hpp"
#include "present/learning.hpp"
#include "present/palette.hpp"
#include "present/parts.hpp"
#include "present/pictures.hpp"
#include "present/stacked_bars.hpp"
#include "present/study_section.hpp"
#include "present/tree_section.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_cards = 100, markers_in_sight = 5, most_cross_tables = 12, most_cross_table_rows = 60;

Html opening(Field summary) {
  Html html = element("p", escaped(fmt::to_string(fmt::join(main_findings(summary), " "))), "class=lead id=findings");
  for (const std::string& caution : cautions(summary)) html += element("p", escaped(caution), "class=caution");
  return html;
}

Html map_panel(Field summary, Field view) {
  const auto shown = static_cast<double>(view["x"].items().size());
  const double filled = rows_in_atlas(summary);
  const std::string sample =
      shown < filled ? fmt::format(
                           "<b>The map shows a sample of {} of the {} rows</b>; all counts and tables are of "
                           "every row. ",
                           counted(shown), counted(filled))
                     : "";
  return R"(<div id=explorer><div id=stage><canvas id=map tabindex=0 role=img aria-label="The map of the rows; arrows move it, and + and - zoom"></canvas>
<div id=zoom><button id=zoom-in aria-label="Zoom in">+</button><button id=zoom-out aria-label="Zoom out">−</button>
<button id=zoom-reset>Reset</button><button id=lasso aria-pressed=false>Draw round</button><button id=select-view>Select in view</button>
<button id=save-svg>Save SVG</button><button id=save-png>Save PNG</button></div><div id=tip hidden></div></div>
<div id=panel><label>Colour by <select id=colouring></select></label>
<div><label>Find a bin <input id=search type=search autocomplete=off spellcheck=false></label><div id=found aria-live=polite></div></div>
<div id=choices><label>Split by <select id=splitting></select></label><label>Layout <select id=layout></select></label></div>
<div id=legend></div></div></div><div id=selection aria-live=polite hidden></div>
<noscript><p class=caution>The map needs JavaScript. The file map.svg, beside this page, has it too.</p></noscript>)" +
         note(sample +
              "Each point is a row, and rows that are alike lie together; the gaps between groups mean little. Scroll "
              "to zoom, drag to move, point at a row for its name, and click in the legend to pick out a group.");
}

Html marker_table(const std::vector<Field>& markers) {
  std::vector<std::vector<Html>> rows;
  rows.reserve(markers.size());
  for (const Field marker : markers) {
    rows.push_back({fmt::format(R"(<span data-bin={} title="{}">{}</span>)", marker["bin"].count(),
                                escaped(marker["name"], 200), escaped(short_name(marker["name"].text()))),
                    fmt::format("{:.1f}", marker["effect"].number()), whole_percent(marker["rows_inside"].number()),
                    whole_percent(marker["rows_outside"].number())});
  }
  return table("lrrr", {"marker", "effect", "inside", "outside"}, rows);
}

/// The places of the shown columns that have categories: the labels, and then by how closely the clusters follow.
std::vector<size_t> telling_columns(Field summary) {
  const std::vector<Field> columns = summary["metadata"]["columns"].items();
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t place) {
    return !columns[place]["categories"].present() || !columns[place]["shown"].is_true();
  });
  std::ranges::stable_sort(order, std::greater(), [&](size_t place) {
    return columns[place]["is_labels"].number() + columns[place]["strength"].number();
  });
  return order;
}

Html card_line(const Html& heading, const std::vector<Html>& items) {
  return items.empty() ? "" : fmt::format("<p><span class=note>{}</span> {}</p>", heading, fmt::join(items, ", "));
}

/// `labels` is a column of the view, or nothing.
Html cluster_card(Field summary, size_t number, Field labels, const Html& excerpt) {
  const Field cluster = summary["clusters"]["clusters"].at(number);
  std::vector<Html> commonest, typical;
  for (const Field pair : labels["commonest"].at(number).items()) {
    const double share = pair.at(1).number() / cluster["size"].number();
    if (share < 0.02 && !commonest.empty()) break;
    commonest.push_back(escaped(labels["categories"].at(pair.at(0).count()), name_bytes) + " " + whole_percent(share));
  }
  for (const Field name : cluster["typical_names"].items()) typical.push_back(escaped(name, name_bytes));
  if (!typical.empty()) typical.erase(typical.begin());  // the medoid
  const std::vector<Field> markers = summary["markers"]["clusters"].at(number).items();
  const auto split = markers.begin() + std::min<int64_t>(markers_in_sight, std::ssize(markers));
  const Html more = marker_table({split, markers.end()});
  const double total = summary["totals"]["geometric_means"].at(number).number();
  return element(
      "article",
      fmt::format("<h3>{} Cluster {}{} <span class=note>{} rows, with totals near {}</span></h3>",
                  cluster_symbol(number), number,
                  cluster["name"].text().empty() ? "" : ": " + escaped(cluster["name"], name_bytes),
                  counted(cluster["size"]), total >= 100 ? counted(total) : fmt::format("{:.2g}", total)) +
          card_line(escaped(labels["name"], name_bytes) + ":", commonest) + cluster_origin(summary, cluster) +
          marker_table({markers.begin(), split}) +
          (more.empty() ? "" : element("details", "<summary>More markers</summary>" + more)) +
          card_line("Medoid:", {escaped(cluster["medoid_name"], name_bytes)}) + element("p", element("i", excerpt)) +
          card_line("Also typical:", typical) +
          fmt::format(R"(<p><label><span class=note>Name</span> <input data-cluster={} maxlength=80></label></p>)",
                      number));
}

Html cluster_cards(Field summary, Field view) {
  const size_t count = summary["clusters"]["clusters"].items().size();
  const std::vector<size_t> columns = telling_columns(summary);
  const std::vector<double> rows = view["rows"].numbers();
  Html cards;
  for (size_t number = 0; number < std::min(count, most_cards); ++number) {
    const size_t medoid =
        std::ranges::lower_bound(rows, summary["clusters"]["clusters"].at(number)["medoid"].number()) - rows.begin();
    cards += cluster_card(summary, number, columns.empty() ? Field() : view["columns"].at(columns[0]),
                          escaped(view["excerpts"].at(medoid)));
  }
  return note(
             "A marker is a bin that is higher in a cluster than in the other rows. Its <i>effect</i> is that "
             "difference in standard deviations: 0.5 is modest, and 2 is strong. <i>Inside</i> and <i>outside</i> are "
             "the shares of rows that hold it. Click an underlined marker to see it on the map. The medoid is the "
             "cluster's most central row.") +
         element("div", cards, "class=cards") +
         "<p><button id=save-names>Save names.csv</button> <span class=note>Put it in the atlas's folder, and reports, "
         "exports and queries use your names.</span></p>" +
         note(count > most_cards ? fmt::format("These are the largest {} of {} clusters; <code>aitch export "
                                               "--markers</code> lists them all.",
                                               most_cards, count)
                                 : "");
}

Html marker_plot(Field summary, Field view) {
  const Field plotted = view["dots"]["holding"];
  if (plotted.at(0).items().empty()) return {};
  const size_t shown = plotted.items().size();
  return element("div", dot_plot(summary, view), "class=picture") +
         note(fmt::format("A good marker has a large, dark dot in one cluster only. {}This picture is also the file "
                          "markers.svg, and the map is map.svg.",
                          shown < summary["clusters"]["count"].count()
                              ? fmt::format("These are the largest {} clusters. ", shown)
                              : ""));
}

Html cross_table(Field summary, Field column) {
  std::vector<std::vector<double>> cells;
  for (const Field row : column["table"].items()) {
    if (cells.size() < most_cross_table_rows) cells.push_back(row.numbers());
  }
  // Each category stands at the cluster that has most of it, which brings out the diagonal.
  std::vector<size_t> order(column["tabled"].items().size());
  std::iota(order.begin(), order.end(), 0);
  for (std::vector<double>& row : cells) row.resize(order.size());
  std::ranges::stable_sort(order, {}, [&](size_t place) {
    return std::ranges::max_element(cells, {}, [&](const std::vector<double>& row) { return row[place]; });
  });
  Html html = "<tr><th>cluster</th>";
  for (const size_t place : order) {
    const Field name = column["categories"].at(column["tabled"].at(place).count());
    html += fmt::format("<th><span>{}</span></th>", escaped(short_name(name.text(), 40)));
  }
  for (size_t cluster = 0; cluster < cells.size(); ++cluster) {
    html += fmt::format("</tr>\n<tr><th>{} {}</th>", cluster, cluster_symbol(cluster));
    const double size = std::max(summary["clusters"]["clusters"].at(cluster)["size"].number(), 1.0);
    for (const size_t place : order) {
      const double rows = cells[cluster][place];
      html += rows == 0 ? "<td></td>" : fmt::format("<td style=--share:{:.2f}>{}</td>", rows / size, counted(rows));
    }
  }
  const bool whole =
      order.size() == column["categories"].items().size() && cells.size() == summary["clusters"]["count"].count();
  return element("div", element("table", html + "</tr>", "class=cross"), "class=scroll") +
         note(whole ? ""
                    : fmt::format("The largest {} clusters, and the commonest {} values.", cells.size(), order.size()));
}

Html against_metadata(Field summary, Field view) {
  const Field columns = summary["metadata"]["columns"], scores = summary["labels"];
  Html html;
  std::vector<size_t> tabled = telling_columns(summary);
  tabled.resize(std::min(tabled.size(), most_cross_tables));
  for (const size_t place : tabled) {
    html += element("details",
                    element("summary", "Rows in each cluster, by " + escaped(columns.at(place)["name"], name_bytes)) +
                        cross_table(summary, view["columns"].at(place)),
                    place == tabled[0] ? "open" : "");
  }
  if (scores.present()) {
    html += fmt::format(
        "<p>For {:.1f}% of the labelled rows, a vote of the nearest neighbours gives the row's own label. Clusters and "
        "labels have an adjusted Rand index (ARI) of {:.3f}, where 0 is chance and 1 is the same grouping.</p>",
        100 * scores["accuracy"]["mean"].number(), scores["ari"].number());
  }
  std::vector<std::vector<Html>> rows;
  const auto add_row = [&](const Html& name, Field link) {
    rows.push_back({name, whole_percent(link["strength"].number()), element("mark", bar(link["strength"].number())),
                    link["neighbors"].present() ? whole_percent(link["neighbors"]["strength"].number()) : "",
                    link["followed"].is_true()                ? "the clusters follow it"
                    : link["neighbors"]["followed"].is_true() ? "the neighbours follow it"
                                                              : ""});
  };
  for (const Field column : columns.items()) add_row(escaped(column["name"], name_bytes), column);
  add_row("<i>row total</i>", summary["totals"]);
  std::vector<Html> left_out, hidden;
  for (const Field column : columns.items()) {
    if (!column["shown"].is_true()) hidden.push_back(escaped(column["name"], name_bytes));
  }
  for (const Field name : summary["metadata"]["left_out"].items()) left_out.push_back(escaped(name, name_bytes));
  return html + element("div", table("lrlrl", {"column", "link", "", "neighbours", ""}, rows), "class=links") +
         note(
             "The <i>link</i> is the share of a column's variation that the clusters explain, or of theirs that it "
             "explains, beyond chance. <i>Neighbours</i> is how often they share its value, from 0% by chance to 100% "
             "for always. To add columns, give a table to <code>--metadata</code>.") +
         note(hidden.empty()
                  ? ""
                  : fmt::format(
                        "This page holds no values of {}, which you did not ask to show. To see a column on the map "
                        "and in a table, "
                        "run <code>aitch report FOLDER --show NAME</code>, or give <code>show=</code> in Python.",
                        fmt::join(hidden, ", "))) +
         note(left_out.empty()
                  ? ""
                  : fmt::format("Left out, for having one value or too many: {}.", fmt::join(left_out, ", ")));
}

Html other_counts(Field summary) {
  const Field result = summary["clusters"];
  if (result["tried"].items().size() < 2) return {};
  const std::vector<double> close = result["nearly_as_good"].numbers();
  Curve curve{.x_name = "clusters", .y_name = "score, with the chosen one at 100"};
  Html buttons;
  for (const Field trial : result["tried"].items()) {
    const double count = curve.x.emplace_back(trial["clusters"].number());
    const double score = curve.y.emplace_back(100 * trial["score"].number());
    const char* look = count == result["count"].number()      ? "chosen"
                       : std::ranges::count(close, count) > 0 ? "close"
                                                              : "";
    buttons +=
        fmt::format(R"(<button data-count={0:.0f} class="{1}"><b>{0:.0f}</b> {2:.0f}</button>)", count, look, score);
  }
  return side_by_side(
      element("figure", line_chart(curve)) +
      element(
          "div",
          "<p>Data often has groups within groups, so more than one number can be right. Click a number to "
          "see its clusters on the map; its score is beneath it, and those near the chosen one's are outlined. A score "
          "takes no account of noise or of small groups that are apart, so another may be higher.</p>" +
              element("div", buttons, "class=counts") +
              note("For the markers of another number, repeat the command with <code>--clusters K "
                   "--force</code>. Only the clusters, markers and report are made again.")));
}

Html how_computed(Field summary) {
  const bool tested = summary["graph"]["structure"]["clear"].present();
  return note("A paragraph for the methods of a paper:") +
         element("blockquote", escaped(methods_paragraph(summary), 4000), "id=methods") +
         note(!tested ? "There are too few rows to test whether they differ from shuffled ones."
              : summary["graph"]["structure"]["clear"].is_true()
                  ? "The rows have more structure than a copy of them in which each bin was shuffled."
                  : "") +
         element("details", "<summary>What the metric learned</summary>" + learning_outcome(summary)) +
         element("details", "<summary>Time and memory</summary>" + time_by_phase(summary["performance"]));
}

/// In JSON, a '<' can only be within a string, where this escape means the same and cannot end the element.
Html data_block(const char* id, std::string_view json) {
  Html html = fmt::format("<script type=application/json id={}>", id);
  html.reserve(json.size() + 100);
  for (size_t end = 0; (end = json.find('<')) != std::string_view::npos; json.remove_prefix(end + 1)) {
    html.append(json.substr(0, end)).append("\\u003c");
  }
  return html.append(json).append("</script>\n");
}

std::string look_as_json(Field summary) {
  std::vector<size_t> sizes;
  for (const Field cluster : summary["clusters"]["clusters"].items()) sizes.push_back(cluster["size"].count());
  return fmt::format(R"({{"palette":["{}"],"shapes":["{}"],"ramp":["{}"],"sizes":[{}]}})", fmt::join(palette, "\",\""),
                     fmt::join(shapes, "\",\""), fmt::join(ramp, "\",\""), fmt::join(sizes, ","));
}

}  // namespace

std::string render_atlas(Field summary, Field view, std::string_view view_text) {
  const Html title = page_title(summary);
  const Html body = element("h1", title) + opening(summary) + map_panel(summary, view) + warnings(summary) +
                    section("bars", "What each row holds", stacked_bars(view)) +
                    section("groups", "Clusters", cluster_cards(summary, view)) +
                    section("tree", "The tree of clusters", tree_section(summary, view)) +
                    section("markers", "Markers", marker_plot(summary, view)) +
                    section("metadata", "Clusters against labels and metadata", against_metadata(summary, view)) +
                    section("batches", "Batches", batches_section(summary)) +
                    section("quality", "Quality", quality_section(summary)) +
                    section("counts", "Other numbers of clusters", other_counts(summary)) +
                    section("method", "How it was computed", data_line(summary["data"]) + how_computed(summary)) +
                    footer(summary) + data_block("look", look_as_json(summary)) + data_block("view", view_text);
  return page(title, body, assets::atlas_css,
              fmt::format("'use strict';{}{}{}{}{}{}", assets::colourings_js, assets::map_js, assets::controls_js,
                          assets::search_js, assets::selection_js, assets::saving_js));
}

}  // namespace aitch::report
