#include "atlas/view.hpp"

#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "atlas/association.hpp"
#include "atlas/map_sample.hpp"
#include "atlas/marker_levels.hpp"
#include "atlas/shown_bins.hpp"
#include "atlas/small_study.hpp"

namespace aitch {
namespace {

// Together these keep the report under 15 MB, with the bins that it can search for.
constexpr size_t most_sampled_rows = 30000;
constexpr size_t bytes_for_columns = 2'000'000, bytes_for_markers = 1'800'000, bytes_for_names = 1'200'000,
                 bytes_for_excerpts = 1'200'000;
constexpr size_t most_coloured_markers = 400, most_reported_columns = 200;

constexpr size_t most_plotted_clusters = 40, most_plotted_markers = 60, most_plotted_per_cluster = 5;
constexpr size_t most_tabled_clusters = 100, most_tabled_categories = 30, commonest_listed = 3;
constexpr double map_side = 9999;
constexpr double least_spread_of_totals = 0.1;  // of their logarithms; totals more even than this cannot matter

/// Each code plus 1, in one byte if all fit, and else in two.
std::string packed_codes(const std::vector<int32_t>& codes) {
  std::vector<uint16_t> wide(codes.size());
  std::ranges::transform(codes, wide.begin(), [](int32_t code) { return code + 1; });
  if (std::ranges::max(wide) > UINT8_MAX) return as_base64(wide);
  return as_base64(std::vector<uint8_t>(wide.begin(), wide.end()));
}

/// The columns that the report can set against the clusters. If they are too many, those that it shows come first.
std::vector<const RowColumn*> reported_columns(const Dataset& dataset) {
  std::vector<const RowColumn*> columns;
  for (const RowColumn& column : dataset.columns) {
    if (column.groups_rows() || (column.role == RowColumn::Role::labels && column.categories.size() == 1))
      columns.push_back(&column);
  }
  if (columns.size() <= most_reported_columns) return columns;
  std::stable_partition(columns.begin() + 1, columns.end(), [](const RowColumn* column) { return column->shown; });
  columns.resize(most_reported_columns);
  return columns;
}

size_t affordable_sample(std::span<const RowColumn* const> columns, size_t alternatives) {
  size_t bytes_per_row = 3 * sizeof(float) + alternatives;
  for (const RowColumn* column : columns) {
    bytes_per_row += column->kind == RowColumn::Kind::numbers ? sizeof(float)
                     : column->categories.size() < UINT8_MAX  ? 1
                                                              : 2;
  }
  return std::min(most_sampled_rows, bytes_for_columns / bytes_per_row);
}

/// Collective. Whole numbers from 0, at one scale on both axes.
void add_places(const MapSample& sample, const std::vector<float>& places, Json& view) {
  std::array<std::vector<float>, 2> axes;
  double side = 1e-30;
  for (size_t axis = 0; axis < 2; ++axis) {
    axes[axis] = sample.gather<float>([&](size_t row) { return places[2 * row + axis]; });
    side = std::max<double>(side, std::ranges::max(axes[axis]) - std::ranges::min(axes[axis]));
  }
  for (size_t axis = 0; axis < 2; ++axis) {
    const float least = std::ranges::min(axes[axis]);
    Json& scaled = view[axis == 0 ? "x" : "y"];
    for (const float place : axes[axis]) scaled.push_back(std::lround((place - least) / side * map_side));
  }
}

/// The markers that the report can show. Those of the dot plot come first, cluster by cluster.
struct ShownMarkers {
  ShownMarkers(const Json& clusters, size_t sampled_rows) {
    const size_t count = std::min(clusters.size(), most_plotted_clusters);
    const size_t each = std::clamp<size_t>(most_plotted_markers / count, 1, most_plotted_per_cluster);
    for (size_t cluster = 0; cluster < count; ++cluster) {
      for (size_t rank = 0; rank < each; ++rank) add(clusters, cluster, rank);
    }
    plotted = bins.size();
    const size_t most = std::min(most_coloured_markers, bytes_for_markers / sampled_rows);
    for (size_t rank = 0; std::ranges::any_of(clusters, [&](const Json& one) { return rank < one.size(); }); ++rank) {
      for (size_t cluster = 0; cluster < clusters.size() && bins.size() < most; ++cluster) add(clusters, cluster, rank);
    }
  }

  void add(const Json& clusters, size_t cluster, size_t rank) {
    if (rank >= clusters[cluster].size()) return;
    const Json& marker = clusters[cluster][rank];
    if (std::ranges::count(bins, marker.at("bin").get<int64_t>()) > 0) return;
    bins.push_back(marker.at("bin"));
    entries.push_back({{"bin", bins.back()}, {"name", marker.at("name")}, {"cluster", cluster}});
  }

  std::vector<int64_t> bins;
  Json entries = Json::array();
  size_t plotted = 0;
};

/// The places of the largest few counts that are not 0.
std::vector<size_t> largest_of(std::span<const int64_t> counts, size_t most) {
  std::vector<size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t place) { return counts[place]; });
  order.resize(std::min<size_t>(most, counts.size() - std::ranges::count(counts, 0)));
  return order;
}

/// The largest clusters against the largest categories, and each of those clusters' own commonest.
void add_cross_table(const CrossTable& table, size_t count, Json& column) {
  const std::vector<size_t> kept = largest_of(table.category_sizes(), most_tabled_categories);
  column["sizes"] = table.category_sizes();
  column["tabled"] = kept;
  for (size_t cluster = 0; cluster < std::min(count, most_tabled_clusters); ++cluster) {
    const std::span<const int64_t> rows = table.of_cluster(cluster);
    Json& cells = column["table"].emplace_back(Json::array());
    for (const size_t category : kept) cells.push_back(rows[category]);
    Json& commonest = column["commonest"].emplace_back(Json::array());
    for (const size_t category : largest_of(rows, commonest_listed)) commonest.push_back({category, rows[category]});
  }
}

