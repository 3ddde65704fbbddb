#include "present/findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "present/html.hpp"
#include "table/screening.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_cautions = 4;

std::string filled_rows(Field summary) { return counted(rows_in_atlas(summary)); }

std::string clusters_finding(Field summary) {
  const std::vector<Field> clusters = summary["clusters"]["clusters"].items();
  const std::string rows = filled_rows(summary);
  if (clusters.size() == 1 && summary["clusters"]["chosen"].is_true()) {
    return fmt::format("The {} rows {}, so they are left as one cluster.", rows,
                       !summary["graph"]["structure"]["clear"].present()   ? "are too few to test for groups"
                       : summary["graph"]["structure"]["clear"].is_false() ? "have no clear structure"
                                                                           : "show no groups beyond noise and depth");
  }
  if (summary["graph"]["structure"]["clear"].is_false()) {
    return fmt::format("The {} rows have no clear structure, so their {} cluster{} and the map may show only noise.",
                       rows, clusters.size(), clusters.size() == 1 ? "" : "s");
  }
  if (clusters.size() < 2) return fmt::format("The {} rows were kept in one cluster, as you asked.", rows);
  const std::string smallest = counted(clusters.back()["size"]), largest = counted(clusters[0]["size"]);
  const std::string sizes = smallest == largest ? largest : smallest + " to " + largest;
  if (summary["clusters"]["chosen"].is_false()) {
    return fmt::format("The {} rows were split, as you asked, into {} clusters of {} rows.", rows, clusters.size(),
                       sizes);
  }
  std::vector<std::string> close;
  for (const Field count : summary["clusters"]["nearly_as_good"].items()) close.push_back(counted(count));
  if (close.size() > 3) close = {fmt::format("some other numbers from {} to {}", close[0], close.back())};
  return fmt::format("The {} rows fall into {} clusters of {} rows{}.", rows, clusters.size(), sizes,
                     close.empty() ? "" : "; " + listed(close, "or") + " would fit nearly as well");
}

std::string markers_finding(Field summary) {
  if (summary["clusters"]["count"].count() == 1) return "A single cluster has no markers.";
  const std::vector<std::string> first = marker_names(summary, 0, 3), second = marker_names(summary, 1, 3);
  if (first.empty()) return "No bin is higher in the largest cluster than in the other rows.";
  return fmt::format("The largest is marked by {}{}.", listed(first),
                     second.empty() ? "" : ", and the next by " + listed(second));
}

std::string column_name(Field column) {
  const std::string name = short_name(column["name"].text());
  return name == "labels" ? "your labels" : "“" + name + "”";
}

std::string metadata_finding(Field summary) {
  std::vector<Field> columns = summary["metadata"]["columns"].items();
  std::erase_if(columns, [](Field column) { return column["corrected"].is_true(); });
  if (columns.empty()) {
    return fmt::format("There are no labels or metadata to check them against; {}.",
                       summary["totals"]["followed"].is_true() ? "they follow the rows' totals"
                                                               : "they do not closely follow the rows' totals");
  }
  const Field column = columns[0]["is_labels"].is_true()
                           ? columns[0]
                           : *std::ranges::max_element(columns, {}, [](Field one) { return one["strength"].number(); });
  constexpr double weak_strength = 0.2;
  const char* verb = column["followed"].is_true()                   ? "follow"
                     : column["strength"].number() >= weak_strength ? "partly follow"
                                                                    : "have little to do with";
  const std::string start = fmt::format("The clusters {} {}", verb, column_name(column));
  if (!column["purity"].present()) {
    return fmt::format("{}: they explain {} of its variation.", start, whole_percent(column["strength"].number()));
  }
  constexpr double clearly_more = 0.2;
  if (column["followed"].is_true() && column["cohesion"].number() > column["purity"].number() + clearly_more) {
    return fmt::format(
        "{} ({} values), with several values to a cluster: {} of rows are in their value's main cluster.", start,
        counted(column["categories"]), whole_percent(column["cohesion"].number()));
  }
  return fmt::format("{} ({} values): {} of rows have the value that is commonest in their cluster.", start,
                     counted(column["categories"]), whole_percent(column["purity"].number()));
}

std::string batches_finding(Field summary) {
  const Field correction = summary["graph"]["batches"];
  const std::vector<Field> batches = correction["batches"].items();
  const auto count_of = [&](const char* outcome) {
    return std::ranges::count(batches, std::string(outcome), [](Field one) { return one["outcome"].text(); });
  };
  const std::string all = fmt::format("{} batches by “{}”", batches.size(), short_name(correction["key"].text()));
  const std::string apart =
      count_of("apart") == 0 ? "" : fmt::format(" {} had no rows like the others'.", count_of("apart"));
  if (count_of("corrected") == 0)
    return apart.empty() ? fmt::format("The {} do not differ, and were left alone.", all)
                         : fmt::format("None of the {} was moved.{}", all, apart);
  return fmt::format(
      "{} were corrected, which took their mixing from {} to {}.{}",
      count_of("corrected") == std::ssize(batches) ? "The " + all
                                                   : fmt::format("{} of the {}", count_of("corrected"), all),
      whole_percent(correction["mixing_before"].number()), whole_percent(correction["mixing_after"].number()), apart);
}

