#include "api/atlas_summary.hpp"

#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "annotate/view.hpp"
#include "api/atlas_files.hpp"
#include "formats/text.hpp"
#include "io/columns.hpp"
#include "io/hdf5_columns.hpp"
#include "io/result_reader.hpp"
#include "kernels/random.hpp"
#include "report/findings.hpp"
#include "report/html.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

constexpr size_t clusters_said = 10, markers_said = 5, line_width = 100;
constexpr size_t witness_rows = 32;  // by whose counts `export --into` knows the data again
constexpr const char* annotations_name = "annotations.h5";

/// Annotations follow the labels, which decide nothing, so any atlas may replace those of another.
Identity annotations_identity() { return Identity().set("the command", "atlas"); }

/// Collective.
AtlasRows read_atlas_rows(Job& job, Input& input, std::span<const int32_t> assignments, const ResultFolder& folder,
                          const Json& clusters) {
  AtlasRows rows{assignments};
  job.comm().agree([&] {
    const std::string map_path = folder.path_to("map.h5"), clusters_path = folder.path_to("clusters.h5");
    rows.places = ResultReader(map_path).read<float>("X", input.corpus().my_rows());
    require_whole(rows.places.size() == 2 * assignments.size(), map_path);
    rows.alternatives = ResultReader(clusters_path).read<int32_t>("alternatives", input.corpus().my_rows());
    const report::Field summary(clusters);
    const int64_t count = std::ssize(summary["clusters"].items());
    require_whole(count > 0 && rows.alternatives.size() == assignments.size() * summary["tried"].items().size() &&
                      std::ranges::all_of(assignments, [&](int32_t cluster) { return cluster < count; }),
                  clusters_path);
  });
  return rows;
}

Identity rows_identity(Input& input) { return input.identity().only({"the data", "the names' checksum"}); }

/// What an earlier atlas of the same rows was given from elsewhere.
struct EarlierColumns {
  std::vector<NamedColumn> metadata;
  NamedColumn labels;
  bool labels_were_named = false;
};

EarlierColumns find_earlier_columns(const ResultFolder& folder, const Identity& rows) {
  if (std::error_code ignored; !std::filesystem::exists(folder.path_to(annotations_name), ignored)) return {};
  const hdf5::File file(folder.path_to(annotations_name));
  std::vector<NamedColumn> columns = stored_columns(file);
  std::vector<double> roles = file.number_attribute("roles", "columns");
  Identity theirs(file.text_attribute("rows"));
  EarlierColumns earlier{.labels_were_named = file.text_attribute("labels") == "named"};
  if (theirs.text().empty()) {  // before release 0.3, only the index said that there were labels, which came first
    const ResultReader index(folder.path_to("index.h5"));
    theirs = Identity(index.text_attribute("identity")).only({"the data", "the names' checksum"});
    const bool labelled =
        !columns.empty() && index.has("class_names") && columns[0].heading.order == index.read_names("class_names");
    roles.assign(columns.size(), static_cast<double>(RowColumn::Role::own));
    if (labelled) roles[0] = static_cast<double>(RowColumn::Role::labels);
  }
  if (!rows.difference_from(theirs).empty()) return {};
  for (size_t place = 0; place < std::min(columns.size(), roles.size()); ++place) {
    const auto role = static_cast<RowColumn::Role>(roles[place]);
    if (role == RowColumn::Role::labels) earlier.labels = columns[place];
    if (role == RowColumn::Role::metadata) earlier.metadata.push_back(columns[place]);
  }
  return earlier;
}

/// Collective. They are kept for queries and exports, but a report shows only what its own command names.
void keep_earlier_columns(Job& job, Input& input, const DatasetOptions& options, const ResultFolder& folder) {
  Dataset& dataset = input.dataset();
  const Identity rows = rows_identity(input);
  std::optional<ColumnBuilder> labels;
  std::vector<ColumnBuilder> metadata;
  try {
    job.comm().agree([&] {
      EarlierColumns earlier = find_earlier_columns(folder, rows);
      earlier.labels.heading.keep_unused = true;
      const bool outranked = dataset.labels_were_named || (dataset.has_labels() && !earlier.labels_were_named);
      if (earlier.labels.values && !outranked) labels.emplace(earlier.labels, dataset.my_rows);
      if (!options.metadata_file.empty()) return;
      for (const NamedColumn& column : earlier.metadata) metadata.emplace_back(column, dataset.my_rows);
    });
  } catch (const InputError&) {
    if (job.settings().force) return;
    throw;
  }
  const auto place = [&](const RowColumn& column) {
    return std::ranges::find(dataset.columns, column.name, &RowColumn::name);
  };
  if (labels) {
    RowColumn kept = std::move(*labels).finish_as_labels(QuietContext(job.context()), {}, true);
    job.monitor().tell(fmt::format("the labels {} of the earlier atlas are kept", shown(kept.name)));
    kept.shown = place(kept) != dataset.columns.end() && place(kept)->shown;
    if (dataset.has_labels()) dataset.columns[0].role = RowColumn::Role::own;
    if (place(kept) != dataset.columns.end()) dataset.columns.erase(place(kept));
    dataset.columns.insert(dataset.columns.begin(), std::move(kept));
    dataset.labels_were_named = true;
  }
  for (ColumnBuilder& builder : metadata) {
    RowColumn kept = std::move(builder).finish(QuietContext(job.context()));
    kept.role = RowColumn::Role::metadata;
    if (place(kept) == dataset.columns.end()) dataset.columns.push_back(std::move(kept));
  }
}

/// Breaks lines between words.
void say_paragraph(Job& job, std::string_view text) {
  while (text.size() > line_width) {
    const size_t space = text.rfind(' ', line_width);
    if (space == std::string_view::npos) break;
    job.say(std::string(text.substr(0, space)));
    text.remove_prefix(space + 1);
  }
  job.say(std::string(text));
}

