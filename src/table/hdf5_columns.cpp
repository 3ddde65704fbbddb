#include "table/hdf5_columns.hpp"

#include <fmt/core.h>

#include "core/error.hpp"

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

}  // namespace

NamedColumn open_column(const File& file, const std::string& name) {
  const size_t leaf = name.rfind('/') + 1;
  NamedColumn column{{name.substr(leaf)}, nullptr, fmt::format("{}: /{}", file.path(), name)};
  const bool grouped = file.is_group(name);
  const std::string codes = grouped ? name + "/codes" : name;
  const std::string classes = grouped            ? name + "/categories"
                              : name == "labels" ? "class_names"
                                                 : name.substr(0, leaf) + "__categories/" + name.substr(leaf);
  if (file.has(classes) && file.array(codes).kind() == Array::Kind::integer) {
    const Array listed = file.array(file.is_group(classes) ? classes + "/values" : classes);
    column.heading = {name.substr(leaf), Heading::Kind::categories, listed.read_texts({0, listed.rows()}),
                      name == "labels"};
    column.values = std::make_shared<CodedColumn>(file.array(codes), column.heading.order, classes);
  } else if (grouped) {
    column.values = std::make_shared<ListColumn>(file.array(name + "/values"), file.array(name + "/mask"), false);
  } else {
    column.values = std::make_shared<ListColumn>(file.array(name), std::nullopt, name == "labels");
  }
  return column;
}

NamedColumn open_names(const File& file, const std::string& list, const char* old_frame) {
  if (file.has(list)) return open_column(file, list);
  std::optional<Array> index = old_frame == nullptr ? std::nullopt : file.field(old_frame, "index");
  if (!index) return {};
  std::string origin = index->name();
  return {{}, std::make_shared<ListColumn>(std::move(*index), std::nullopt, false), std::move(origin)};
}

std::string index_of(const File& file, const std::string& frame) {
  const std::string index = file.text_attribute("_index", frame);
  return frame + "/" + (index.empty() ? "_index" : index);
}

std::vector<NamedColumn> stored_columns(const File& file) {
  std::vector<NamedColumn> columns;
  if (!file.has("column_names") || !file.is_group("columns")) return columns;
  const Array names = file.array("column_names");
  for (const std::string& name : names.read_texts({0, names.rows()})) {
    const std::string group = fmt::format("columns/{}", columns.size());
    const bool numeric = file.has(group + "/numbers");
    Heading& heading = columns
                           .emplace_back(open_column(file, numeric                      ? group + "/numbers"
                                                           : file.has(group + "/texts") ? group + "/texts"
                                                                                        : group))
                           .heading;
    heading.name = name;
    heading.kind = numeric ? Heading::Kind::numbers : Heading::Kind::categories;
  }
  return columns;
}

std::vector<NamedColumn> columns_in(const File& file, const std::string& group, const std::string& names,
                                    int64_t rows) {
  std::vector<NamedColumn> columns = group.empty() ? stored_columns(file) : std::vector<NamedColumn>();
  std::erase_if(columns, [&](const NamedColumn& column) { return column.values->size() != rows; });
  for (const std::string& child : file.children(group.empty() ? "/" : group)) {
    const std::string name = group.empty() ? child : fmt::format("{}/{}", group, child);
    const bool of_bins =
        group.empty() && (name.starts_with("feature_") || name == "source_bins" || name == "alpha" || name == "lambda");
    if (name == names || of_bins || child == "__categories" || (group.empty() && name.ends_with("_names"))) continue;
    try {
      NamedColumn column = open_column(file, name);
      if (column.values->size() != rows) continue;
      column.values->read(batch_at(0, 1, rows));
      columns.push_back(std::move(column));
    } catch (const InputError&) {
      continue;  // a matrix, or something else that is no column
    }
  }
  return columns;
}

}  // namespace aitch
