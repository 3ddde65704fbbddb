#include "present/anndata.hpp"

#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

#include "aitch/atlas.hpp"
#include "core/error.hpp"
#include "present/anndata_file.hpp"
#include "present/palette.hpp"
#include "present/same_counts.hpp"
#include "store/pending_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

using Layout = AnnDataFile::Layout;

/// Where the atlas's rows go among the file's.
struct Placement {
  int64_t rows = 0;
  std::vector<int32_t> of_row;

  template <class T>
  std::vector<T> spread(const std::vector<T>& values, T missing) const {
    const size_t width = values.size() / of_row.size();
    std::vector<T> all(rows * width, missing);
    for (size_t row = 0; row < of_row.size(); ++row)
      std::copy_n(&values[row * width], width, &all[of_row[row] * width]);
    return all;
  }
};

Placement in_own_order(int64_t rows) {
  Placement placement{rows, std::vector<int32_t>(checked_cast<int32_t>(rows))};
  std::iota(placement.of_row.begin(), placement.of_row.end(), 0);
  return placement;
}

Placement place_by_name(const AtlasTables& atlas, const hdf5::File& source) {
  std::string index = "obs/" + source.text_attribute("_index", "obs");
  if (source.is_group(index)) index += "/values";
  const hdf5::Array listed = source.array(index);
  if (!atlas.has_names()) {
    if (listed.rows() == atlas.rows()) return in_own_order(atlas.rows());
    throw InputError(
        fmt::format("{} has {} rows, and the atlas {} with no names; give `into` the file that it came from",
                    source.path(), listed.rows(), atlas.rows()));
  }
  const std::vector<std::string> theirs = listed.read_texts({0, listed.rows()}), ours = atlas.names({0, atlas.rows()});
  if (ours == theirs) return in_own_order(atlas.rows());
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
  file.frame("obs", atlas.names(all));
  std::vector<std::string> columns = added_columns(atlas);
  columns.emplace_back("aitch_total");
  file.array<double>("obs/aitch_total", atlas.read<double>(atlas.annotations, "totals", all));
  for (auto [name, dataset, categories] : atlas.metadata()) {
    std::ranges::replace(name, '/', '_');  // HDF5 would make a group of it
    while (name == "." || name == "_index" || std::ranges::count(columns, name) > 0) name.insert(0, "metadata_");
    columns.push_back(name);
    if (dataset.ends_with("texts")) {
      file.texts("obs/" + name, atlas.annotations.read_names(dataset, all));
    } else if (categories.empty()) {
      file.array<double>("obs/" + name, atlas.read<double>(atlas.annotations, dataset, all));
    } else {
      file.categorical("obs", name, atlas.read_codes(atlas.annotations, dataset, all, categories.size()), categories);
    }
  }
  file.column_order("obs", columns);

  std::vector<std::string> bins = atlas.markers.read_names("feature_names"), described;
  if (bins.empty() && atlas.graph.has("alpha")) bins = numbers_as_texts(atlas.graph.read<double>("alpha").size());
  file.frame("var", bins);
  if (atlas.markers.has("feature_descriptions")) {
    file.texts("var/" + described.emplace_back("description"), atlas.markers.read_names("feature_descriptions"));
  }
  file.column_order("var", described);
}

SparseGraph read_distances(const AtlasTables& atlas, const Placement& placement, size_t k) {
  const Range all{0, atlas.rows()};
  const auto indices = placement.spread<int64_t>(atlas.read<int64_t>(atlas.graph, "indices", all, k), -1);
  const auto distances = placement.spread<float>(atlas.read<float>(atlas.graph, "distances", all, k), NAN);
  SparseGraph graph;
  for (size_t entry = 0; entry < indices.size(); ++entry) {
    if (indices[entry] >= 0) {
      atlas.require(indices[entry] < atlas.rows(), "indices");
      graph.columns.push_back(placement.of_row[indices[entry]]);
      graph.values.push_back(distances[entry]);
    }
    if ((entry + 1) % k == 0) graph.offsets.push_back(std::ssize(graph.values));
  }
  return graph;
}

void add_clusters_and_map(const AtlasTables& atlas, const Placement& placement, AnnDataFile& file) {
  const Range all{0, atlas.rows()};
  const size_t count = atlas.cluster_count();
  file.categorical("obs", "aitch", placement.spread(atlas.read_codes(atlas.clusters, "assignments", all, count), -1),
                   numbers_as_texts(count));
  if (added_columns(atlas).size() > 1)
    file.categorical("obs", "aitch_left_out", placement.spread(atlas.left_out(all), -1),
                     AtlasTables::left_out_reasons());
  if (count <= report::palette.size()) {  // past that the report uses shapes too, and scanpy has longer palettes
    file.texts("uns/aitch_colors", std::vector<std::string>(report::palette.begin(), report::palette.begin() + count));
  }
  file.array<float>("obsm/X_aitch", placement.spread<float>(atlas.read<float>(atlas.map, "X", all, 2), NAN), 2);
  std::vector<float> heat = placement.spread<float>(atlas.read<float>(atlas.map, "coordinates", all, 0), 0);
  std::ranges::replace_if(
      heat, [](float value) { return std::isnan(value); }, 0.0F);  // UMAP reads these, and refuses NaN
  file.array<float>("obsm/X_aitch_heat", heat, heat.size() / placement.rows);
}

void add_graph(const SparseGraph& distances, size_t k, AnnDataFile& file) {
  file.graph("obsp/distances", distances);
  file.graph("obsp/connectivities", fuzzy_connectivities(distances));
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
  constexpr size_t bytes_per_neighbor = 64, other_bytes_per_row = 700;
  const size_t needed = atlas.rows() * (bytes_per_neighbor * k + other_bytes_per_row);
  if (needed > target.memory_bytes) {
    throw MemoryShortage(fmt::format("AnnData of {} rows takes about {} MB to write; raise `memory`, or export a table",
                                     atlas.rows(), needed >> 20));
  }
  Layout layout = Layout::fresh;
  Placement placement = in_own_order(atlas.rows());
  std::vector<std::pair<std::string, std::string>> graph_keys;
  if (!target.source.empty()) {
    const hdf5::File source(target.source);
    refuse_links(source);
    layout = layout_of(source);
    placement = place_by_name(atlas, source);
    require_same_counts(atlas, target.source, placement.of_row, target.memory_bytes);
    graph_keys = keys_of_graphs(source);
    copy_source(target);
  }
  AnnDataOutcome outcome{placement.rows};
  AnnDataFile file(target.path, target.shown_path, layout);
  layout == Layout::fresh ? add_frames(atlas, file) : set_aside(atlas, file, graph_keys, outcome);
  for (const char* name : {"obsm", "obsp", "uns"}) file.dictionary(name);
  add_clusters_and_map(atlas, placement, file);
  add_graph(read_distances(atlas, placement, k), k, file);
  file.close();
  return outcome;
}

}  // namespace aitch
