#include "present/export/anndata.hpp"

#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

#include "core/error.hpp"
#include "present/export/anndata_file.hpp"
#include "present/export/connectivities.hpp"
#include "present/export/same_counts.hpp"
#include "present/palette.hpp"
#include "store/pending_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

using Layout = AnnDataFile::Layout;

// These do not follow the memory, so that the same export always has the same bytes.
constexpr size_t rows_in_batch = 1 << 14, values_in_band = 1 << 22, edges_in_band = 1 << 23;

void in_batches(int64_t rows, size_t step, const std::function<void(Range)>& visit) {
  for (size_t first = 0; first < rows; first += step) visit(batch_at(first, step, rows));
}

/// Where the atlas's rows go among the file's.
struct Placement {
  int64_t rows = 0;
  std::vector<int32_t> of_row;

  /// The lines of a `band` of the file's rows, each `width` long. `read` gives those of a range of the atlas's.
  template <class T, class Read>
  std::vector<T> spread(Range band, size_t width, T missing, Read read) const {
    std::vector<T> lines(band.size() * width, missing);
    in_batches(std::ssize(of_row), rows_in_batch, [&](Range batch) {
      std::vector<T> values;
      for (int64_t row = batch.first; row < batch.end; ++row) {
        if (!band.contains(of_row[row])) continue;
        if (values.empty()) values = read(batch);
        std::copy_n(&values[(row - batch.first) * width], width, &lines[(of_row[row] - band.first) * width]);
      }
    });
    return lines;
  }
};

Placement in_own_order(int64_t rows) {
  Placement placement{rows, std::vector<int32_t>(checked_cast<int32_t>(rows))};
  std::iota(placement.of_row.begin(), placement.of_row.end(), 0);
  return placement;
}

void require_memory(const AnnDataTarget& target, int64_t rows, size_t bytes) {
  if (bytes <= target.memory_bytes) return;
  throw MemoryShortage(fmt::format("AnnData of {} rows takes about {} MB to write; raise `memory`, or export a table",
                                   rows, bytes >> 20));
}

Placement place_by_name(const AtlasTables& atlas, const hdf5::File& source, const AnnDataTarget& target) {
  std::string index = "obs/" + source.text_attribute("_index", "obs");
  if (source.is_group(index)) index += "/values";
  const hdf5::Array listed = source.array(index);
  if (!atlas.has_names()) {
    if (listed.rows() == atlas.rows()) return in_own_order(atlas.rows());
    throw InputError(
        fmt::format("{} has {} rows, and the atlas {} with no names; give `into` the file that it came from",
                    source.path(), listed.rows(), atlas.rows()));
  }
  bool same = listed.rows() == atlas.rows();
  in_batches(atlas.rows(), rows_in_batch,
             [&](Range batch) { same = same && listed.read_texts(batch) == atlas.names(batch); });
  if (same) return in_own_order(atlas.rows());
  constexpr size_t bytes_per_name = 200;
  require_memory(target, listed.rows(), listed.rows() * bytes_per_name);
  const std::vector<std::string> theirs = listed.read_texts({0, listed.rows()}), ours = atlas.names({0, atlas.rows()});
  std::unordered_map<std::string_view, int32_t> places;  // -1 for a name that cannot say which row it means
  for (int32_t row = 0; row < checked_cast<int32_t>(theirs.size()); ++row) {
    if (!places.try_emplace(theirs[row], row).second) places[theirs[row]] = -1;
  }
  Placement placement{listed.rows()};
  for (const std::string& name : ours) {
    const auto found = places.find(name);
    if (found == places.end() || found->second < 0) {
      throw InputError(fmt::format("the atlas's row {} {} {}; give `into` the file that the atlas came from",
                                   shown(name), found == places.end() ? "is not in" : "matches no single row of",
                                   source.path()));
    }
    placement.of_row.push_back(std::exchange(found->second, -1));
  }
  return placement;
}

