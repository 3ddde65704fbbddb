#include "report/report.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "report/charts.hpp"
#include "report/learning.hpp"
#include "report/standings.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_clusters_listed = 100;
constexpr size_t most_bins_listed = 6;

Html data_line(Field data) {
  Html text = fmt::format("{} rows of {} bins, {}", counted(data["rows"]), counted(data["bins"]),
                          data["sparse"].number() != 0 ? "sparse" : "dense");
  text += data["classes"].number() > 0 ? fmt::format(", in {} classes", counted(data["classes"])) : ", with no labels";
  if (data["empty_rows"].number() > 0) text += fmt::format("; {} empty, and skipped", counted(data["empty_rows"]));
  return note(text + ".");
}

/// A run that was resumed has its earlier stages' warnings in their own summaries.
Html warnings(Field summary) {
  std::set<std::string> seen;
  Html html;
  for (const Field part : {summary["model"], summary["neighbors"], summary["clusters"], summary}) {
    for (const Field warning : part["performance"]["warnings"].items()) {
      if (seen.insert(warning.text()).second) html += element("p", "Warning: " + escaped(warning), "class=warning");
    }
  }
  return html;
}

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
                    fmt::format("clear clusters pass 0.25; Davies-Bouldin {:.2f}", result["davies_bouldin"].number()));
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

Html time_by_phase(Field performance) {
  if (!performance.present()) return {};
  const auto megabytes = [](Field bytes) { return fmt::format("{:.0f}", bytes.number() / 1e6); };
  const double total = performance["seconds"].number();
  std::vector<std::vector<Html>> rows;
  for (const Field phase : performance["phases"].items()) {
    const Field seconds = phase["seconds"];
    if (phase["name"].text().find('/') != std::string::npos) continue;  // within another
    rows.push_back({escaped(phase["name"], name_bytes), element("mark", bar(seconds["mean"].number() / total)),
                    fmt::format("{:.2f}", seconds["mean"].number()),
                    fmt::format("{:.2f} to {:.2f}", seconds["least"].number(), seconds["most"].number()),
                    megabytes(phase["bytes_exchanged"]), megabytes(phase["peak_memory_bytes"])});
  }
  return fmt::format("<p>{:.1f} s on {} rank{} ({}), with at most {} MB on one.</p>", total,
                     counted(performance["ranks"]), performance["ranks"].number() == 1 ? "" : "s",
                     escaped(performance["instruction_set"], name_bytes), megabytes(performance["peak_memory_bytes"])) +
         table("llrrrr", {"phase", "share of the time", "mean s", "over the ranks", "MB exchanged", "peak MB"}, rows);
}

}  // namespace

std::string render(Field summary) {
  const std::string file = std::filesystem::path(summary["data"]["name"].text()).filename();
  const Html title = fmt::format("aitch {}: {}", escaped(summary["kind"], name_bytes),
                                 escaped(file.empty() ? summary["data"]["name"].text() : file, name_bytes));
  const bool is_comparison = summary["kind"].text() == "compare";
  return page(title, element("h1", title) + data_line(summary["data"]) +
                         section("outcome", "What learning changed", learning_outcome(summary) + warnings(summary)) +
                         section("metrics", "Metrics side by side",
                                 is_comparison ? standings_as_html(summary) : beside_fisher(summary)) +
                         section("trace", "Learning trace", learning_trace(summary)) +
                         section("parameters", "α and λ", parameters(summary)) +
                         section("clusters", "Clusters", clusters(summary)) +
                         section("neighbors", "Neighbours", neighbors(summary["neighbors"])) +
                         section("time", "Time by phase", time_by_phase(summary["performance"])) +
                         fmt::format("<footer>aitch {}, seed {:.0f}: <code>{}</code></footer>",
                                     escaped(summary["aitch_version"], name_bytes), summary["seed"].number(),
                                     escaped(summary["command_line"])));
}

}  // namespace aitch::report
