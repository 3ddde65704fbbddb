#include "present/export/atlas_tables.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "index/cluster_names.hpp"

namespace aitch {

AtlasTables::AtlasTables(const Collection& atlas)
    : graph(atlas.part("graph")),
      map(atlas.part("map")),
      clusters(atlas.part("clusters")),
      markers(atlas.part("markers")),
      annotations(atlas.part("annotations")),
      cluster_names(aitch::cluster_names(atlas)),
      name_(atlas.name),
      cluster_count_(clusters.read<int64_t>("medoids").size()) {
  const std::vector<int64_t> shape = clusters.shape("assignments");
  require(shape.size() == 1, "assignments");
  rows_ = shape[0];
}

void AtlasTables::require(bool fits, const std::string& dataset) const {
  if (fits) return;
  throw InputError(
      fmt::format("{}: /{} does not fit the rest of the atlas; make it again in a new folder", name_, dataset));
}

std::vector<std::string> AtlasTables::names(Range range) const {
  if (has_names()) return clusters.read_names("sample_names", range);
  std::vector<std::string> numbers;
  for (int64_t row = range.first; row < range.end; ++row) numbers.push_back(std::to_string(row));
  return numbers;
}

std::vector<AtlasTables::Column> AtlasTables::metadata() const {
  const std::vector<std::string> headings = annotations.read_names("column_names");
  std::vector<Column> columns;
  for (size_t place = 0; place < headings.size(); ++place) {
    const std::string group = fmt::format("columns/{}/", place);
    std::vector<std::string> categories = annotations.read_names(group + "categories");
    const std::string dataset = fmt::format("{}{}", group,
                                            annotations.has(group + "texts") ? "texts"
                                            : categories.empty()             ? "numbers"
                                                                             : "codes");
    columns.push_back({headings[place], dataset, std::move(categories)});
  }
  return columns;
}

std::vector<std::string> AtlasTables::left_out_reasons() {
  return {"empty", "too few counts", "no bin in common", "not chosen"};
}

std::vector<int32_t> AtlasTables::left_out(Range range) const {
  const bool stated = annotations.has("left_out");  // before release 0.3, only empty rows were
  std::vector<int32_t> codes = stated ? read_codes(annotations, "left_out", range, left_out_reasons().size() + 1)
                                      : read_codes(clusters, "assignments", range, cluster_count_);
  for (int32_t& code : codes) code = stated ? code - 1 : code < 0 ? 0 : -1;
  return codes;
}

std::vector<int32_t> AtlasTables::read_codes(const Bundle& file, const std::string& name, Range range,
                                             size_t count) const {
  std::vector<int32_t> codes = read<int32_t>(file, name, range);
  require(std::ranges::all_of(codes, [&](int32_t code) { return code == -1 || code < count; }), name);
  return codes;
}

}  // namespace aitch
