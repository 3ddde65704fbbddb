#include "present/export/result_table.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/bins.hpp"

namespace aitch {
namespace {

class Exporter {
 public:
  Exporter(const Bundle& result, TableWriter& table, size_t batch_bytes)
      : path_(result.name()), reader_(result), table_(table), batch_cells_(batch_bytes / 32) {
    of_queries_ = reader_.has("empty_queries") || reader_.has("query_names");
    own_names_ = of_queries_ ? "query_names" : "sample_names";
    named_ = reader_.has(own_names_);
  }

  void run() {
    std::string kind = reader_.text_attribute("kind");
    if (kind.empty() && reader_.has("alpha")) kind = "model";
    if (kind == "neighbors") return neighbors();
    if (kind == "clusters") return clusters();
    if (kind == "answers") return answers();
    if (kind == "pairs") return pairs();
    if (kind == "model") return model();
    if (kind == "predictions") return predictions();
    if (kind == "matrix") return matrix();
    throw InputError(
        fmt::format("{} is {}; export takes an atlas's folder, neighbours, answers, pairs, clusters, a model, "
                    "predictions or a matrix",
                    path_, kind.empty() ? "not a result of aitch" : "of kind '" + kind + "'"));
  }

 private:
  void require(bool holds, const char* dataset) const {
    if (!holds) throw InputError(fmt::format("{}: /{} does not fit the rest; make the file again", path_, dataset));
  }

  std::vector<int64_t> shape_of(const char* dataset, size_t axes) const {
    std::vector<int64_t> shape = reader_.shape(dataset);
    require(shape.size() == axes, dataset);
    return shape;
  }

  void headings(std::initializer_list<std::string_view> names, bool wanted = true) {
    for (const std::string_view name : names) {
      if (wanted) table_.text(name);
    }
  }

  void start_header() {
    headings({"row"});
    headings({"sample"}, named_);
  }

  /// Calls `load(range)` for each batch of rows, and then `write(place in the batch)` for each of its rows.
  void for_each_row(int64_t rows, size_t columns, const std::function<void(Range)>& load,
                    const std::function<void(size_t)>& write) {
    const size_t step = divide_up(batch_cells_, columns + 1);
    for (size_t first = 0; first < rows; first += step) {
      const Range batch = batch_at(first, step, rows);
      const std::vector<std::string> names = reader_.read_names(own_names_, batch);
      load(batch);
      for (size_t i = 0; i < batch.size(); ++i) {
        row_ = static_cast<int64_t>(first + i);
        if (named_) name_ = names[i];
        write(i);
      }
    }
  }

  void start_row() {
    table_.integer(row_);
    if (named_) table_.text(name_);
  }

  /// The corpus's names of scattered rows, read a page at a time. Empty for -1.
  std::vector<std::string> names_of(std::span<const int64_t> rows) const {
    constexpr int64_t page_rows = 4096;
    if (!reader_.has("sample_names")) return {};
    const int64_t total = shape_of("sample_names", 1)[0];
    std::vector<std::pair<int64_t, size_t>> wanted;
    for (size_t i = 0; i < rows.size(); ++i) wanted.emplace_back(rows[i], i);
    std::ranges::sort(wanted);
    std::vector<std::string> names(rows.size()), page;
    Range held;
    for (const auto& [row, place] : wanted) {
      if (row < 0) continue;
      require(row < total, "sample_names");
      if (!held.contains(row)) page = reader_.read_names("sample_names", held = batch_at(row, page_rows, total));
      names[place] = page[row - held.first];
    }
    return names;
  }

  void neighbors() {
    const std::vector<int64_t> shape = shape_of("indices", 2);
    require(reader_.shape("distances") == shape, "distances");
    start_header();
    headings({"rank", "neighbor_row"});
    headings({"neighbor"}, reader_.has("sample_names"));
    headings({"distance"});
    table_.end_row();
    const size_t k = shape[1];
    std::vector<int64_t> indices;
    std::vector<float> distances;
    std::vector<std::string> names;
    const auto load = [&](Range batch) {
      indices = reader_.read<int64_t>("indices", batch);
      distances = reader_.read<float>("distances", batch);
      names = names_of(indices);
    };
    for_each_row(shape[0], k, load, [&](size_t i) {
      for (size_t place = i * k; place < (i + 1) * k && indices[place] >= 0; ++place) {
        start_row();
        table_.integer(static_cast<int64_t>(place - i * k + 1));
        table_.integer(indices[place]);
        if (!names.empty()) table_.text(names[place]);
        table_.real(distances[place]);
        table_.end_row();
      }
    });
  }

