#include "api/atlas_summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/atlas_files.hpp"
#include "io/result_reader.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

constexpr size_t clusters_said = 15, markers_said = 5;

void say_clusters(Job& job, const Json& summary) {
  const Json& result = summary["clusters"];
  const std::vector<size_t> close = result["nearly_as_good"];
  job.say(fmt::format("Clusters: {}{}", result["count"].get<size_t>(),
                      close.empty() ? "" : fmt::format("; nearly as good were {}", fmt::join(close, ", "))));
  const size_t count = result["clusters"].size();
  for (size_t cluster = 0; cluster < std::min(count, clusters_said); ++cluster) {
    std::vector<std::string> names;
    for (const Json& marker : summary["markers"]["clusters"][cluster]) {
      if (names.size() < markers_said) names.push_back(marker["name"]);
    }
    job.say(fmt::format("  {:>3}: {} rows{}{}", cluster, result["clusters"][cluster]["size"].get<int64_t>(),
                        names.empty() ? "" : ", marked by ", fmt::join(names, ", ")));
  }
  if (count > clusters_said) job.say(fmt::format("  and {} smaller ones", count - clusters_said));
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

void say_atlas(Job& job, const Json& summary, const std::string& folder) {
  const Json& graph = summary["graph"];
  job.say(fmt::format("Neighbours: {} for each row, with recall {:.3f}", graph["k"].get<size_t>(),
                      graph["recall"]["measured"].get<double>()));
  if (graph["structure"]["clear"] == true) job.say("The data has clear structure, beside a shuffled copy of itself");
  say_clusters(job, summary);
  if (const Json& labels = summary["labels"]; !labels.is_null()) {
    job.say(
        fmt::format("Against the labels: neighbours vote right for {:.1f}% of rows, and the clusters have ARI {:.3f}",
                    100 * labels["accuracy"]["mean"].get<double>(), labels["ari"].get<double>()));
  }
  job.say(fmt::format("Done in {:.1f} s; the results are in {}: open report.html",
                      summary["performance"]["seconds"].get<double>(), folder));
}

}  // namespace aitch
