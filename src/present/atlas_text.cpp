#include "present/atlas_text.hpp"

#include <fmt/core.h>

#include "present/findings.hpp"
#include "present/html.hpp"

namespace aitch {
namespace {

constexpr size_t clusters_said = 10, markers_said = 5, line_width = 100;

void say_clusters(Monitor& monitor, report::Field summary) {
  const std::vector<report::Field> clusters = summary["clusters"]["clusters"].items();
  monitor.say("\n  cluster       rows  markers");
  for (size_t cluster = 0; cluster < std::min(clusters.size(), clusters_said); ++cluster) {
    std::string line = fmt::format("  {:>7} {:>10} ", cluster, report::counted(clusters[cluster]["size"]));
    const char* joint = " ";
    for (const std::string& name : report::marker_names(summary, cluster, markers_said)) {
      if (line.size() + name.size() + 2 > line_width) break;
      line.append(std::exchange(joint, ", ")).append(name);
    }
    monitor.say(line);
  }
  if (clusters.size() > clusters_said) monitor.say(fmt::format("  and {} more", clusters.size() - clusters_said));
  monitor.say("");
}

}  // namespace

void say_paragraph(Monitor& monitor, std::string_view text) {
  while (text.size() > line_width) {
    const size_t space = text.rfind(' ', line_width);
    if (space == std::string_view::npos) break;
    monitor.say(std::string(text.substr(0, space)));
    text.remove_prefix(space + 1);
  }
  monitor.say(std::string(text));
}

void say_atlas(Monitor& monitor, report::Field summary) {
  const std::vector<std::string> findings = report::main_findings(summary);
  say_paragraph(monitor, findings.front());
  say_clusters(monitor, summary);
  for (const std::string& finding : std::span(findings).subspan(2)) say_paragraph(monitor, finding);
  if (const report::Field labels = summary["labels"]; labels.present()) {
    monitor.say(
        fmt::format("A row's neighbours vote for its own label {:.1f}% of the time; the clusters' ARI is {:.3f}.",
                    100 * labels["accuracy"]["mean"].number(), labels["ari"].number()));
  }
  for (const std::string& caution : report::cautions(summary)) say_paragraph(monitor, caution);
}

}  // namespace aitch
