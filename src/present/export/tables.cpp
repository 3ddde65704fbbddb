#include "present/export/tables.hpp"
#include "core/error.hpp"
#include "index/row_tree.hpp"

namespace aitch {
namespace {

/// A batch of one metadata column.
class MetadataCells {
 public:
  MetadataCells(const AtlasTables& atlas, const AtlasTables::Column& column, Range batch)
      : categories_(column.categories) {
    if (column.has_texts()) {
      texts_ = atlas.annotations.read_names(column.dataset, batch);
    } else if (categories_.empty()) {
      numbers_ = atlas.read<double>(atlas.annotations, column.dataset, batch);
    } else {
      codes_ = atlas.read_codes(atlas.annotations, column.dataset, batch, categories_.size());
    }
  }

  void write(size_t row, TableWriter& table) const {
    if (!texts_.empty()) return table.text(texts_[row]);
    categories_.empty() ? table.real(numbers_[row]) : table.text(codes_[row] < 0 ? "" : categories_[codes_[row]]);
  }

 private:
  std::span<const std::string> categories_;
  std::vector<int32_t> codes_;
  std::vector<double> numbers_;
  std::vector<std::string> texts_;
};

}  // namespace

void write_row_table(const AtlasTables& atlas, TableWriter& table, size_t batch_bytes) {
  std::vector<std::string> headings{"row", "sample", "cluster", "map_x", "map_y", "total"};
  const bool named = atlas.has_names();
  if (!named) std::erase(headings, "sample");
  const std::vector<AtlasTables::Column> columns = atlas.metadata();
  std::vector<std::string> last{"path", "name", "left_out"};
  if (atlas.cluster_names.empty()) std::erase(last, "name");
  for (const AtlasTables::Column& column : columns) {
    std::string name = column.name;
    while (std::ranges::count(last, name) > 0 || std::ranges::count(headings, name) > 0) name.insert(0, "metadata_");
    headings.push_back(name);
  }
  headings.insert(headings.end(), last.begin(), last.end());
  const std::vector<std::string> paths = RowTree(atlas.clusters, {}).paths().back();
  const std::vector<std::string> reasons = AtlasTables::left_out_reasons();
  for (const std::string& heading : headings) table.text(heading);
  table.end_row();

  const size_t step = divide_up(batch_bytes, 32 * headings.size());
  for (size_t first = 0; first < atlas.rows(); first += step) {
    const Range batch = batch_at(first, step, atlas.rows());
    const std::vector<std::string> names = atlas.names(batch);
    const std::vector<int32_t> clusters = atlas.read_codes(atlas.clusters, "assignments", batch, atlas.cluster_count());
    const std::vector<float> places = atlas.read<float>(atlas.map, "X", batch, 2);
    const std::vector<double> totals = atlas.read<double>(atlas.annotations, "totals", batch);
    const std::vector<int32_t> left_out = atlas.left_out(batch);
    const std::vector<int32_t> leaves = RowTree(atlas.clusters, batch).clusters.back();
    std::vector<MetadataCells> cells;
    cells.reserve(columns.size());
    for (const AtlasTables::Column& column : columns) cells.emplace_back(atlas, column, batch);
    for (size_t i = 0; i < batch.size(); ++i) {
      table.integer(static_cast<int64_t>(first + i));
      if (named) table.text(names[i]);
      clusters[i] < 0 ? table.text("") : table.integer(clusters[i]);
      table.real(places[2 * i]);
      table.real(places[2 * i + 1]);
      table.real(totals[i]);
      for (const MetadataCells& column : cells) column.write(i, table);
      table.text(leaves[i] < 0 ? "" : paths[leaves[i]]);
      if (!atlas.cluster_names.empty()) table.text(clusters[i] < 0 ? "" : atlas.cluster_names[clusters[i]]);
      table.text(left_out[i] < 0 ? "" : reasons[left_out[i]]);
      table.end_row();
    }
  }
}

void write_marker_table(const AtlasTables& atlas, TableWriter& table, bool against_siblings) {
  const std::string group = against_siblings ? "against_siblings/" : "";
  if (!atlas.markers.has(group + "bins") && against_siblings)
    throw InputError(atlas.name() + " is from a release that made no tree; make it anew with `force`");
  const std::vector<int64_t> shape = atlas.markers.shape(group + "bins"),
                             bins = atlas.markers.read<int64_t>(group + "bins");
  std::vector<std::string> paths;
  for (const std::vector<std::string>& level : RowTree(atlas.clusters, {}).paths())
    paths.insert(paths.end(), level.begin(), level.end());
  atlas.require(shape.size() == 2 && shape[0] == (against_siblings ? paths.size() : atlas.cluster_count()), "bins");
  const bool named = !against_siblings && !atlas.cluster_names.empty();
  for (const char* heading : {against_siblings ? "path" : "cluster", "rank", "bin"}) table.text(heading);
  std::vector<std::vector<std::string>> texts;
  for (const auto& [heading, dataset] :
       {std::pair{"feature", "feature_names"}, {"description", "feature_descriptions"}}) {
    if (!atlas.markers.has(dataset)) continue;
    table.text(heading);
    atlas.require(
        std::ssize(texts.emplace_back(atlas.markers.read_names(dataset))) > (bins.empty() ? 0 : std::ranges::max(bins)),
        dataset);
  }
  std::vector<std::vector<float>> figures;
  for (const std::string dataset : {"effects", "rows_inside", "rows_outside", "mean_inside", "mean_outside"}) {
    table.text(dataset == "effects" ? "effect" : dataset);
    atlas.require(figures.emplace_back(atlas.markers.read<float>(group + dataset)).size() == bins.size(), dataset);
  }
  if (named) table.text("name");
  table.end_row();
  for (int64_t place = 0; place < std::ssize(bins); ++place) {
    if (bins[place] < 0) continue;
    against_siblings ? table.text(paths[place / shape[1]]) : table.integer(place / shape[1]);
    for (const int64_t number : {place % shape[1] + 1, bins[place]}) table.integer(number);
    for (const std::vector<std::string>& names : texts) table.text(names[bins[place]]);
    for (const std::vector<float>& values : figures) table.real(values[place]);
    if (named) table.text(atlas.cluster_names[place / shape[1]]);
    table.end_row();
  }
}

}  // namespace aitch
