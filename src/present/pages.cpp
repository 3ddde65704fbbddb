#include "present/pages.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "index/cluster_names.hpp"
#include "present/atlas_page.hpp"
#include "present/contrast_page.hpp"
#include "present/contrast_tables.hpp"
#include "present/findings.hpp"
#include "present/pictures.hpp"
#include "present/report.hpp"
#include "table/columns.hpp"

namespace aitch {
namespace {

/// The one place where the values of columns are kept from a report. Returns whether any were.
bool withhold_columns(Json& summary, Json& view, std::span<const std::string> show) {
  Json& columns = summary["metadata"]["columns"];
  std::vector<std::string> names;
  for (Json& column : columns) {
    names.push_back(column.value("name", ""));
    if (!column.contains("shown")) column["shown"] = column.value("is_labels", false);  // before release 0.3
  }
  for (const Json& name : summary["metadata"]["left_out"]) names.push_back(name);
  mark_shown(show, names, [&](size_t place) {
    if (place < columns.size()) columns[place]["shown"] = true;
  });
  bool withheld = false;
  for (size_t place = 0; place < view["columns"].size(); ++place) {
    if (report::Field(columns).at(place)["shown"].is_true()) continue;
    view["columns"][place] = Json::object();
    withheld = true;
  }
  return withheld;
}

}  // namespace

Pages pages_of(const Collection& collection, std::span<const std::string> show) {
  Json whole = collection.summary();
  const report::Field summary(whole);
  if (summary["kind"].text() == "contrast") {
    Pages pages = contrast_tables(collection.part("contrast"));
    pages["report.html"] = report::render_contrast(summary);
    return pages;
  }
  if (summary["kind"].text() != "atlas") return {{"report.html", report::render(summary)}};
  Json drawn = collection.view ? *collection.view : Json::parse(collection.view_text, nullptr, false);
  const report::Field view(drawn);
  if (!view["x"].present()) {
    throw InputError(
        fmt::format("{}/{} is missing or damaged; run the same aitch atlas again, which keeps what is done",
                    collection.name, Collection::view_name));
  }
  const bool withheld = withhold_columns(whole, drawn, show);
  const std::vector<std::string> names = cluster_names(collection);
  for (size_t cluster = 0; cluster < names.size(); ++cluster) {
    whole["clusters"]["clusters"][cluster]["name"] = names[cluster];
    drawn["cluster_names"].push_back(names[cluster]);
  }
  const bool as_made = collection.view && !withheld && names.empty();
  return {{"map.svg", report::map_picture(summary, view)},
          {"markers.svg", report::dot_plot(summary, view)},
          {"report.html", report::render_atlas(summary, view, as_made ? collection.view_text : to_text(drawn))}};
}

}  // namespace aitch