  /// One line for each query, with its neighbours by name if they have any.
  void answers() {
    const std::vector<int64_t> shape = shape_of("indices", 2);
    const size_t k = shape[1];
    const std::vector<std::string> classes = reader_.read_names("class_names");
    const bool labelled = reader_.has("labels"), placed = reader_.has("map");
    require(reader_.shape("distances") == shape, "distances");
    require(!placed || reader_.shape("map") == std::vector<int64_t>{shape[0], 2}, "map");
    start_header();
    headings({"label", "confidence"}, labelled);
    headings({"novelty"});
    headings({"cluster", "x", "y"}, placed);
    for (size_t rank = 1; rank <= k; ++rank)
      headings({fmt::format("neighbor_{}", rank), fmt::format("distance_{}", rank)});
    const std::vector<std::string> cluster_names = reader_.read_names("cluster_names");
    const bool in_tree = reader_.has("paths");
    headings({"path"}, in_tree);
    headings({"name"}, !cluster_names.empty());
    table_.end_row();
    std::vector<std::string> paths;
    std::vector<int64_t> indices;
    std::vector<int32_t> labels, clusters;
    std::vector<float> distances, novelty, confidence, places;
    std::vector<std::string> names;
    const auto load = [&](Range batch) {
      indices = reader_.read<int64_t>("indices", batch);
      distances = reader_.read<float>("distances", batch);
      novelty = reader_.read<float>("novelty", batch);
      names = reader_.read_names("neighbor_names", {batch.first * shape[1], batch.end * shape[1]});
      if (labelled) labels = reader_.read<int32_t>("labels", batch);
      if (labelled) confidence = reader_.read<float>("confidence", batch);
      paths = reader_.read_names("paths", batch);
      if (placed) clusters = reader_.read<int32_t>("clusters", batch);
      if (placed) places = reader_.read<float>("map", batch);
    };
    const auto number_or_blank = [&](int64_t number) { number < 0 ? table_.text("") : table_.integer(number); };
    for_each_row(shape[0], 2 * k, load, [&](size_t i) {
      start_row();
      if (labelled) {
        require(labels[i] < std::ssize(classes), "labels");
        table_.text(labels[i] < 0 ? "unknown" : classes[labels[i]]);
        table_.real(confidence[i]);
      }
      table_.real(novelty[i]);
      if (placed) {
        number_or_blank(clusters[i]);
        table_.real(places[2 * i]);
        table_.real(places[2 * i + 1]);
      }
      for (size_t place = i * k; place < (i + 1) * k; ++place) {
        names.empty() ? number_or_blank(indices[place]) : table_.text(names[place]);
        table_.real(distances[place]);
      }
      if (in_tree) table_.text(paths[i]);
      if (!cluster_names.empty()) table_.text(clusters.at(i) < 0 ? "" : cluster_names.at(clusters[i]));
      table_.end_row();
    });
  }

  void pairs() {
    constexpr size_t usual_pairs_per_row = 100;
    const bool grouped = reader_.has("groups");
    start_header();
    headings({"neighbor_row"});
    headings({"neighbor"}, reader_.has("sample_names"));
    headings({"distance"});
    headings({"group"}, grouped);
    table_.end_row();
    std::vector<int64_t> offsets, indices, groups;
    std::vector<float> distances;
    std::vector<std::string> names;
    const auto load = [&](Range batch) {
      offsets = reader_.read<int64_t>("indptr", {batch.first, batch.end + 1});
      require(offsets[0] >= 0 && std::ranges::is_sorted(offsets), "indptr");
      indices = reader_.read<int64_t>("indices", {offsets[0], offsets.back()});
      distances = reader_.read<float>("distances", {offsets[0], offsets.back()});
      names = names_of(indices);
      if (grouped) groups = reader_.read<int64_t>("groups", batch);
    };
    for_each_row(std::max<int64_t>(shape_of("indptr", 1)[0] - 1, 0), usual_pairs_per_row, load, [&](size_t i) {
      for (int64_t pair = offsets[i] - offsets[0]; pair < offsets[i + 1] - offsets[0]; ++pair) {
        start_row();
        table_.integer(indices[pair]);
        if (!names.empty()) table_.text(names[pair]);
        table_.real(distances[pair]);
        if (grouped) table_.integer(groups[i]);
        table_.end_row();
      }
    });
  }