void say_clusters(Job& job, report::Field summary) {
  const std::vector<report::Field> clusters = summary["clusters"]["clusters"].items();
  job.say("\n  cluster       rows  markers");
  for (size_t cluster = 0; cluster < std::min(clusters.size(), clusters_said); ++cluster) {
    std::string line = fmt::format("  {:>7} {:>10} ", cluster, report::counted(clusters[cluster]["size"]));
    const char* joint = " ";
    for (const std::string& name : report::marker_names(summary, cluster, markers_said)) {
      if (line.size() + name.size() + 2 > line_width) break;
      line.append(std::exchange(joint, ", ")).append(name);
    }
    job.say(line);
  }
  if (clusters.size() > clusters_said) job.say(fmt::format("  and {} more", clusters.size() - clusters_said));
  job.say("");
}

/// As a shell would need it.
std::string quoted_path(const std::string& path) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("_-./", c) != nullptr; };
  return std::ranges::all_of(path, is_plain) ? path : "'" + boost::replace_all_copy(path, "'", R"('\'')") + "'";
}

}  // namespace

Json score_against_labels(Job& job, Input& input, const std::string& graph_path, std::span<const int32_t> assignments) {
  if (!input.dataset().has_labels()) return nullptr;
  const auto phase = job.monitor().phase("score");
  Communicator& comm = job.comm();
  NeighborLists lists;
  comm.agree([&] {
    const ResultReader reader(graph_path);
    lists = NeighborLists(assignments.size(), reader.shape("indices").back());
    const std::vector<int64_t> indices = reader.read<int64_t>("indices", input.corpus().my_rows());
    require_whole(indices.size() == lists.entries().size() &&
                      std::ranges::all_of(indices, [&](int64_t row) { return row < input.corpus().source().rows(); }),
                  graph_path);
    std::ranges::transform(indices, lists.entries().begin(), [](int64_t row) { return Neighbor(0, row); });
  });
  std::vector<int32_t> labels = input.dataset().columns[0].codes;
  for (size_t row = 0; row < labels.size(); ++row) labels[row] = assignments[row] < 0 ? -1 : labels[row];
  const Estimate accuracy =
      estimate_mean(comm, vote_outcomes(comm, lists, input.corpus().row_owners(), labels, labels));
  const ClusterScores scores = score_clusters(comm, labels, assignments);
  return {{"accuracy", {{"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}}},
          {"ari", scores.ari},
          {"nmi", scores.nmi}};
}

void prepare_annotations(Job& job, Input& input, const DatasetOptions& options, std::span<const std::string> show,
                         const ResultFolder& folder) {
  job.check_replacement(folder.path_to(annotations_name), annotations_identity());
  keep_earlier_columns(job, input, options, folder);
  std::vector<RowColumn>& columns = input.dataset().columns;
  std::vector<std::string> names;
  for (const RowColumn& column : columns) names.push_back(column.name);
  mark_shown(show, names, [&](size_t place) { columns[place].shown = true; });
}

void annotate_atlas(Job& job, Input& input, std::span<const int32_t> assignments, const ResultFolder& folder,
                    Json& parts) {
  const auto phase = job.monitor().phase("describe");
  Json view;
  describe_atlas(job.context(), input.corpus(), input.dataset(),
                 read_atlas_rows(job, input, assignments, folder, parts["clusters"]), parts, view);
  folder.write_view(view);

  const Screening& screening = input.screening();
  const Sample witnesses = input.corpus().sample(witness_rows, random_key(0, "atlas.witnesses"));
  const Counts counts = witnesses.counts.with_layout(true);
  ResultWriter writer(job.comm(), folder.path_to(annotations_name),
                      job.provenance("atlas annotations", annotations_identity()));
  writer.attribute("rows", rows_identity(input).text());
  writer.attribute("labels", input.dataset().labels_were_named ? "named" : "found");
  writer.add_sharded<double>("totals", screening.totals);
  writer.add_sharded<uint8_t>("left_out",
                              {reinterpret_cast<const uint8_t*>(screening.verdicts.data()), screening.verdicts.size()});
  writer.add_replicated<int64_t>("witnesses/rows", witnesses.row_numbers);
  writer.add_replicated<double>("witnesses/data", counts.values);
  writer.add_replicated<int32_t>("witnesses/indices", counts.indices);
  writer.add_replicated<int64_t>("witnesses/indptr", counts.offsets);
  add_columns(writer, input.dataset().columns);
  writer.commit();
}

void say_atlas(Job& job, const Json& whole, const std::string& folder) {
  const report::Field summary(whole);
  const std::vector<std::string> findings = report::main_findings(summary);
  say_paragraph(job, findings.front());
  say_clusters(job, summary);
  say_paragraph(job, findings.back());
  if (const report::Field labels = summary["labels"]; labels.present()) {
    job.say(fmt::format("A row's neighbours vote for its own label {:.1f}% of the time; the clusters' ARI is {:.3f}.",
                        100 * labels["accuracy"]["mean"].number(), labels["ari"].number()));
  }
  for (const std::string& caution : report::cautions(summary)) say_paragraph(job, caution);
  job.say(fmt::format("\nDone in {:.1f} s. Next:", summary["performance"]["seconds"].number()));
  job.say(fmt::format("  See the map and the markers:  open {} in a browser",
                      (std::filesystem::path(folder) / "report.html").string()));
  job.say(fmt::format("  Take the results with you:    aitch export {} -o clusters.csv (or -o atlas.h5ad)",
                      quoted_path(folder)));
  job.say("  Get more or fewer clusters:   repeat this command with `clusters` K `force`");
}

}  // namespace aitch
