#include "io/hdf5_table.hpp"

#include <fmt/format.h>

#include "formats/text.hpp"
#include "io/hdf5_source.hpp"
#include "io/result_reader.hpp"

namespace aitch {
namespace {

using hdf5::Array;
using hdf5::File;

/// A list of texts or numbers. With `mask`, as pandas keeps a nullable column.
class ListColumn : public Column {
 public:
  ListColumn(Array values, std::optional<Array> mask, bool minus_one_is_missing)
      : values_(std::move(values)), mask_(std::move(mask)), minus_one_is_missing_(minus_one_is_missing) {}

  int64_t size() const override { return values_.rows(); }
  std::vector<std::string> read(Range range) const override {
    std::vector<std::string> texts = values_.read_texts(range);
    const Buffer<uint8_t> masked = mask_ ? mask_->read<uint8_t>(range) : Buffer<uint8_t>();
    for (size_t i = 0; i < texts.size(); ++i) {
      const bool no_number = texts[i] == "nan" || texts[i] == "-nan" || (minus_one_is_missing_ && texts[i] == "-1");
      if ((values_.numeric() && no_number) || (i < masked.size() && masked[i] != 0)) texts[i].clear();
    }
    return texts;
  }

 private:
  Array values_;
  std::optional<Array> mask_;
  bool minus_one_is_missing_;
};

class CodedColumn : public Column {
 public:
  CodedColumn(Array codes, std::vector<std::string> classes, std::string classes_name)
      : codes_(std::move(codes)), classes_(std::move(classes)), classes_name_(std::move(classes_name)) {
    if (codes_.shape().size() != 1) throw InputError(codes_.name() + " is not a list; give one label for each row");
  }

  int64_t size() const override { return codes_.rows(); }
  std::vector<std::string> read(Range range) const override {
    std::vector<std::string> texts;
    for (const int32_t code : codes_.read<int32_t>(range)) {
      if (code < -1 || code >= std::ssize(classes_)) {
        throw InputError(fmt::format("{} holds {} at row {}, but /{} has {} names; use -1 for no label", codes_.name(),
                                     code, range.first + texts.size(), classes_name_, classes_.size()));
      }
      texts.push_back(code < 0 ? "" : classes_[code]);
    }
    return texts;
  }

