#include <nlohmann/json.hpp>

#include "atlas/markers.hpp"
#include "atlas/steps.hpp"

namespace aitch {
namespace {

/// The first few of each cluster.
Json listed(const Input& input, std::span<const std::vector<Marker>> clusters, size_t each) {
  Json all = Json::array();
  for (const std::vector<Marker>& markers : clusters) {
    Json& own = all.emplace_back(Json::array());
    for (const Marker& marker : std::span(markers).first(std::min(markers.size(), each))) {
      own.push_back({{"bin", marker.bin},
                     {"name", input.bin_name(marker.bin)},
                     {"effect", marker.effect},
                     {"rows_inside", marker.rows_inside},
                     {"rows_outside", marker.rows_outside}});
    }
  }
  return all;
}

/// Markers as they are stored, with a row for each cluster.
class MarkerTable {
 public:
  void add(std::span<const std::vector<Marker>> clusters) {
    for (std::vector<Marker> markers : clusters) {
      markers.resize(markers_per_cluster);
      std::ranges::transform(markers, std::back_inserter(bins_), &Marker::bin);
      for (const auto& [name, field] : {std::pair{"effects", &Marker::effect},
                                        {"rows_inside", &Marker::rows_inside},
                                        {"rows_outside", &Marker::rows_outside},
                                        {"mean_inside", &Marker::mean_inside},
                                        {"mean_outside", &Marker::mean_outside}}) {
        std::ranges::transform(markers, std::back_inserter(figures_[name]), field);
      }
    }
  }

  /// Collective.
  void add_to(BundleWriter& writer, const std::string& group) const {
    writer.add_replicated<int64_t>(group + "bins", bins_, markers_per_cluster);
    for (const auto& [name, values] : figures_) writer.add_replicated<float>(group + name, values, markers_per_cluster);
  }

 private:
  std::vector<int64_t> bins_;
  std::map<std::string, std::vector<float>> figures_;
};

}  // namespace

Bundle make_markers(const Context& context, Input& input, const RowTree& tree, const Batches* batches,
                    const Step& step) {
  constexpr size_t listed_each = 10, listed_in_tree = 5;
  if (context.comm.size() > 1) return_freed_memory();
  const std::vector<LevelMarkers> levels =
      find_markers(context, input.corpus(), tree, batches, !input.dataset().bins.text.empty());
  Json summary{{"clusters", listed(input, levels[tree.chosen].against_all, listed_each)}};
  MarkerTable chosen, against_all, against_siblings;
  chosen.add(levels[tree.chosen].against_all);
  for (const LevelMarkers& level : levels) {
    against_all.add(level.against_all);
    against_siblings.add(level.against_siblings);
    summary["against_siblings"].push_back(listed(input, level.against_siblings, listed_in_tree));
  }
  BundleWriter writer = step.writer("atlas markers");
  chosen.add_to(writer, "");
  against_all.add_to(writer, "against_all/");
  against_siblings.add_to(writer, "against_siblings/");
  input.describe_bins(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
