#include "present/tables.hpp"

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
  for (const AtlasTables::Column& column : columns) {
    std::string name = column.name;
    while (name == "left_out" || std::ranges::count(headings, name) > 0) name.insert(0, "metadata_");
    headings.push_back(name);
  }
  headings.emplace_back("left_out");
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
      table.text(left_out[i] < 0 ? "" : reasons[left_out[i]]);
      table.end_row();
    }
  }
}

void write_marker_table(const AtlasTables& atlas, TableWriter& table) {
  const std::vector<int64_t> shape = atlas.markers.shape("bins"), bins = atlas.markers.read<int64_t>("bins");
  atlas.require(shape.size() == 2, "bins");
  for (const char* heading : {"cluster", "rank", "bin"}) table.text(heading);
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
    atlas.require(figures.emplace_back(atlas.markers.read<float>(dataset)).size() == bins.size(), dataset);
  }
  table.end_row();
  for (int64_t place = 0; place < std::ssize(bins); ++place) {
    if (bins[place] < 0) continue;
    for (const int64_t number : {place / shape[1], place % shape[1] + 1, bins[place]}) table.integer(number);
    for (const std::vector<std::string>& names : texts) table.text(names[bins[place]]);
    for (const std::vector<float>& values : figures) table.real(values[place]);
    table.end_row();
  }
}

}  // namespace aitch
