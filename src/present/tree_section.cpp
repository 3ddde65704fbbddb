#include "present/tree_section.hpp"

#include <span>

#include <fmt/format.h>

#include "present/findings.hpp"
#include "present/parts.hpp"
#include "present/pictures.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_children = 100;

class TreeList {
 public:
  TreeList(Field summary, Field view)
      : summary_(summary),
        view_(view),
        levels_(summary["clusters"]["tree"]["levels"].items()),
        chosen_(summary["clusters"]["tree"]["chosen"].count()) {}

  bool is_bare() const { return levels_.empty() || levels_.back().items().size() < 2; }

  /// The children of a cluster on the level before.
  Html children(size_t level, size_t parent) const {
    std::vector<size_t> own;
    const std::vector<Field> clusters = level < levels_.size() ? levels_[level].items() : std::vector<Field>();
    for (size_t cluster = 0; cluster < clusters.size(); ++cluster) {
      if (clusters[cluster]["parent"].count() == parent) own.push_back(cluster);
    }
    if (own.size() == 1 && level != chosen_) return children(level + 1, own[0]);
    Html list;
    for (const size_t cluster : std::span(own).first(std::min(own.size(), most_children))) {
      const Html line = describe(level, cluster, own.size() > 1), beneath = children(level + 1, cluster);
      list += element("li", beneath.empty() ? line
                                            : element("details", element("summary", line) + beneath,
                                                      level < chosen_ ? "open" : ""));
    }
    if (own.size() > most_children) list += fmt::format("<li>and {} smaller ones</li>", own.size() - most_children);
    return list.empty() ? "" : element("ul", list);
  }

 private:
  Html describe(size_t level, size_t number, bool has_siblings) const {
    const Field cluster = levels_[level].at(number);
    Html line = fmt::format("<button data-level={} data-group={}>{}</button> ", level, number,
                            escaped(view_["levels"].at(level)["paths"].at(number), name_bytes));
    if (level == chosen_) {
      const Field name = summary_["clusters"]["clusters"].at(number)["name"];
      line += fmt::format("{} <b>Cluster {}{}</b>, ", cluster_symbol(number), number,
                          name.text().empty() ? "" : ": " + escaped(name, name_bytes));
    }
    line += counted(cluster["size"]) + " rows";
    if (!has_siblings) return line + ".";
    const double tied = cluster["tied_to_siblings"].number();
    std::vector<Html> markers;
    for (const Field marker : summary_["markers"]["against_siblings"].at(level).at(number).items())
      markers.push_back(fmt::format("<span data-bin={}>{}</span>", marker["bin"].count(),
                                    escaped(short_name(marker["name"].text()))));
    return fmt::format("{}, {} its siblings <span class=note>({} of its ties go to them)</span>.{}", line,
                       cluster["apart"].is_true() ? "apart from" : "shading into",
                       tied == 0     ? "none"
                       : tied < 0.01 ? "under 1%"
                                     : whole_percent(tied),
                       markers.empty() ? "" : fmt::format(" More {}.", fmt::join(markers, ", ")));
  }

  Field summary_, view_;
  std::vector<Field> levels_;
  size_t chosen_;
};

}  // namespace

Html tree_section(Field summary, Field view) {
  const TreeList tree(summary, view);
  if (tree.is_bare()) return {};
  return note(
             "Clusters that are alike are grouped, and a cluster with a structure of its own opens into its parts. A "
             "group that is "
             "<i>apart</i> has hardly any neighbours among its siblings. One that is <i>shading into</i> them differs "
             "too, but its "
             "border could as well lie elsewhere. The bins are those that it has more of than its siblings. Click a "
             "path to see its rows on the map.") +
         element("div", tree.children(0, 0), "class=tree");
}

}  // namespace aitch::report
