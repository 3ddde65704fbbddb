#include "table/hdf5_table.hpp"

#include <fmt/format.h>

#include "store/bundle.hpp"
#include "table/formats/logarithms.hpp"
#include "table/formats/pattern.hpp"
#include "table/formats/text.hpp"
#include "table/hdf5_columns.hpp"
#include "table/hdf5_source.hpp"

namespace aitch {
namespace {

using hdf5::Array;
using hdf5::File;

std::string without_slashes(std::string name) {
  name.erase(0, name.find_first_not_of('/'));
  name.erase(name.find_last_not_of('/') + 1);
  return name;
}

/// Where a kind of file keeps things. What it lacks is empty, or does not exist.
struct Layout {
  std::string matrix;
  std::string sample_names = "sample_names";
  std::string bin_names = "feature_names";
  std::string descriptions = "feature_descriptions";
  std::string label_columns;        // a group
  std::vector<double> fixed_shape;  // bins and samples, if the format stores samples as compressed columns
  std::string bin_kinds;
  bool dense_columns = false;  // whether samples are the columns of a dense matrix that is mostly zeros
  std::string ids = "feature_ids";
  std::optional<std::string> anndata;  // what its names start with, if it is AnnData or a part of MuData
};

std::string first_of(const File& file, const std::string& group, std::initializer_list<const char*> names) {
  const auto* found = std::ranges::find_if(names, [&](const char* name) { return file.has(group + name); });
  return found == names.end() ? "" : group + *found;
}

/// Of a MuData file, the group of the AnnData that `matrix` names or lies in, which is taken off it. By default that is
/// the RNA, or the only one.
std::string take_modality(const File& file, std::string& matrix, const DatasetOptions& options) {
  const std::vector<std::string> modalities = file.children("mod");
  if (matrix.starts_with("mod/")) matrix.erase(0, 4);
  auto chosen = std::ranges::find(modalities, matrix.substr(0, matrix.find('/')));
  if (chosen != modalities.end()) {
    matrix.erase(0, chosen->size() + 1);
  } else if (modalities.size() > 1) {
    chosen = std::ranges::find_if(modalities, [](const std::string& name) {
      return is_one_of(name, {"rna", "gex", "geneexpression"});
    });
  } else {
    chosen = modalities.begin();
  }
  if (chosen != modalities.end()) return fmt::format("mod/{}/", *chosen);
  throw InputError(fmt::format("{} is MuData with no modality named rna; give `{}dataset` one of mod/{}", file.path(),
                               options.setting_prefix, fmt::join(modalities, ", mod/")));
}

Layout find_layout(const File& file, const DatasetOptions& options) {
  Layout layout{without_slashes(options.dataset)};
  std::string& matrix = layout.matrix;
  if (matrix.empty() && file.is_group("sample/matrix")) {  // BIOM
    return {"sample/matrix",   "sample/ids",
            "observation/ids", "observation/metadata/taxonomy",
            "sample/metadata", file.number_attribute("shape")};
  }
  if (const std::string group = matrix.empty() ? "matrix" : matrix; file.has(group + "/barcodes")) {  // 10x
    const bool old = file.has(group + "/genes");
    const Buffer<double> shape = file.array(group + "/shape").read<double>({0, 2});
    return {group,
            group + "/barcodes",
            group + (old ? "/genes" : "/features/id"),
            group + (old ? "/gene_names" : "/features/name"),
            "",
            {shape.begin(), shape.end()},
            group + "/features/feature_type"};
  }
  if (file.has("matrix") && file.is_group("row_attrs") && file.is_group("col_attrs")) {  // Loom
    if (!matrix.empty() && !file.has(matrix)) matrix = "layers/" + matrix;
    const std::string bins = first_of(file, "row_attrs/", {"Accession", "Gene", "var_names", "gene_names"});
    return {.matrix = matrix.empty() ? "matrix" : matrix,
            .sample_names = first_of(file, "col_attrs/", {"CellID", "obs_names", "cell_names"}),
            .bin_names = bins,
            .descriptions = bins == "row_attrs/Accession" ? "row_attrs/Gene" : "",
            .label_columns = "col_attrs",
            .dense_columns = true};
  }
  const bool is_mudata =
      file.is_group("mod") && !file.has("X") && (matrix.empty() || !file.has(matrix) || matrix.starts_with("mod/"));
  const std::string root = is_mudata ? take_modality(file, matrix, options) : "";
  if (matrix.empty()) matrix = "X";
  if (!file.is_group(root + "obs")) return layout;

  if (matrix == "raw") matrix = "raw/X";
  if (!file.has(root + matrix) && file.has(root + "layers/" + matrix)) matrix = "layers/" + matrix;
  std::string samples = root + "obs", bins = root + (matrix.starts_with("raw/") ? "raw/var" : "var");
  if (matrix.starts_with("obsm/") || matrix.starts_with("obsp/")) bins.clear();
  if (options.transpose) std::swap(samples, bins);
  const auto column_of_bins = [&](std::span<const char* const> names) {
    const std::vector<std::string> columns = file.is_group(bins) ? file.children(bins) : std::vector<std::string>();
    const auto found = std::ranges::find_first_of(names, columns, {}, {}, plain_word);
    return found == names.end() ? "" : bins + "/" + *std::ranges::find(columns, *found, plain_word);
  };
  return {.matrix = root + matrix,
          .sample_names = index_of(file, samples),
          .bin_names = index_of(file, bins),
          .descriptions = column_of_bins(symbol_columns),
          .label_columns = samples,
          .bin_kinds = "",
          .ids = column_of_bins(id_columns),
          .anndata = root};
}

std::vector<std::string> other_matrices(const File& file, const Layout& layout) {
  std::vector<std::string> found;
  for (const char* part : {"", "raw/", "layers/"}) {
    const std::string group = layout.anndata.value_or("") + part;
    for (const std::string& child : file.children("/" + group)) {
      const std::string name = group + child;
      try {
        const bool table = file.is_group(name) ? file.has(name + "/indptr") : file.array(name).shape().size() == 2;
        if (table && name != layout.matrix) found.push_back(name);
      } catch (const InputError&) {
        continue;  // damaged, so not worth suggesting
      }
    }
  }
  return found;
}

bool starts_with_counts(const File& file, const std::string& matrix) {
  constexpr int64_t sampled = 1 << 16;
  const Array values = file.array(file.is_group(matrix) ? matrix + "/data" : matrix);
  Counts first;
  first.values = values.read_widened(
      batch_at(0, divide_up(sampled, values.shape().size() == 2 ? values.shape()[1] + 1 : 1), values.rows()));
  return are_counts(first) && std::ranges::any_of(first.values, [](double value) { return value > 0; });
}

std::string find_layer_of_counts(const File& file, const Layout& layout) {
  std::vector<std::string> layers = other_matrices(file, layout);
  std::erase_if(layers, [&](const std::string& layer) { return !starts_with_counts(file, layer); });
  return plain_layer_of_counts(layers);
}

std::unique_ptr<RowSource> open_matrix(const File& file, const Layout& layout, const DatasetOptions& options,
                                       hdf5::CacheBudget cache, bool& by_columns) {
  const std::string& matrix = layout.matrix;
  const std::vector<std::string> others = other_matrices(file, layout);
  const std::string advice = others.empty() ? ""
                                            : fmt::format("The file also holds /{}; choose with `{}dataset`.",
                                                          fmt::join(others, ", /"), options.setting_prefix);
  if (!file.has(matrix) && !others.empty()) {
    throw InputError(fmt::format("{} has no dataset /{}. {}", file.path(), matrix, advice));
  }
  by_columns = layout.dense_columns;
  if (by_columns) return open_dense_source(file, matrix, false, cache, advice);
  if (!file.is_group(matrix)) return open_dense_source(file, matrix, options.transpose, cache, advice);

  std::vector<double> shape = layout.fixed_shape;
  bool columns_compressed = true;
  if (shape.empty()) {
    const std::string encoding =
        file.text_attribute("encoding-type", matrix) + file.text_attribute("h5sparse_format", matrix);
    columns_compressed = encoding.starts_with("csc");
    if (columns_compressed || encoding.starts_with("csr")) shape = file.number_attribute("shape", matrix);
    if (shape.empty()) shape = file.number_attribute("h5sparse_shape", matrix);
    by_columns = columns_compressed != options.transpose;
  }
  if (shape.size() != 2 || !std::ranges::all_of(shape, [](double value) { return value >= 0 && value < 1e18; })) {
    throw InputError(fmt::format("{}: /{} is a group, but not a sparse matrix with a shape and an encoding-type. {}",
                                 file.path(), matrix, advice));
  }
  const auto lines = static_cast<int64_t>(shape[columns_compressed ? 1 : 0]);
  const auto width = static_cast<int64_t>(shape[columns_compressed ? 0 : 1]);
  by_columns ? check_shape(file.path(), width, lines) : check_shape(file.path(), lines, width);
  auto source = open_csr_source(file, matrix, lines, width, cache, advice);
  if (by_columns) check_filling(file.path(), width, source->entries());
  return source;
}

/// MuData keeps those that its modalities share apart from them.
std::vector<NamedColumn> own_columns(const File& file, const Layout& layout, const Column* names, int64_t rows) {
  std::vector<NamedColumn> columns = columns_in(file, layout.label_columns, layout.sample_names, rows);
  if (layout.anndata.value_or("").empty() || names == nullptr || !file.has(index_of(file, "obs"))) return columns;
  const auto shared = open_column(file, index_of(file, "obs")).values;
  if (shared->size() != rows || shared->read({0, rows}) != names->read({0, rows})) return columns;
  for (NamedColumn& column : columns_in(file, "obs", index_of(file, "obs"), rows)) {
    const std::string modality = layout.anndata->substr(4, layout.anndata->size() - 5);
    if (!column.heading.name.starts_with(modality + ":")) columns.push_back(std::move(column));
  }
  return columns;
}

NamedColumn find_labels(const File& file, std::span<const NamedColumn> columns, const DatasetOptions& options) {
  if (options.labels.empty()) return file.has("labels") ? open_column(file, "labels") : NamedColumn();
  const std::string name = without_slashes(options.labels);
  std::vector<std::string> choices;
  for (const NamedColumn& column : columns) {
    if (choices.emplace_back(column.heading.name) == name) return column;
  }
  if (file.has(name)) return open_column(file, name);
  throw InputError(fmt::format(
      "{} has no dataset or column {}; {}", file.path(), shown(name),
      choices.empty() ? fmt::format("give the labels to `{}labels_file`", options.setting_prefix)
                      : fmt::format("give `{}labels` one of {}", options.setting_prefix, shown(choices, 60))));
}

/// For a file of plain lists that names no rows.
int64_t first_list_length(const File& file) {
  for (const std::string& name : file.children("/")) {
    if (!file.is_group(name) && !name.ends_with("_names")) return file.array(name).rows();
  }
  return 0;
}

std::vector<std::string> read_descriptions(const Array& array) {
  const size_t ranks = array.shape().size() == 2 ? array.shape()[1] : 1;
  const std::vector<std::string> texts = array.read_texts({0, array.rows()}, ranks);
  std::vector<std::string> descriptions(array.rows());
  for (size_t i = 0; i < texts.size(); ++i) append_rank(descriptions[i / ranks], trimmed(texts[i]));
  return descriptions;
}

}  // namespace

InputTable open_hdf5_table(const DatasetOptions& options, hdf5::CacheBudget cache, bool& by_columns) {
  const hdf5::Lock lock;  // throughout, so that no other thread opens the matrix with a smaller cache
  const Bundle versioned(options.path);
  const File file(options.path);
  const Layout layout = find_layout(file, options);
  InputTable table{open_matrix(file, layout, options, cache, by_columns)};
  const int64_t rows = by_columns ? static_cast<int64_t>(table.source->bins()) : table.source->rows();
  const size_t bins = by_columns ? table.source->rows() : table.source->bins();
  check_shape(options.path, rows, static_cast<int64_t>(bins));

  const auto checked = [&](NamedColumn list, bool for_rows) {
    if (list.values) require_length(list.origin, list.values->size(), for_rows, rows, bins, options);
    return list;
  };
  const auto of_bins = [&](const NamedColumn& list) {
    return list.values ? checked(list, false).values->read(batch_at(0, bins, bins)) : std::vector<std::string>();
  };
  const char *old_samples = nullptr, *old_bins = nullptr;
  if (layout.matrix == "X" || layout.matrix.starts_with("layers/")) {
    old_samples = options.transpose ? "var" : "obs";
    old_bins = options.transpose ? "obs" : "var";
  }
  table.sample_names = checked(open_names(file, layout.sample_names, old_samples), true).values;
  const bool turned = options.transpose && layout.label_columns.empty();  // what it says of its rows is about our bins
  if (!turned && (options.with_columns || !options.labels.empty())) {
    table.columns = own_columns(file, layout, table.sample_names.get(), rows);
  }
  if (options.labels_file.empty()) table.labels = checked(find_labels(file, table.columns, options), true);
  table.bins.names = of_bins(open_names(file, layout.bin_names, old_bins));
  table.bin_kinds = of_bins(open_names(file, layout.bin_kinds));
  table.bins.ids = of_bins(open_names(file, layout.ids));
  if (layout.anndata) {
    table.bins.descriptions = of_bins(open_names(file, layout.descriptions));
    table.says_logged = layout.matrix == *layout.anndata + "X" && file.has(*layout.anndata + "uns/log1p");
    if (layout.matrix == *layout.anndata + "X" && !starts_with_counts(file, layout.matrix)) {
      table.layer_of_counts = find_layer_of_counts(file, layout);
    }
    if (!layout.anndata->empty() && options.dataset.empty()) {
      table.reading.notes.push_back(fmt::format("{} is MuData, and /{} is read; `{}dataset` chooses another modality",
                                                options.path, layout.matrix, options.setting_prefix));
    }
  }
  table.is_own = !file.text_attribute("aitch_version").empty() && !options.transpose;
  table.fixed_sides = layout.dense_columns || !layout.fixed_shape.empty();
  table.reading.samples_in_columns = table.fixed_sides || options.transpose;
  if (!layout.anndata && !table.bins.names.empty() && file.has(layout.descriptions)) {
    const Array descriptions = file.array(layout.descriptions);
    require_length(descriptions.name(), descriptions.rows(), false, rows, bins, options);
    table.bins.descriptions = read_descriptions(descriptions);
  }
  for (std::vector<std::string>* list : {&table.bins.descriptions, &table.bins.ids}) {
    if (*list == table.bins.names) list->clear();
  }
  if (const std::vector<double> base = file.number_attribute("index_base"); !base.empty()) {
    table.bins.index_base = base[0] == 0 ? 0 : 1;
  }
  return table;
}

Sheet hdf5_sheet(const std::string& path, const std::string& dataset) {
  const File file(path);
  Layout layout{.sample_names = index_of(file, "obs"), .label_columns = "obs"};
  if (!file.is_group("obs")) layout = find_layout(file, {});
  const std::shared_ptr<const Column> names = open_names(file, layout.sample_names).values;
  const std::string named = dataset.empty() ? "labels" : without_slashes(dataset);
  std::vector<NamedColumn> columns;
  if (file.has(named)) columns.push_back(open_column(file, named));
  const Column* measure = names ? names.get() : columns.empty() ? nullptr : columns[0].values.get();
  const int64_t rows = measure != nullptr ? measure->size() : first_list_length(file);
  if (!columns.empty() && columns[0].values->size() != rows) {
    throw InputError(fmt::format("{} has {} entries for {} samples; choose other labels", columns[0].origin,
                                 columns[0].values->size(), rows));
  }
  for (NamedColumn& column : columns_in(file, layout.label_columns, layout.sample_names, rows)) {
    if (columns.empty() || column.origin != columns[0].origin) columns.push_back(std::move(column));
  }
  if (columns.empty()) throw InputError(path + " has no column with an entry for each row");
  return sheet_of_columns(path, names, std::move(columns));
}

std::string plain_layer_of_counts(std::span<const std::string> layers) {
  const auto leaf = [](const std::string& layer) { return plain_word(layer.substr(layer.rfind('/') + 1)); };
  for (const char* pattern : {"counts?", "(raw|umi)(counts?)?|umis|counts?(raw|rna)"}) {
    const Pattern plain(pattern);
    const auto found =
        std::ranges::find_if(layers, [&](const std::string& layer) { return plain.matches(leaf(layer)); });
    if (found != layers.end()) return *found;
  }
  const auto raw = std::ranges::find_if(layers, [](const std::string& layer) { return layer.ends_with("raw/X"); });
  return raw == layers.end() ? "" : *raw;
}

}  // namespace aitch
