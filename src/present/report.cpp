#include "present/report.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "present/charts.hpp"
#include "present/learning.hpp"
#include "present/palette.hpp"
#include "present/parts.hpp"
#include "present/standings.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_clusters_listed = 100;
constexpr size_t most_bins_listed = 6;

Html cluster_table(const std::vector<Field>& clusters) {
  std::vector<size_t> order(clusters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t cluster) { return clusters[cluster]["size"].number(); });
  order.resize(std::min(order.size(), most_clusters_listed));
  std::vector<std::vector<Html>> rows;
  for (const size_t number : order) {
    const Field cluster = clusters[number];
    const std::vector<Field> bins = cluster["bin_names"].items();
    Html names;
    for (size_t i = 0; i < std::min(bins.size(), most_bins_listed); ++i) {
      names += (i == 0 ? "" : " · ") + escaped(bins[i], name_bytes);
    }
    rows.push_back({fmt::format(R"({}<span class=dot style="background:{}"></span>)", number, cluster_colour(number)),
                    counted(cluster["size"]), escaped(cluster["medoid_name"], name_bytes), names});
  }
  return table("rrll", {"cluster", "rows", "medoid", "characteristic bins"}, rows);
}

Html clusters(Field summary) {
  const Field result = summary["clusters"], map = summary["plots"]["map"];
  if (!result.present()) return {};
  Html tiles = tile(counted(result["count"]) + " clusters",
                    fmt::format("mean distance to the medoid {:.4g}", result["loss"].number())) +
               tile(fmt::format("silhouette {:.2f}", result["silhouette"].number()),
                    fmt::format("1 is fully apart; with many bins even real clusters score low. Davies-Bouldin {:.2f}",
                                result["davies_bouldin"].number()));
  if (result["ari"].present()) {
    tiles += tile(fmt::format("ARI {:.3f}", result["ari"].number()),
                  fmt::format("against the labels; NMI {:.3f}, F-beta {:.3f}", result["nmi"].number(),
                              result["f_beta"].number()));
  }
  const std::vector<double> x = map["x"].numbers(), shares = map["variance_shares"].numbers();
  const Html picture = figure(
      scatter_map(x, map["y"].numbers(), map["cluster"].numbers()),
      fmt::format("{} rows on their first two principal axes, which hold {:.0f}% of their variance. Clusters that "
                  "overlap here may lie apart on other axes.",
                  x.size(), 100 * std::accumulate(shares.begin(), shares.end(), 0.0)));
  const std::vector<Field> all = result["clusters"].items();
  Curve curve{.x_name = "clusters", .y_name = "medoid silhouette"};
  for (const Field trial : result["curve"].items()) {
    curve.x.push_back(trial["clusters"].number());
    curve.y.push_back(trial["silhouette"].number());
  }
  return side_by_side(tiles) + side_by_side(picture + cluster_table(all)) +
         note(all.size() > most_clusters_listed
                  ? fmt::format("These are the largest {} of {}; summary.json has them all.", most_clusters_listed,
                                all.size())
                  : "") +
         side_by_side(figure(line_chart(curve), "The number of clusters is the one with the highest silhouette."));
}

Html neighbors(Field result) {
  if (!result.present()) return {};
  const Field recall = result["recall"], accuracy = result["accuracy"];
  Html tiles = result["search"].text() == "exact"
                   ? tile("recall 1", "every pair was compared")
                   : tile(fmt::format("recall {:.3f} ± {:.3f}", recall["measured"].number(), recall["error"].number()),
                          fmt::format("on {} rows not used for tuning; {:g} was asked for", counted(recall["sample"]),
                                      recall["asked"].number())) +
                         tile(fmt::format("{:.1f}% compared", 100 * result["compared_share"].number()),
                              "of the corpus, for the mean row");
  tiles += tile(counted(result["graph"]["hubs"]) + " hubs",
                fmt::format("hold {:.1f}% of all places in the lists", 100 * result["graph"]["hub_share"].number()));
  if (accuracy.present()) {
    tiles +=
        tile(percent(accuracy["mean"], accuracy["error"]) + "%",
             fmt::format("{}-NN accuracy on {} labelled rows", counted(accuracy["voters"]), counted(accuracy["rows"])));
  }
  const Html reason = escaped(result["reason"]);
  return fmt::format("<p>{} for each {}, by {} search{}.</p>", counted(result["k"]),
                     result["queries"].present() ? "query" : "row", escaped(result["search"], name_bytes),
                     reason.empty() ? "" : " (" + reason + ")") +
         side_by_side(tiles);
}

}  // namespace

std::string render(Field summary) {
  const Html title = page_title(summary);
  const bool is_comparison = summary["kind"].text() == "compare";
  return page(title, element("h1", title) + data_line(summary["data"]) +
                         section("outcome", "What learning changed", learning_outcome(summary) + warnings(summary)) +
                         section("metrics", "Metrics side by side",
                                 is_comparison ? standings_as_html(summary) : beside_fisher(summary)) +
                         section("trace", "Learning trace", learning_trace(summary)) +
                         section("parameters", "α and λ", parameters(summary)) +
                         section("clusters", "Clusters", clusters(summary)) +
                         section("neighbors", "Neighbours", neighbors(summary["neighbors"])) +
                         section("time", "Time by phase", time_by_phase(summary["performance"])) + footer(summary));
}

}  // namespace aitch::report
