#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "aitch/atlas.hpp"
#include "core/error.hpp"
#include "index/row_tree.hpp"
#include "present/export/atlas_tables.hpp"
#include "present/findings.hpp"
#include "present/pages.hpp"
#include "present/palette.hpp"

namespace aitch {

namespace {

Result as_whole_atlas(const Result& result) {
  if (result.state().own)
    throw InputError(result.state().name() + " is a file, where the folder of an atlas is needed");
  if (result.kind() == "atlas") return result;
  throw InputError(fmt::format("{} is from aitch {}, and is not an atlas", result.state().name(), result.kind()));
}

}  // namespace

Atlas::Atlas(const Result& result) : SavedIndex(as_whole_atlas(result)) {}

Neighbors Atlas::neighbors() const {
  const Result graph = part("graph");
  return {static_cast<size_t>(graph.shape("indices").back()), graph.rows<int64_t>("indices"),
          graph.rows<float>("distances")};
}

std::vector<std::vector<int32_t>> Atlas::levels() const {
  const Bundle& clusters = state().bundle("clusters");
  return RowTree(clusters, state().my_rows(clusters.shape("assignments").at(0))).clusters;
}

std::vector<int32_t> Atlas::left_out() const {
  const AtlasTables tables(*state().collection);
  return tables.left_out(state().my_rows(tables.rows()));
}

std::vector<std::string> Atlas::left_out_reasons() { return AtlasTables::left_out_reasons(); }

std::vector<std::vector<Marker>> Atlas::markers() const {
  const Result stored = part("markers");
  const std::vector<int64_t> bins = stored.array<int64_t>("bins");
  std::vector<std::vector<float>> figures;
  for (const char* name : {"effects", "rows_inside", "rows_outside", "mean_inside", "mean_outside"}) {
    figures.push_back(stored.array<float>(name));
  }
  std::vector<std::vector<Marker>> markers(stored.shape("bins").at(0));
  for (size_t i = 0; i < bins.size(); ++i) {
    if (bins[i] < 0) continue;
    markers[i * markers.size() / bins.size()].push_back(
        {bins[i], figures[0].at(i), figures[1].at(i), figures[2].at(i), figures[3].at(i), figures[4].at(i)});
  }
  return markers;
}

Overview Atlas::overview() const {
  constexpr size_t markers_each = 5;
  const Json whole = state().collection->summary();
  const report::Field summary(whole);
  Overview overview{report::main_findings(summary)};
  std::ranges::copy(report::cautions(summary), std::back_inserter(overview.sentences));
  for (size_t cluster = 0; cluster < summary["clusters"]["clusters"].items().size(); ++cluster) {
    overview.colours.emplace_back(report::cluster_colour(cluster));
    overview.markers.push_back(report::marker_names(summary, cluster, markers_each));
  }
  return overview;
}

Pages Atlas::pages(const std::vector<std::string>& show) const { return pages_of(*state().collection, show); }

}  // namespace aitch
