#include "export/atlas_folder.hpp"

#include <fmt/core.h>

#include "core/error.hpp"

namespace aitch {

AtlasFolder::AtlasFolder(std::string path)
    : graph(path + "/graph.h5"),
      map(path + "/map.h5"),
      clusters(path + "/clusters.h5"),
      markers(path + "/markers.h5"),
      annotations(path + "/annotations.h5"),
      path_(std::move(path)),
      cluster_count_(clusters.read<int64_t>("medoids").size()) {
  const std::vector<int64_t> shape = clusters.shape("assignments");
  require(shape.size() == 1, "assignments");
  rows_ = shape[0];
}

void AtlasFolder::require(bool fits, const std::string& dataset) const {
  if (fits) return;
  throw InputError(
      fmt::format("{}: /{} does not fit the rest of the atlas; make it again in a new folder", path_, dataset));
}

std::vector<std::string> AtlasFolder::names(Range range) const {
  if (has_names()) return clusters.read_names("sample_names", range);
  std::vector<std::string> numbers;
  for (int64_t row = range.first; row < range.end; ++row) numbers.push_back(std::to_string(row));
  return numbers;
}

std::vector<AtlasFolder::Column> AtlasFolder::metadata() const {
  const std::vector<std::string> headings = annotations.read_names("column_names");
  std::vector<Column> columns;
  for (size_t place = 0; place < headings.size(); ++place) {
    const std::string group = fmt::format("columns/{}/", place);
    std::vector<std::string> categories = annotations.read_names(group + "categories");
    const std::string dataset = group + (annotations.has(group + "texts") ? "texts"
                                         : categories.empty()             ? "numbers"
                                                                          : "codes");
    columns.push_back({headings[place], dataset, std::move(categories)});
  }
  return columns;
}

std::vector<std::string> AtlasFolder::left_out_reasons() { return {"empty", "too few counts", "no bin in common"}; }

std::vector<int32_t> AtlasFolder::left_out(Range range) const {
  const bool stated = annotations.has("left_out");  // before release 0.3, only empty rows were
  std::vector<int32_t> codes = stated ? read_codes(annotations, "left_out", range, left_out_reasons().size() + 1)
                                      : read_codes(clusters, "assignments", range, cluster_count_);
  for (int32_t& code : codes) code = stated ? code - 1 : code < 0 ? 0 : -1;
  return codes;
}

std::vector<int32_t> AtlasFolder::read_codes(const ResultReader& file, const std::string& name, Range range,
                                             size_t count) const {
  std::vector<int32_t> codes = read<int32_t>(file, name, range);
  require(std::ranges::all_of(codes, [&](int32_t code) { return code == -1 || code < count; }), name);
  return codes;
}

}  // namespace aitch