/// Writing through a link to another file would change that file, and not the copy.
void refuse_links(const hdf5::File& source) {
  const hdf5::Lock lock;
  for (const char* name : {"obs", "obs/__categories", "obsm", "obsp", "uns", "uns/neighbors"}) {
    H5L_info_t link;
    if (H5Lget_info(source.id(), name, &link, H5P_DEFAULT) < 0) continue;
    if (link.type == H5L_TYPE_HARD && source.is_group(name)) continue;
    throw InputError(
        fmt::format("{}: /{} is not a plain group; read and write the file with anndata first", source.path(), name));
  }
}

Layout layout_of(const hdf5::File& source) {
  if (!source.is_group("obs") || source.text_attribute("_index", "obs").empty()) {
    throw InputError(fmt::format(
        "{} is not an AnnData file of version 0.7 or later; read and write it with anndata first", source.path()));
  }
  return source.text_attribute("encoding-version", "obs") == "0.2.0" ? Layout::current : Layout::old;
}

void copy_source(const AnnDataTarget& target) {
  std::ofstream out(target.path, std::ios::binary);
  out << std::ifstream(target.source, std::ios::binary).rdbuf();
  out.close();
  if (out.fail()) throw_write_error(target.shown_path, std::strerror(errno));
}

/// Of obs. That a row was empty needs no column.
std::vector<std::string> added_columns(const AtlasTables& atlas) {
  if (std::ranges::max(atlas.left_out({0, atlas.rows()})) > 0) return {"aitch", "aitch_left_out"};
  return {"aitch"};
}

/// scanpy finds a graph through an entry of uns, which names its matrices or, as uns["neighbors"], goes by their usual
/// names. Those that use a matrix which is to be moved are told where it goes.
std::vector<std::pair<std::string, std::string>> keys_of_graphs(const hdf5::File& source) {
  std::vector<std::pair<std::string, std::string>> keys;
  for (const std::string& entry : source.is_group("uns") ? source.children("uns") : std::vector<std::string>()) {
    for (const std::string matrix : {"distances", "connectivities"}) {
      const std::string key = fmt::format("uns/{}/{}_key", entry, matrix);
      if (!source.is_group("uns/" + entry) || !source.has("obsp/" + matrix)) continue;
      if (source.has(key) ? source.text_scalar(key) == matrix : entry == "neighbors") keys.emplace_back(key, matrix);
    }
  }
  return keys;
}

/// Renames whatever has a name that the atlas needs, so that nothing of the user's is lost.
void set_aside(const AtlasTables& atlas, AnnDataFile& file,
               std::span<const std::pair<std::string, std::string>> graph_keys, AnnDataOutcome& outcome) {
  const std::array<std::string, 10> needed{
      "obs/aitch",     "obs/__categories/aitch", "obs/aitch_left_out", "obs/__categories/aitch_left_out",
      "obsm/X_aitch",  "obsm/X_aitch_heat",      "obsp/distances",     "obsp/connectivities",
      "uns/neighbors", "uns/aitch_colors"};
  std::string& ending = outcome.ending = "_before_aitch";
  for (int tries = 2; std::ranges::any_of(needed, [&](const auto& name) { return file.has(name + ending); }); ++tries) {
    ending = fmt::format("_before_aitch_{}", tries);
  }
  for (const auto& [key, matrix] : graph_keys) file.text(key, matrix + ending);
  for (const std::string& name : needed) {
    if (!file.has(name)) continue;
    file.move(name, name + ending);
    if (!name.starts_with("obs/__")) outcome.set_aside.push_back(name);
  }
  std::vector<std::string> columns = file.columns_of("obs");
  for (const std::string name : {"aitch", "aitch_left_out"}) std::ranges::replace(columns, name, name + ending);
  std::ranges::copy(added_columns(atlas), std::back_inserter(columns));
  file.column_order("obs", columns);
}

std::vector<std::string> numbers_as_texts(size_t count) {
  std::vector<std::string> texts(count);
  for (size_t number = 0; number < count; ++number) texts[number] = std::to_string(number);
  return texts;
}

