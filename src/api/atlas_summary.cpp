#include "api/atlas_summary.hpp"

#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "annotate/view.hpp"
#include "api/atlas_files.hpp"
#include "io/result_reader.hpp"
#include "report/findings.hpp"
#include "report/html.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

constexpr size_t clusters_said = 10, markers_said = 5, line_width = 100;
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
  std::vector<int32_t> labels = input.dataset().labels;
  for (size_t row = 0; row < labels.size(); ++row) labels[row] = assignments[row] < 0 ? -1 : labels[row];
  const Estimate accuracy =
      estimate_mean(comm, vote_outcomes(comm, lists, input.corpus().row_owners(), labels, labels));
  const ClusterScores scores = score_clusters(comm, labels, assignments);
  return {{"accuracy", {{"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}}},
          {"ari", scores.ari},
          {"nmi", scores.nmi}};
}

Metadata prepare_annotations(Job& job, Input& input, const DatasetOptions& options, const std::string& metadata_file,
                             const ResultFolder& folder) {
  job.check_replacement(folder.path_to(annotations_name), annotations_identity());
  return read_metadata(job.context(), options, metadata_file, input.dataset(), input.corpus().my_rows());
}

void annotate_atlas(Job& job, Input& input, const Metadata& metadata, std::span<const int32_t> assignments,
                    const ResultFolder& folder, Json& parts) {
  const auto phase = job.monitor().phase("describe");
  Json view;
  const std::vector<double> totals =
      describe_atlas(job.context(), input.corpus(), input.dataset(), metadata,
                     read_atlas_rows(job, input, assignments, folder, parts["clusters"]), parts, view);
  folder.write_view(view);

  ResultWriter writer(job.comm(), folder.path_to(annotations_name),
                      job.provenance("atlas annotations", annotations_identity()));
  writer.add_sharded<double>("totals", totals);
  std::vector<std::string> names;
  for (const MetadataColumn& column : metadata.columns) {
    const std::string group = fmt::format("columns/{}/", names.size());
    names.push_back(column.name);
    if (column.is_numeric()) {
      writer.add_sharded<double>(group + "numbers", column.numbers);
    } else {
      writer.add_sharded<int32_t>(group + "codes", column.codes);
      writer.add_replicated_names(group + "categories", column.categories);
    }
  }
  if (!names.empty()) writer.add_replicated_names("column_names", names);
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
