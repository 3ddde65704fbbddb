#include "present/export/qiime.hpp"

#include <unordered_set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "present/field.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

/// Turns names into QIIME 2's identifiers, which are distinct and are never quoted.
class Identifiers {
 public:
  Identifiers(std::string origin, QiimeOutcome& outcome) : origin_(std::move(origin)), outcome_(outcome) {}

  std::string add(const std::string& name) {
    std::string id = name;
    std::ranges::replace_if(
        id, [](unsigned char letter) { return letter < ' '; }, ' ');
    id = std::string(trimmed(id));
    if (id.empty() || (std::string_view("=+-@#\"").find(id[0]) != std::string_view::npos && !parse_number(id))) {
      id.insert(0, "'");
    }
    if (!seen_.insert(id).second) {
      throw InputError(fmt::format("{} has two rows named {}, and QIIME 2 needs distinct names", origin_, shown(name)));
    }
    ++outcome_.samples;
    outcome_.renamed += id == name ? 0 : 1;
    return id;
  }

 private:
  std::string origin_;
  QiimeOutcome& outcome_;
  std::unordered_set<std::string> seen_;
};

}  // namespace

QiimeOutcome write_qiime_metadata(const AtlasTables& atlas, std::ostream& out) {
  constexpr size_t batch_rows = 4096;
  QiimeOutcome outcome;
  Identifiers ids(atlas.name(), outcome);
  out << "sample-id\taitch_cluster\taitch_x\taitch_y\n#q2:types\tcategorical\tnumeric\tnumeric\n";
  for (size_t first = 0; first < atlas.rows(); first += batch_rows) {
    const Range batch = batch_at(first, batch_rows, atlas.rows());
    const std::vector<std::string> names = atlas.names(batch);
    const std::vector<int32_t> clusters = atlas.read_codes(atlas.clusters, "assignments", batch, atlas.cluster_count());
    const std::vector<float> places = atlas.read<float>(atlas.map, "X", batch, 2);
    for (size_t i = 0; i < batch.size(); ++i) {
      out << ids.add(names[i])
          << (clusters[i] < 0 ? "\t\t\t\n"
                              : fmt::format("\t{}\t{}\t{}\n", clusters[i], places[2 * i], places[2 * i + 1]));
    }
  }
  return outcome;
}

QiimeOutcome write_qiime_distances(const Bundle& reader, std::ostream& out, size_t memory_bytes) {
  if (reader.text_attribute("kind") != "matrix" || reader.has("empty_queries") ||
      !reader.number_attribute("diffusion_time").empty()) {
    throw InputError(fmt::format(
        "{} holds no distances among one set of rows; `qiime` takes an atlas's folder, or what aitch kernel writes "
        "without queries or a diffusion time",
        reader.name()));
  }
  const std::vector<int64_t> shape = reader.shape("X"), empty_rows = reader.read<int64_t>("empty_rows");
  const std::vector<std::string> names = reader.read_names("sample_names");
  if (shape.size() != 2 || shape[0] != shape[1] || !(names.empty() || names.size() == shape[0])) {
    throw InputError(fmt::format("{} is damaged; make it again", reader.name()));
  }
  const int64_t side = shape[0];
  if (static_cast<double>(side) * static_cast<double>(side) * 2 * sizeof(float) > static_cast<double>(memory_bytes)) {
    throw MemoryShortage(fmt::format("the distances of {} rows do not fit; raise `memory`, or use fewer rows", side));
  }
  const std::vector<float> distances = reader.read<float>("X");
  QiimeOutcome outcome{.empty = std::ssize(empty_rows)};
  const Json summary = reader.summary();
  outcome.depth_ratio = report::Field(summary)["depth_ratio"].number();
  Identifiers identifiers(reader.name(), outcome);
  std::vector<int64_t> rows;
  std::vector<std::string> ids;
  for (int64_t row = 0; row < side; ++row) {
    if (std::ranges::binary_search(empty_rows, row)) continue;
    rows.push_back(row);
    ids.push_back(identifiers.add(names.empty() ? std::to_string(row) : names[row]));
  }
  out << fmt::format("\t{}\n", fmt::join(ids, "\t"));
  std::vector<float> line(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    std::ranges::transform(rows, line.begin(), [&, row = rows[i]](int64_t other) {
      return row == other ? 0 : distances[std::min(row, other) * side + std::max(row, other)];
    });
    out << fmt::format("{}\t{}\n", ids[i], fmt::join(line, "\t"));
  }
  return outcome;
}

}  // namespace aitch