/// Such as "Clusters 3 and 7"; empty if none passes the test.
template <class Test>
std::string clusters_that(Field summary, Test test) {
  constexpr size_t most_named = 8;
  std::vector<std::string> numbers;
  for (size_t number = 0; const Field cluster : summary["clusters"]["clusters"].items()) {
    if (test(cluster)) numbers.push_back(std::to_string(number));
    ++number;
  }
  if (numbers.size() > most_named) return fmt::format("{} clusters", numbers.size());
  return numbers.empty() ? "" : (numbers.size() == 1 ? "Cluster " : "Clusters ") + listed(numbers);
}

void add_cautions_on_columns(Field summary, std::vector<std::string>& sentences) {
  std::vector<Field> columns = summary["metadata"]["columns"].items();
  std::erase_if(columns, [](Field column) {
    return column["is_labels"].is_true() || column["corrected"].is_true() ||
           !(column["followed"].is_true() || column["neighbors"]["followed"].is_true());
  });
  if (columns.empty()) return;
  std::ranges::stable_sort(columns, std::greater(), [](Field column) {
    return std::max(column["strength"].number(), column["neighbors"]["strength"].number());
  });
  std::vector<std::string> names;
  for (const Field column : columns) {
    if (names.size() < most_cautions) names.push_back(column_name(column));
  }
  if (columns.size() > names.size()) names.push_back(fmt::format("{} more", columns.size() - names.size()));
  const auto near =
      std::ranges::find_if(columns, [](Field column) { return column["neighbors"]["followed"].is_true(); });
  const bool by_clusters = std::ranges::all_of(columns, [](Field column) { return column["followed"].is_true(); });
  sentences.push_back(fmt::format("Check that {} {} not a batch or another technical factor, since the {} follow {}.",
                                  listed(names), names.size() == 1 ? "is" : "are",
                                  by_clusters ? "clusters" : "neighbours", names.size() == 1 ? "it" : "them"));
  if (near == columns.end()) return;
  const std::string name = short_name((*near)["name"].text()), earlier = summary["graph"]["batches"]["key"].text();
  sentences.back() += fmt::format(
      " Of a row's neighbours, {} have its own “{}”, where chance would give {}; --batch-key {}{} takes that out.",
      whole_percent((*near)["neighbors"]["same"].number()), name,
      whole_percent((*near)["neighbors"]["chance"].number()), earlier.empty() ? "" : short_name(earlier) + ",", name);
}

}  // namespace

std::string listed(std::vector<std::string> items, const char* last_joint) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} {} {}", fmt::join(items, ", "), last_joint, last);
}

std::string left_out_of(Field summary) {
  const Field rows = summary["data"]["left_out"];
  return left_out_finding(static_cast<int64_t>(rows["too_few_counts"].count()), rows["min_total"].number(),
                          static_cast<int64_t>(rows["no_bin_in_common"].count()));
}

std::string metric_phrase(Field model, const std::string& name) {
  if (model["too_small"].present() || model["selection"]["winner"].text() == "fisher") {
    return "the Fisher information metric";
  }
  if (name != "learned") return fmt::format("the {} metric", short_name(name));
  const char* how = model["method"].text() == "given"                    ? "beforehand"
                    : model["selection"]["criterion"].text() == "labels" ? "from the data and its labels"
                                                                         : "from the data without labels";
  return fmt::format("a Riemannian metric learned {} (after Le and Cuturi, 2015)", how);
}

std::string short_name(std::string name, size_t most_bytes) {
  constexpr size_t checksum_length = 32, checksum_kept = 6;
  const size_t digits = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
  if (digits >= checksum_length) name.replace(checksum_kept, digits - checksum_kept, "…");
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  // A lineage loses its coarse end first.
  for (size_t cut = 0; name.size() > most_bytes &&
                       (cut = name.find(';', name.starts_with("…;") ? 4 : 0)) != std::string::npos &&
                       name.find_first_not_of(";_ ", cut) != std::string::npos;)
    name.replace(0, cut, "…");
  if (name.size() <= most_bytes) return name;
  while (most_bytes > 0 && (name[most_bytes] & 0xC0) == 0x80) --most_bytes;
  return name.substr(0, most_bytes) + "…";
}

std::string without_folder(const std::string& path) {
  const std::string whole = path.substr(0, path.find_last_not_of('/') + 1);
  return whole.substr(whole.rfind('/') + 1);
}

double rows_in_atlas(Field summary) {
  const Field data = summary["data"];
  return data["rows"].number() - data["empty_rows"].number() - data["left_out"]["too_few_counts"].number() -
         data["left_out"]["no_bin_in_common"].number() - data["left_out"]["not_chosen"].number();
}

