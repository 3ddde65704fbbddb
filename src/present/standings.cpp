#include "present/standings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include "present/findings.hpp"

namespace aitch::report {
namespace {

struct Column {
  const char* key;
  const char* heading;
  bool is_gain = false;
};

constexpr Column all_columns[] = {{"agreement", "stability"},
                                  {"agreement_gain", "vs fisher", true},
                                  {"accuracy", "7-NN accuracy"},
                                  {"accuracy_gain", "vs fisher", true},
                                  {"ari", "ARI"},
                                  {"nmi", "NMI"},
                                  {"f_beta", "F-beta"}};

std::vector<Column> columns_of(const std::vector<Field>& metrics) {
  std::vector<Column> columns;
  for (const Column& column : all_columns) {
    if (std::ranges::any_of(metrics, [&](Field metric) { return metric[column.key].present(); }))
      columns.push_back(column);
  }
  return columns;
}

std::string cell(Field metric, const Column& column) {
  const Field score = metric[column.key];
  if (column.is_gain && metric["name"].text() == "fisher") return "";
  return score.present() ? percent(score["mean"], score["error"], column.is_gain) : "n/a";
}

/// What the columns mean, a sentence or two to a line.
std::vector<std::string> notes_on(Field comparison) {
  std::vector<std::string> notes{
      "Scores are in percent, ± one standard error; higher is better. \"vs fisher\" is paired, row by row."};
  if (comparison["rows_per_split"].number() == 0) {
    notes.emplace_back("Stability needs more than 20 rows that use several bins, so it is left out.");
  } else {
    notes.push_back(fmt::format(
        "Stability: the neighbours on which two random halves of the bins agree, less chance; {} splits of {} rows.",
        counted(comparison["splits"]), counted(comparison["rows_per_split"])));
    notes.emplace_back(
        "It is not accuracy: it uses no labels, and favours denoised rows and a metric learned by raising it.");
  }
  if (comparison["labelled_rows"].number() == 0) {
    notes.emplace_back(
        "Accuracy, ARI, NMI and F-beta need 8 labelled rows and two classes: see --labels, --labels-file.");
    return notes;
  }
  notes.push_back(fmt::format("Accuracy: each of {} labelled rows gets the vote of its 7 nearest among them.",
                              counted(comparison["labelled_rows"])));
  notes.push_back(
      comparison["clusters"].number() == 0
          ? "ARI, NMI and F-beta are left out, as there are nearly as many classes as rows."
          : fmt::format("ARI, NMI, F-beta: means of {} clusterings of them, each with {} medoids chosen among {} rows.",
                        counted(comparison["clusterings"]), counted(comparison["clusters"]),
                        counted(comparison["rows_per_clustering"])));
  return notes;
}

std::string sample_of(Field summary) {
  const Field rows = summary["comparison"]["rows"], data = summary["data"];
  if (rows.number() >= data["rows"].number() - data["empty_rows"].number()) {
    return fmt::format("Compared on all {} rows.", counted(rows));
  }
  return fmt::format("Compared on a sample of {} of the {} rows; --sample takes more, for smaller errors.",
                     counted(rows), counted(data["rows"]));
}

constexpr const char* bray_curtis_note =
    " is Bray-Curtis on shares: each row is first divided by its total, so it differs from Bray-Curtis on counts.";
constexpr const char* single_cell_note =
    "log1p-pca is the usual single-cell recipe: log1p of counts per 10,000, principal components, cosine.";

/// What the columns mean, and then the metrics whose names do not say.
std::vector<std::string> all_notes(Field comparison) {
  std::vector<std::string> notes = notes_on(comparison);
  for (const Field metric : comparison["metrics"].items()) {
    if (const std::string name = metric["name"].text(); name == "tv" || name == "braycurtis") {
      notes.push_back(name + bray_curtis_note);
    }
  }
  notes.emplace_back(single_cell_note);
  return notes;
}

}  // namespace

std::string standings_as_text(Field summary) {
  const std::vector<Field> metrics = summary["comparison"]["metrics"].items();
  const std::vector<Column> columns = columns_of(metrics);
  size_t width = 0;
  for (const Field metric : metrics) width = std::max(width, metric["name"].text().size());

  std::string text = fmt::format("{}\n\n{:<{}}", sample_of(summary), "metric", width);
  for (const Column& column : columns) text += fmt::format("{:>14}", column.heading);
  for (const Field metric : metrics) {
    text += fmt::format("\n{:<{}}", metric["name"].text(), width);
    for (const Column& column : columns) text += fmt::format("{:>14}", cell(metric, column));
  }
  text += "\n";
  for (const std::string& line : all_notes(summary["comparison"])) text += "\n" + line;
  return text;
}

Html standings_as_html(Field summary) {
  const std::vector<Field> metrics = summary["comparison"]["metrics"].items();
  if (metrics.empty()) return {};
  std::vector<Html> headings{"metric"};
  std::vector<std::vector<Html>> rows;
  const size_t first_model =
      std::ranges::find(metrics, "model", [](Field one) { return one["group"].text(); }) - metrics.begin();
  for (const Field metric : metrics) {
    Html name = escaped(without_folder(metric["name"].text()), name_bytes);
    if (metric["name"].text().find('/') != std::string::npos)
      name += fmt::format(" (model {})", rows.size() + 1 - first_model);
    rows.push_back({metric["group"].text() == "model" ? element("mark", name) : name});
  }
  for (const Column& column : columns_of(metrics)) {
    headings.emplace_back(column.heading);
    const auto mean_of = [&](Field metric) { return metric[column.key]["mean"].number(); };
    const double best = mean_of(*std::ranges::max_element(metrics, {}, mean_of));
    for (size_t i = 0; i < metrics.size(); ++i) {
      const double mean = mean_of(metrics[i]);
      Html html = cell(metrics[i], column);
      if (!column.is_gain && mean == best) html = element("b", html);
      if (column.is_gain && std::abs(mean) > 2 * metrics[i][column.key]["error"].number()) {
        html = element("span", html, mean > 0 ? "class=up" : "class=down");
      }
      rows[i].push_back(html);
    }
  }
  std::string notes = "The best of a column is bold, and differences past two standard errors are coloured. ";
  for (const std::string& line : all_notes(summary["comparison"])) notes += line + " ";
  return element("p", sample_of(summary)) + table("lrrrrrrr", headings, rows) + note(escaped(notes));
}

}  // namespace aitch::report