void add_frames(const AtlasTables& atlas, AnnDataFile& file) {
  const Range all{0, atlas.rows()};
  file.frame("obs");
  in_batches(atlas.rows(), rows_in_batch, [&](Range batch) { file.texts("obs/_index", atlas.names(batch)); });
  std::vector<std::string> columns = added_columns(atlas);
  columns.emplace_back("aitch_total");
  file.array<double>("obs/aitch_total", atlas.read<double>(atlas.annotations, "totals", all));
  for (AtlasTables::Column column : atlas.metadata()) {
    auto& [name, dataset, categories] = column;
    std::ranges::replace(name, '/', '_');  // HDF5 would make a group of it
    while (name == "." || name == "_index" || std::ranges::count(columns, name) > 0) name.insert(0, "metadata_");
    columns.push_back(name);
    if (dataset.ends_with("texts")) {
      in_batches(atlas.rows(), rows_in_batch, [&](Range batch) {
        file.texts("obs/" + column.name, atlas.annotations.read_names(column.dataset, batch));
      });
    } else if (categories.empty()) {
      file.array<double>("obs/" + name, atlas.read<double>(atlas.annotations, dataset, all));
    } else {
      file.categorical("obs", name, atlas.read_codes(atlas.annotations, dataset, all, categories.size()), categories);
    }
  }
  file.column_order("obs", columns);

  std::vector<std::string> bins = atlas.markers.read_names("feature_names"), described;
  if (bins.empty() && atlas.graph.has("alpha")) bins = numbers_as_texts(atlas.graph.read<double>("alpha").size());
  file.frame("var");
  file.texts("var/_index", bins);
  if (atlas.markers.has("feature_descriptions")) {
    file.texts("var/" + described.emplace_back("description"), atlas.markers.read_names("feature_descriptions"));
  }
  file.column_order("var", described);
}

void add_coordinates(const AtlasTables& atlas, const Placement& placement, const std::string& dataset,
                     const std::string& name, float missing, AnnDataFile& file) {
  const size_t width = atlas.read<float>(atlas.map, dataset, {0, 1}, 0).size();
  atlas.require(width > 0, dataset);
  in_batches(placement.rows, divide_up(values_in_band, width), [&](Range band) {
    std::vector<float> lines = placement.spread(
        band, width, missing, [&](Range batch) { return atlas.read<float>(atlas.map, dataset, batch, width); });
    std::ranges::replace_if(
        lines, [](float value) { return std::isnan(value); }, missing);
    file.array<float>(name, lines, width);
  });
}

void add_clusters_and_map(const AtlasTables& atlas, const Placement& placement, AnnDataFile& file) {
  const Range all{0, placement.rows};
  const size_t count = atlas.cluster_count();
  const auto clusters = [&](Range batch) { return atlas.read_codes(atlas.clusters, "assignments", batch, count); };
  file.categorical("obs", "aitch", placement.spread(all, 1, -1, clusters), numbers_as_texts(count));
  if (added_columns(atlas).size() > 1) {
    file.categorical("obs", "aitch_left_out",
                     placement.spread(all, 1, -1, [&](Range batch) { return atlas.left_out(batch); }),
                     AtlasTables::left_out_reasons());
  }
  if (count <= report::palette.size()) {  // past that the report uses shapes too, and scanpy has longer palettes
    file.texts("uns/aitch_colors", std::vector<std::string>(report::palette.begin(), report::palette.begin() + count));
  }
  add_coordinates(atlas, placement, "X", "obsm/X_aitch", NAN, file);
  add_coordinates(atlas, placement, "coordinates", "obsm/X_aitch_heat", 0, file);  // UMAP reads these, and refuses NaN
}

/// Lists of `k` of the atlas's rows, with -1 for none, as rows of the file.
SparseGraph as_graph(const AtlasTables& atlas, const Placement& placement, size_t k, std::span<const int64_t> indices,
                     std::span<const float> distances) {
  SparseGraph graph;
  for (size_t first = 0; first < indices.size(); first += k) {
    for (size_t entry = first; entry < first + k; ++entry) {
      if (indices[entry] < 0) continue;
      if (indices[entry] >= atlas.rows()) atlas.require(false, "indices");
      graph.columns.push_back(placement.of_row[indices[entry]]);
      graph.values.push_back(distances[entry]);
    }
    graph.offsets.push_back(std::ssize(graph.values));
  }
  return graph;
}