/// Collective.
void add_metadata(Communicator& comm, const Dataset& dataset, std::span<const int32_t> clusters, size_t count,
                  const MapSample& sample, Json& summary, Json& view) {
  Json findings = Json::array();
  view["columns"] = Json::array();
  const std::vector<const RowColumn*> reported = reported_columns(dataset);
  std::vector<std::string> left_out;
  for (const RowColumn& column : dataset.columns) {
    if (std::ranges::count(reported, &column) == 0) {
      left_out.push_back(column.name);
      continue;
    }
    Json finding{{"name", column.name}, {"is_labels", column.role == RowColumn::Role::labels}, {"shown", column.shown}};
    Json shown{{"name", cut_to(column.name)}};
    if (column.kind == RowColumn::Kind::numbers) {
      finding["strength"] = trend_over_clusters(comm, clusters, count, column.numbers).strength;
      shown["numbers"] = as_base64(sample.gather<float>([&](size_t row) { return column.numbers[row]; }));
    } else {
      const CrossTable table(comm, clusters, count, column);
      finding.update({{"categories", column.categories.size()},
                      {"strength", table.strength()},
                      {"purity", table.purity()},
                      {"cohesion", table.cohesion()}});
      for (const std::string& name : column.categories) shown["categories"].push_back(cut_to(name));
      shown["codes"] = packed_codes(sample.gather<int32_t>([&](size_t row) { return column.codes[row]; }));
      add_cross_table(table, count, shown);
    }
    finding["followed"] = finding["strength"] >= following_strength;
    findings.push_back(std::move(finding));
    view["columns"].push_back(std::move(shown));
  }
  summary["metadata"] = {{"columns", findings}, {"left_out", left_out}};
}

/// Collective.
Json describe_totals(Communicator& comm, std::span<const int32_t> clusters, size_t count, std::vector<double> totals) {
  for (double& total : totals) total = std::log(total);
  Trend trend = trend_over_clusters(comm, clusters, count, totals);
  for (double& mean : trend.means) mean = std::exp(mean);
  return {{"strength", trend.strength},
          {"followed", trend.strength >= following_strength && trend.deviation >= least_spread_of_totals},
          {"geometric_means", trend.means}};
}

}  // namespace

void describe_atlas(const Context& context, Input& input, const AtlasRows& rows, Json& summary, Json& view) {
  Communicator& comm = context.comm;
  Corpus& corpus = input.corpus();
  const Dataset& dataset = input.dataset();
  const Json tried = summary["clusters"].at("tried");
  std::vector<int64_t> medoids;
  for (const Json& cluster : summary["clusters"].at("clusters")) medoids.push_back(cluster.at("medoid"));
  const size_t count = medoids.size();
  const MapSample sample(context, corpus, rows.clusters,
                         affordable_sample(reported_columns(dataset), tried.size() + 2 * rows.tree.depth()), medoids);

  view = {{"rows", sample.row_numbers()},
          {"clusters", sample.gather<int32_t>([&](size_t row) { return rows.clusters[row]; })}};
  add_places(sample, rows.places, view);
  if (dataset.has_sample_names) view["names"] = sample.texts(dataset.sample_names, bytes_for_names);
  if (rows.wishes.excerpts) view["excerpts"] = sample.texts(dataset.excerpts, bytes_for_excerpts);
  for (size_t i = 0; i < tried.size(); ++i) {
    const auto codes = sample.gather<int32_t>([&](size_t row) { return rows.alternatives[row * tried.size() + i]; });
    view["alternatives"].push_back({{"count", tried[i].at("clusters")}, {"codes", packed_codes(codes)}});
  }

  const auto paths = rows.tree.paths();
  for (size_t level = 0; level < paths.size(); ++level) {
    const auto codes = sample.gather<int32_t>([&](size_t row) { return rows.tree.clusters[level][row]; });
    view["levels"].push_back({{"paths", paths[level]}, {"codes", packed_codes(codes)}});
  }

  ShownMarkers markers(summary["markers"].at("clusters"), sample.size());
  const std::vector<int64_t> bins =
      choose_shown_bins(corpus, markers.bins, rows.wishes.bins, rows.ranked_markers, sample.size());
  const MarkerLevels levels = measure_markers(comm, corpus, rows.clusters, std::min(count, most_plotted_clusters), bins,
                                              markers.plotted, sample.mine());
  add_shown_bins(comm, input, bins, levels.sampled, markers.entries, view);
  if (sample.size() == corpus.survey().positions.total() && sample.size() <= most_rows_in_small_study)
    view["small"] = describe_small_study(context, input, rows.metric, sample.row_numbers());
  view["markers"] = std::move(markers.entries);
  view["dots"] = {{"holding", levels.holding}, {"mean_level", levels.mean}};
  view["totals"] = as_base64(sample.gather<float>([&](size_t row) { return levels.totals[row]; }));

  for (const RowColumn& column : rows.quality.subspan(1))
    view["quality"][column.name] = as_base64(sample.gather<float>([&](size_t row) { return column.numbers[row]; }));

  summary["totals"] = describe_totals(comm, rows.clusters, count, levels.totals);
  add_metadata(comm, dataset, rows.clusters, count, sample, summary, view);
}

}  // namespace aitch
