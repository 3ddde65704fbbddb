#include "atlas/view.hpp"

#include <cmath>
#include <numeric>

#include <boost/beast/core/detail/base64.hpp>
#include <nlohmann/json.hpp>

#include "atlas/association.hpp"
#include "atlas/marker_levels.hpp"
#include "kernels/random.hpp"

namespace aitch {
namespace {

// Together these keep the report under 10 MB.
constexpr size_t most_sampled_rows = 30000;
constexpr size_t bytes_for_columns = 2'000'000, bytes_for_markers = 1'800'000, bytes_for_names = 1'500'000;
constexpr size_t longest_name = 200, most_coloured_markers = 400, most_reported_columns = 200;

constexpr size_t most_plotted_clusters = 40, most_plotted_markers = 60, most_plotted_per_cluster = 5;
constexpr size_t most_tabled_clusters = 100, most_tabled_categories = 30, commonest_listed = 3;
constexpr double map_side = 9999;
constexpr double least_spread_of_totals = 0.1;  // of their logarithms; totals more even than this cannot matter

template <class T>
std::string as_base64(const std::vector<T>& values) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(values.size() * sizeof(T)), ' ');
  base64::encode(text.data(), values.data(), values.size() * sizeof(T));
  return text;
}

/// Each code plus 1, in one byte if all fit, and else in two.
std::string packed_codes(const std::vector<int32_t>& codes) {
  std::vector<uint16_t> wide(codes.size());
  std::ranges::transform(codes, wide.begin(), [](int32_t code) { return code + 1; });
  if (std::ranges::max(wide) > UINT8_MAX) return as_base64(wide);
  return as_base64(std::vector<uint8_t>(wide.begin(), wide.end()));
}

std::string cut_to(const std::string& name, size_t bytes) {
  if (name.size() <= bytes) return name;
  while (bytes > 0 && (name[bytes] & 0xC0) == 0x80) --bytes;  // not within a character
  return name.substr(0, bytes) + "…";
}

/// The rows that the map shows: a random sample of the filled ones, and the medoids. Everything is collective.
class MapSample {
 public:
  MapSample(const Context& context, Corpus& corpus, std::span<const int32_t> clusters, size_t wanted,
            std::vector<int64_t> medoids)
      : comm_(context.comm), first_row_(corpus.my_rows().first) {
    const Partition& positions = corpus.survey().positions;
    std::vector<int64_t> drawn =
        sample_without_replacement(positions.total(), wanted, random_key(context.seed, "atlas.view"));
    std::ranges::sort(drawn);
    std::ranges::sort(medoids);
    int64_t position = positions.of(comm_.rank()).first;
    for (size_t row = 0; row < clusters.size(); ++row) {
      if (clusters[row] < 0) continue;
      const bool is_drawn = std::ranges::binary_search(drawn, position++);
      if (is_drawn || std::ranges::binary_search(medoids, first_row_ + std::ssize(clusters.first(row)))) {
        mine_.push_back(row);
      }
    }
    size_ = comm_.sum(std::ssize(mine_));
  }

  size_t size() const { return size_; }
  std::span<const size_t> mine() const { return mine_; }

  /// `value_of(local row)` for the whole sample, by rising row number.
  template <class T, class ValueOf>
  std::vector<T> gather(ValueOf value_of) const {
    std::vector<T> values;
    values.reserve(mine_.size());
    for (const size_t row : mine_) values.push_back(static_cast<T>(value_of(row)));
    return comm_.concatenate(values);
  }

  std::vector<int64_t> row_numbers() const {
    return gather<int64_t>([&](size_t row) { return first_row_ + row; });
  }

  std::vector<std::string> names(const Dataset& dataset) const {
    Message message;
    for (const size_t row : mine_) {
      message.put_array(cut_to(dataset.sample_names[row], std::min(longest_name, bytes_for_names / size_)));
    }
    std::vector<std::string> all;
    for (Message& theirs : comm_.all_gather(std::move(message))) {
      while (theirs.has_more()) all.push_back(theirs.take_text());
    }
    return all;
  }

 private:
  Communicator& comm_;
  int64_t first_row_;
  std::vector<size_t> mine_;
  size_t size_ = 0;
};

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

/// Levels as bytes: 0 if the row lacks the bin, and 255 from the top percent of those that hold it.
void add_levels(const std::vector<float>& levels, Json& marker) {
  std::vector<float> held;
  std::ranges::copy_if(levels, std::back_inserter(held), [](float level) { return level > 0; });
  if (held.empty()) held.push_back(1);
  const auto top = held.begin() + std::ssize(held) * 99 / 100;
  std::ranges::nth_element(held, top);
  std::vector<uint8_t> bytes(levels.size());
  std::ranges::transform(levels, bytes.begin(), [most = *top](float level) {
    return static_cast<uint8_t>(level > 0 ? std::clamp(UINT8_MAX * level / most + 0.5F, 1.0F, 255.0F) : 0);
  });
  marker["top_share"] = *top * *top;
  marker["levels"] = as_base64(bytes);
}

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
    Json shown{{"name", cut_to(column.name, longest_name)}};
    if (column.kind == RowColumn::Kind::numbers) {
      finding["strength"] = trend_over_clusters(comm, clusters, count, column.numbers).strength;
      shown["numbers"] = as_base64(sample.gather<float>([&](size_t row) { return column.numbers[row]; }));
    } else {
      const CrossTable table(comm, clusters, count, column);
      finding.update({{"categories", column.categories.size()},
                      {"strength", table.strength()},
                      {"purity", table.purity()},
                      {"cohesion", table.cohesion()}});
      for (const std::string& name : column.categories) shown["categories"].push_back(cut_to(name, longest_name));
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

void describe_atlas(const Context& context, Corpus& corpus, const Dataset& dataset, const AtlasRows& rows,
                    Json& summary, Json& view) {
  Communicator& comm = context.comm;
  const Json tried = summary["clusters"].at("tried");
  std::vector<int64_t> medoids;
  for (const Json& cluster : summary["clusters"].at("clusters")) medoids.push_back(cluster.at("medoid"));
  const size_t count = medoids.size();
  const MapSample sample(context, corpus, rows.clusters,
                         affordable_sample(reported_columns(dataset), tried.size() + 2 * rows.tree.depth()), medoids);

  view = {{"rows", sample.row_numbers()},
          {"clusters", sample.gather<int32_t>([&](size_t row) { return rows.clusters[row]; })}};
  add_places(sample, rows.places, view);
  if (dataset.has_sample_names) view["names"] = sample.names(dataset);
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
  MarkerLevels levels = measure_markers(comm, corpus, rows.clusters, std::min(count, most_plotted_clusters),
                                        markers.bins, markers.plotted, sample.mine());
  for (size_t i = 0; i < markers.bins.size(); ++i) add_levels(comm.concatenate(levels.sampled[i]), markers.entries[i]);
  view["markers"] = std::move(markers.entries);
  view["dots"] = {{"holding", levels.holding}, {"mean_level", levels.mean}};
  view["totals"] = as_base64(sample.gather<float>([&](size_t row) { return levels.totals[row]; }));

  for (const RowColumn& column : rows.quality.subspan(1))
    view["quality"][column.name] = as_base64(sample.gather<float>([&](size_t row) { return column.numbers[row]; }));

  summary["totals"] = describe_totals(comm, rows.clusters, count, levels.totals);
  add_metadata(comm, dataset, rows.clusters, count, sample, summary, view);
}

}  // namespace aitch