void add_graph(const AtlasTables& atlas, const Placement& placement, size_t k, AnnDataFile& file) {
  const auto indices = [&](Range batch) { return atlas.read<int64_t>(atlas.graph, "indices", batch, k); };
  const auto distances = [&](Range batch) { return atlas.read<float>(atlas.graph, "distances", batch, k); };
  const int64_t edges = atlas.rows() * static_cast<int64_t>(k);
  in_batches(placement.rows, divide_up(values_in_band, k), [&](Range band) {
    file.graph("obsp/distances",
               as_graph(atlas, placement, k, placement.spread(band, k, int64_t{-1}, indices),
                        placement.spread(band, k, NAN, distances)),
               placement.rows, edges);
  });
  const NeighborScan scan = [&](const auto& take) {
    in_batches(atlas.rows(), divide_up(16 * rows_in_batch, k), [&](Range batch) {
      const SparseGraph lists = as_graph(atlas, placement, k, indices(batch), distances(batch));
      for (size_t i = 0; i < batch.size(); ++i) {
        const int64_t first = lists.offsets[i], count = lists.offsets[i + 1] - first;
        take(placement.of_row[batch.first + i], std::span(lists.columns).subspan(first, count),
             std::span(lists.values).subspan(first, count));
      }
    });
  };
  for_each_band_of_connectivities(
      checked_cast<int32_t>(placement.rows), scan, edges_in_band,
      [&](const SparseGraph& band) { file.graph("obsp/connectivities", band, placement.rows, 2 * edges); });
  for (const char* name : {"uns/neighbors", "uns/neighbors/params"}) file.dictionary(name);
  file.text("uns/neighbors/distances_key", "distances");
  file.text("uns/neighbors/connectivities_key", "connectivities");
  file.integer("uns/neighbors/params/n_neighbors", static_cast<int64_t>(k + 1));  // scanpy counts the row itself
  file.text("uns/neighbors/params/method", "umap");
  // UMAP takes these two only to arrange the pieces of a graph that is not connected.
  file.text("uns/neighbors/params/use_rep", "X_aitch_heat");
  file.text("uns/neighbors/params/metric", "euclidean");
}

}  // namespace

AnnDataOutcome write_anndata(const AtlasTables& atlas, const AnnDataTarget& target) {
  const std::vector<int64_t> shape = atlas.graph.shape("indices");
  atlas.require(shape.size() == 2 && shape[1] > 0 && atlas.rows() > 0, "indices");
  const size_t k = shape[1];
  constexpr size_t bytes_per_edge = 24, bytes_per_row = 32;
  require_memory(target, atlas.rows(),
                 bytes_per_edge * std::min(2 * k * atlas.rows(), edges_in_band) + bytes_per_row * atlas.rows());
  Layout layout = Layout::fresh;
  Placement placement = in_own_order(atlas.rows());
  std::vector<std::pair<std::string, std::string>> graph_keys;
  if (!target.source.empty()) {
    const hdf5::File source(target.source);
    refuse_links(source);
    layout = layout_of(source);
    placement = place_by_name(atlas, source, target);
    require_same_counts(atlas, target.source, placement.of_row, target.memory_bytes);
    graph_keys = keys_of_graphs(source);
    copy_source(target);
  }
  AnnDataOutcome outcome{placement.rows};
  AnnDataFile file(target.path, target.shown_path, layout);
  layout == Layout::fresh ? add_frames(atlas, file) : set_aside(atlas, file, graph_keys, outcome);
  for (const char* name : {"obsm", "obsp", "uns"}) file.dictionary(name);
  add_clusters_and_map(atlas, placement, file);
  add_graph(atlas, placement, k, file);
  file.close();
  return outcome;
}

}  // namespace aitch