 private:
  Array codes_;
  std::vector<std::string> classes_;
  std::string classes_name_;
};

std::string without_slashes(std::string name) {
  name.erase(0, name.find_first_not_of('/'));
  name.erase(name.find_last_not_of('/') + 1);
  return name;
}

/// Any kind of AnnData column, old or new, or a plain dataset.
LabelColumn open_column(const File& file, const std::string& name) {
  LabelColumn column{nullptr, fmt::format("{}: /{}", file.path(), name)};
  const size_t leaf = name.rfind('/') + 1;
  const bool grouped = file.is_group(name);
  const std::string codes = grouped ? name + "/codes" : name;
  const std::string classes = grouped            ? name + "/categories"
                              : name == "labels" ? "class_names"
                                                 : name.substr(0, leaf) + "__categories/" + name.substr(leaf);
  if (file.has(classes) && file.array(codes).kind() == Array::Kind::integer) {
    const Array listed = file.array(file.is_group(classes) ? classes + "/values" : classes);
    column.order = listed.read_texts({0, listed.rows()});
    column.keep_unused = name == "labels";
    column.values = std::make_shared<CodedColumn>(file.array(codes), column.order, classes);
  } else if (grouped) {
    column.values = std::make_shared<ListColumn>(file.array(name + "/values"), file.array(name + "/mask"), false);
  } else {
    column.values = std::make_shared<ListColumn>(file.array(name), std::nullopt, name == "labels");
  }
  return column;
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
};

std::string index_of(const File& file, const std::string& frame) {
  const std::string index = file.text_attribute("_index", frame);
  return frame + "/" + (index.empty() ? "_index" : index);
}

std::string first_of(const File& file, const std::string& group, std::initializer_list<const char*> names) {
  const auto* found = std::ranges::find_if(names, [&](const char* name) { return file.has(group + name); });
  return found == names.end() ? "" : group + *found;
}

/// A list of names, or the index of one of the tables of records in which AnnData before 0.7 kept them.
LabelColumn open_names(const File& file, const std::string& list, const char* old_frame) {
  if (file.has(list)) return open_column(file, list);
  std::optional<Array> index = old_frame == nullptr ? std::nullopt : file.field(old_frame, "index");
  if (!index) return {};
  std::string origin = index->name();
  return {std::make_shared<ListColumn>(std::move(*index), std::nullopt, false), std::move(origin)};
}

Layout find_layout(const File& file, const DatasetOptions& options) {
  Layout layout{without_slashes(options.matrix)};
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
  if (!options.as_is && file.has("matrix") && file.is_group("row_attrs") && file.is_group("col_attrs")) {  // Loom
    if (!matrix.empty() && !file.has(matrix)) matrix = "layers/" + matrix;
    const std::string bins = first_of(file, "row_attrs/", {"Accession", "Gene", "var_names", "gene_names"});
    return {.matrix = matrix.empty() ? "matrix" : matrix,
            .sample_names = first_of(file, "col_attrs/", {"CellID", "obs_names", "cell_names"}),
            .bin_names = bins,
            .descriptions = bins == "row_attrs/Accession" ? "row_attrs/Gene" : "",
            .label_columns = "col_attrs",
            .dense_columns = true};
  }
  if (matrix.empty()) matrix = "X";
  if (!file.is_group("obs")) return layout;

  if (matrix == "raw") matrix = "raw/X";
  if (!file.has(matrix) && file.has("layers/" + matrix)) matrix = "layers/" + matrix;
  std::string samples = "obs", bins = matrix.starts_with("raw/") ? "raw/var" : "var";
  if (matrix.starts_with("obsm/") || matrix.starts_with("obsp/")) bins.clear();
  if (options.transpose) std::swap(samples, bins);
  return {matrix, index_of(file, samples), index_of(file, bins), "", samples};
}

/// Such as "/raw/X, /layers/counts".
std::string other_matrices(const File& file, const std::string& matrix) {
  std::vector<std::string> found;
  for (const std::string group : {"", "raw/", "layers/"}) {
    for (const std::string& child : file.children("/" + group)) {
      const std::string name = group + child;
      try {
        const bool table = file.is_group(name) ? file.has(name + "/indptr") : file.array(name).shape().size() == 2;
        if (table && name != matrix) found.push_back("/" + name);
      } catch (const InputError&) {
        continue;  // damaged, so not worth suggesting
      }
    }
  }
  return fmt::to_string(fmt::join(found, ", "));
}

std::unique_ptr<RowSource> open_matrix(const File& file, const Layout& layout, const DatasetOptions& options,
                                       hdf5::CacheBudget cache, bool& by_columns) {
  const std::string& matrix = layout.matrix;
  const std::string others = other_matrices(file, matrix);
  const std::string advice =
      others.empty() ? ""
                     : fmt::format("The file also holds {}; choose with `{}dataset`.", others, options.setting_prefix);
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

LabelColumn find_labels(const File& file, const Layout& layout, const DatasetOptions& options, bool required) {
  const std::string name = options.labels.empty() ? "labels" : without_slashes(options.labels);
  const std::string column = layout.label_columns + "/" + name;
  if (!layout.label_columns.empty() && (required || !options.labels.empty()) && file.has(column)) {
    return open_column(file, column);
  }
  if (file.has(name)) return open_column(file, name);
  if (options.labels.empty() && !required) return {};
  std::vector<std::string> choices = file.children(layout.label_columns.empty() ? "/" : layout.label_columns);
  std::erase_if(choices, [](const std::string& choice) { return choice.starts_with('_'); });
  throw InputError(fmt::format(
      "{} has no dataset or column {}; {}", file.path(), shown(name),
      choices.empty() ? fmt::format("give the labels to `{}labels_file`", options.setting_prefix)
                      : fmt::format("give `{}labels` one of {}", options.setting_prefix, shown(choices, 60))));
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
  const ResultReader versioned(options.path);
  const File file(options.path);
  const Layout layout = find_layout(file, options);
  InputTable table{open_matrix(file, layout, options, cache, by_columns)};
  const int64_t rows = by_columns ? static_cast<int64_t>(table.source->bins()) : table.source->rows();
  const size_t bins = by_columns ? table.source->rows() : table.source->bins();
  check_shape(options.path, rows, static_cast<int64_t>(bins));

  const auto checked = [&](LabelColumn list, bool for_rows) {
    if (list.values) require_length(list.origin, list.values->size(), for_rows, rows, bins, options);
    return list;
  };
  if (options.labels_file.empty()) table.labels = checked(find_labels(file, layout, options, false), true);
  const char *old_samples = nullptr, *old_bins = nullptr;
  if (!options.as_is && (layout.matrix == "X" || layout.matrix.starts_with("layers/"))) {
    old_samples = options.transpose ? "var" : "obs";
    old_bins = options.transpose ? "obs" : "var";
  }
  table.sample_names = checked(open_names(file, layout.sample_names, old_samples), true).values;
  if (const auto names = checked(open_names(file, layout.bin_names, old_bins), false).values) {
    table.bins.names = names->read(batch_at(0, bins, bins));
  }
  if (file.has(layout.bin_kinds)) {
    table.bin_kinds = checked(open_column(file, layout.bin_kinds), false).values->read(batch_at(0, bins, bins));
  }
  table.is_own = !file.text_attribute("aitch_version").empty() && !options.transpose;
  table.fixed_sides = layout.dense_columns || !layout.fixed_shape.empty();
  table.reading.samples_in_columns = table.fixed_sides || options.transpose;
  if (!table.bins.names.empty() && file.has(layout.descriptions)) {
    const Array descriptions = file.array(layout.descriptions);
    require_length(descriptions.name(), descriptions.rows(), false, rows, bins, options);
    table.bins.descriptions = read_descriptions(descriptions);
  }
  if (const std::vector<double> base = file.number_attribute("index_base"); !base.empty()) {
    table.bins.index_base = base[0] == 0 ? 0 : 1;
  }
  return table;
}

LabelColumn open_hdf5_labels(const DatasetOptions& options, std::shared_ptr<const Column>& sample_names) {
  const File file(options.labels_file);
  const Layout layout = find_layout(file, {});
  LabelColumn labels = find_labels(file, layout, options, true);
  if (file.has(layout.sample_names)) sample_names = open_column(file, layout.sample_names).values;
  if (sample_names && sample_names->size() != labels.values->size()) {
    throw InputError(fmt::format("{} has {} entries for {} samples; choose other labels", labels.origin,
                                 labels.values->size(), sample_names->size()));
  }
  return labels;
}

}  // namespace aitch
