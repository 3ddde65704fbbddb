#include "medoids/cluster_result.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "medoids/characteristic.hpp"
#include "scores/scoring.hpp"
#include "store/metric_file.hpp"

namespace aitch {
namespace {

constexpr size_t listed_bins = 8;
constexpr size_t printed_bins = 4;
constexpr size_t printed_clusters = 20;

Json describe_clusters(const Context& context, const Input& input, const Shard& shard, const Metric& metric,
                       const MedoidRows& medoids, const Assignment& assignment) {
  const size_t count = medoids.rows.size();
  const auto bins = characteristic_bins(context.comm, shard, metric, assignment.clusters, count, listed_bins);
  Json clusters = Json::array();
  for (size_t cluster = 0; cluster < count; ++cluster) {
    std::vector<std::string> names;
    std::string printed;
    for (const int32_t bin : bins[cluster]) {
      names.push_back(input.bin_name(bin));
      if (names.size() <= printed_bins) printed += (printed.empty() ? "; most of " : ", ") + names.back();
    }
    clusters.push_back({{"size", assignment.sizes[cluster]},
                        {"medoid", medoids.rows[cluster]},
                        {"medoid_name", medoids.names[cluster]},
                        {"bins", bins[cluster]},
                        {"bin_names", names}});
    if (cluster >= printed_clusters) continue;
    context.monitor.say(fmt::format("  {:>3}: {} rows around {}{}", cluster, assignment.sizes[cluster],
                                    medoids.names[cluster], printed));
  }
  if (count > printed_clusters)
    context.monitor.say(fmt::format("  and {} more, in the result's summary", count - printed_clusters));
  return clusters;
}

}  // namespace

MedoidRows read_medoids(const Bundle& reader, size_t point_bins) {
  MedoidRows medoids{reader.read<int64_t>("medoids"), reader.read_names("medoid_names"), Points(point_bins, true)};
  Points& points = medoids.points;
  const auto load = [&]<class T>(const char* name, Buffer<T>& target) {
    const std::vector<T> values = reader.read<T>(std::string("medoid_points/") + name);
    target.assign(values.begin(), values.end());
  };
  load("data", points.values);
  load("indices", points.indices);
  load("indptr", points.offsets);
  const size_t count = medoids.rows.size();
  const bool whole = count > 0 && count <= max_clusters && medoids.names.size() == count &&
                     points.offsets.size() == count + 1 && points.offsets[0] == 0 &&
                     std::ranges::is_sorted(points.offsets) && points.offsets.back() == points.values.size() &&
                     points.indices.size() == points.values.size() &&
                     std::ranges::all_of(points.indices, [&](int32_t bin) { return bin >= 0 && bin < point_bins; }) &&
                     std::ranges::all_of(points.values, [](float value) { return std::isfinite(value); });
  if (!whole)
    throw InputError(fmt::format("{}: its medoids are damaged; make it again with aitch cluster", reader.name()));
  return medoids;
}

Bundle record_assignment(const Context& context, Input& input, const Shard& shard, const Metric& metric,
                         const MedoidRows& medoids, const Assignment& assignment, Json summary, const Step& step) {
  summary.update({{"data", input.summary()},
                  {"metric", metric.name},
                  {"labels", input.labels_fingerprint()},
                  {"count", medoids.rows.size()},
                  {"loss", assignment.loss},
                  {"silhouette", assignment.silhouette},
                  {"davies_bouldin", assignment.davies_bouldin}});
  context.monitor.say(fmt::format("  loss {:.5g}, medoid silhouette {:.3f}, Davies-Bouldin {:.3f}", assignment.loss,
                                  assignment.silhouette, assignment.davies_bouldin));
  {
    const auto phase = context.monitor.phase("score");
    if (input.dataset().has_labels()) {
      const ClusterScores scores = score_clusters(context.comm, input.filled_labels(), assignment.clusters);
      summary.update({{"ari", scores.ari}, {"nmi", scores.nmi}, {"f_beta", scores.f_beta}});
      context.monitor.say(fmt::format("  against the labels: ARI {:.3f}, NMI {:.3f}, F-beta {:.3f}", scores.ari,
                                      scores.nmi, scores.f_beta));
    }
    summary["clusters"] = describe_clusters(context, input, shard, metric, medoids, assignment);
  }

  const std::vector<int32_t> clusters = input.with_empty_rows<int32_t>(assignment.clusters, 1, -1);
  const std::vector<float> distances = input.with_empty_rows<float>(assignment.distances, 1, NAN);
  const Points points = medoids.points.with_layout(true);
  BundleWriter writer = step.writer("clusters");
  writer.add_replicated<int64_t>("medoids", medoids.rows);
  writer.add_sharded<int32_t>("assignments", clusters);
  writer.add_sharded<float>("distances", distances);
  writer.add_replicated_names("medoid_names", medoids.names);
  writer.add_replicated<float>("medoid_points/data", points.values);
  writer.add_replicated<int32_t>("medoid_points/indices", points.indices);
  writer.add_replicated<int64_t>("medoid_points/indptr", points.offsets);
  writer.attribute("bins", static_cast<double>(input.dataset().bins.count));
  add_metric(writer, metric);
  input.describe_rows(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