  void clusters() {
    const std::vector<int64_t> shape = shape_of("assignments", 1), medoids = reader_.read<int64_t>("medoids");
    require(reader_.shape("distances") == shape, "distances");
    std::vector<std::string> names = reader_.read_names("medoid_names");
    if (names.empty()) names = names_of(medoids);
    require(names.empty() || names.size() == medoids.size(), "medoid_names");
    const bool named = named_ && !names.empty();
    start_header();
    headings({"cluster", "medoid_row"});
    headings({"medoid"}, named);
    headings({"distance"});
    table_.end_row();
    std::vector<int32_t> assignments;
    std::vector<float> distances;
    const auto load = [&](Range batch) {
      assignments = reader_.read<int32_t>("assignments", batch);
      distances = reader_.read<float>("distances", batch);
    };
    for_each_row(shape[0], 2, load, [&](size_t i) {
      const int32_t cluster = assignments[i];
      require(cluster < std::ssize(medoids), "assignments");
      start_row();
      if (cluster < 0) {
        headings({"", ""});
      } else {
        table_.integer(cluster);
        table_.integer(medoids[cluster]);
      }
      if (named) table_.text(cluster < 0 ? "" : names[cluster]);
      table_.real(distances[i]);
      table_.end_row();
    });
  }

  void model() {
    const std::vector<double> alpha = reader_.read<double>("alpha"), lambda = reader_.read<double>("lambda");
    require(alpha.size() == lambda.size(), "lambda");
    const Bins bins = read_bins(reader_, path_, alpha.size());
    headings({"bin"});
    headings({"feature"}, !bins.names.empty());
    headings({"description"}, !bins.descriptions.empty());
    headings({"alpha", "lambda"});
    table_.end_row();
    for (size_t bin = 0; bin < alpha.size(); ++bin) {
      table_.integer(static_cast<int64_t>(bin));
      if (!bins.names.empty()) table_.text(bins.names[bin]);
      if (!bins.descriptions.empty()) table_.text(bins.descriptions[bin]);
      table_.real(alpha[bin]);
      table_.real(lambda[bin]);
      table_.end_row();
    }
  }

  void predictions() {
    const int64_t rows = shape_of("labels", 1)[0];
    const std::vector<std::string> classes = reader_.read_names("class_names");
    require(reader_.shape("scores") == std::vector{rows, std::ssize(classes)}, "scores");
    start_header();
    const bool holdout = reader_.has("holdout_rows");
    headings({"held_out"}, holdout);
    headings({"label"});
    for (const std::string& name : classes) table_.text("score_" + name);
    table_.end_row();
    std::vector<int32_t> labels;
    std::vector<float> scores;
    std::vector<int64_t> held_out;  // ascending; the next few
    int64_t held_out_before = 0;
    const auto load = [&](Range batch) {
      labels = reader_.read<int32_t>("labels", batch);
      scores = reader_.read<float>("scores", batch);
      if (!holdout) return;
      held_out = reader_.read<int64_t>("holdout_rows",
                                       batch_at(held_out_before, batch.size(), shape_of("holdout_rows", 1)[0]));
      held_out_before += std::ranges::lower_bound(held_out, batch.end) - held_out.begin();
    };
    for_each_row(rows, classes.size(), load, [&](size_t i) {
      require(labels[i] < std::ssize(classes), "labels");
      start_row();
      if (holdout) table_.integer(std::ranges::binary_search(held_out, row_) ? 1 : 0);
      table_.text(labels[i] < 0 ? "" : classes[labels[i]]);
      for (size_t column = 0; column < classes.size(); ++column) table_.real(scores[i * classes.size() + column]);
      table_.end_row();
    });
  }

  /// With an empty corner, as pandas, R and scikit-bio read a distance matrix.
  void matrix() {
    const std::vector<int64_t> shape = shape_of("X", 2);
    const size_t columns = shape[1];
    const std::vector<std::string> names = reader_.read_names("sample_names");
    require(names.empty() || names.size() == columns, "sample_names");
    headings({""});
    for (int64_t column = 0; column < columns; ++column)
      names.empty() ? table_.integer(column) : table_.text(names[column]);
    table_.end_row();
    std::vector<float> values;
    const auto load = [&](Range batch) { values = reader_.read<float>("X", batch); };
    for_each_row(shape[0], columns, load, [&](size_t i) {
      named_ ? table_.text(name_) : table_.integer(row_);
      for (size_t column = 0; column < columns; ++column) table_.real(values[i * columns + column]);
      table_.end_row();
    });
  }

  std::string path_;
  Bundle reader_;
  TableWriter& table_;
  size_t batch_cells_;
  bool of_queries_ = false, named_ = false;
  std::string own_names_;  // the dataset that names the result's rows
  int64_t row_ = 0;        // being written
  std::string name_;
};

}  // namespace

void export_result(const Bundle& result, TableWriter& table, size_t batch_bytes) {
  Exporter(result, table, batch_bytes).run();
}

}  // namespace aitch