std::vector<std::string> marker_names(Field summary, size_t cluster, size_t most) {
  std::vector<std::string> names;
  for (const Field marker : summary["markers"]["clusters"].at(cluster).items()) {
    if (names.size() < most) names.push_back(short_name(marker["name"].text()));
  }
  return names;
}

std::vector<std::string> main_findings(Field summary) {
  std::vector sentences{clusters_finding(summary), markers_finding(summary), metadata_finding(summary)};
  if (summary["graph"]["batches"].present()) sentences.push_back(batches_finding(summary));
  return sentences;
}

std::string poor_quality(Field follows) {
  const std::string name = follows["name"].text();
  return name == "total" ? "few counts" : name == "bins_in_use" ? "few bins in use" : "many mitochondrial reads";
}

std::vector<std::string> cautions(Field summary) {
  std::vector<std::string> sentences;
  if (const std::string left_out = left_out_of(summary); !left_out.empty()) {
    sentences.push_back(
        left_out +
        ". Such rows are usually empty droplets or failed samples; --min-total sets another limit, and 0 keeps all.");
  }
  if (const Field totals = summary["totals"]; totals["followed"].is_true()) {
    sentences.push_back(fmt::format(
        "The clusters follow the rows' totals, and explain {} of their variation. That can be real, as with large "
        "cells or long texts, or can come from uneven sampling depth.",
        whole_percent(totals["strength"].number())));
  }
  for (const char* name : {"total", "bins_in_use", "mito_percent"}) {
    Field follows;
    const std::string poor = clusters_that(summary, [&](Field cluster) {
      const bool is_so = cluster["follows"]["name"].text() == name;
      if (is_so) follows = cluster["follows"];
      return is_so;
    });
    if (!poor.empty())
      sentences.push_back(fmt::format("{} may merely be rows with {}, since no marker stands out as much as that does.",
                                      poor, poor_quality(follows)));
  }
  if (const std::string alone = clusters_that(summary, [](Field one) { return one["of_one_batch"].is_true(); });
      !alone.empty()) {
    sentences.push_back(
        fmt::format("{} {} from one batch, and may be a kind that only it has, or what is left of its effect.", alone,
                    alone.starts_with("Cluster ") ? "comes" : "each come"));
  }
  add_cautions_on_columns(summary, sentences);
  return sentences;
}

std::string methods_paragraph(Field summary) {
  const Field graph = summary["graph"], clusters = summary["clusters"];
  const bool denoised = summary["identity"].text().find("--components\t") != std::string::npos;
  const std::string left_out = left_out_of(summary);
  const std::string choice =
      clusters["chosen"].is_false()
          ? "The number of clusters was set by hand"
          : fmt::format("Their number was chosen by a score based on assortativity, at resolution {:g}",
                        clusters["resolution"].number());
  const char* method =
      clusters["tree"].present()  // before release 0.3 there was none
          ? "by merging small groups of the neighbour graph. Groups with hardly any outside neighbours were kept "
            "apart, and "
            "cuts were undone where the counts showed no structure beyond noise and depth"
          : "by K-medoids on heat-kernel coordinates of the neighbour graph, followed by refinement on the graph";
  return fmt::format(
      "A table of {} rows and {} features was analysed with aitch {} (command atlas, seed {:.0f}). {}Each row was "
      "divided "
      "by its total and mapped to the unit sphere under {}. {}{} "
      "their leading {} singular directions, and corrected for hubs (after Conneau et al., 2018). The {} "
      "nearest neighbours of each row were found with an estimated recall of {:.2f}. The rows were divided into {} "
      "clusters {}. "
      "{}. The map is a two-dimensional force-directed layout of the same graph. Markers were ranked by Cohen's d of "
      "the "
      "square root of a feature's share of each row, inside a cluster against outside it, weighted by the part of that "
      "level which the other rows lack.",
      filled_rows(summary), counted(summary["data"]["bins"]), summary["aitch_version"].text(), summary["seed"].number(),
      left_out.empty() ? "" : "Beyond those, " + left_out + ". ",
      metric_phrase(summary["model"], graph["metric"].text()) +
          (denoised ? ", and denoised by projection on the leading singular directions" : ""),
      !graph["batches"].present()
          ? ""
          : fmt::format(
                "The effects of {} batches ({}) were taken out by a factor for each feature and by local shifts, both "
                "fitted to "
                "mutual nearest neighbours (after Haghverdi et al., 2018), and markers were found within batches. ",
                graph["batches"]["batches"].items().size(), short_name(graph["batches"]["key"].text())),
      graph["short_vectors"]["used"].is_true()
          ? "Similarities were measured between short vectors, which are the centred rows on"
          : "Similarities between the centred rows were blended with those on",
      counted(graph["view"]["axes"]), counted(graph["k"]), graph["recall"]["measured"].number(),
      counted(clusters["count"]), method, choice);
}

}  // namespace aitch::report
