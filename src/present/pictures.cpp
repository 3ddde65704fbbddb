#include "present/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "present/charts.hpp"
#include "present/findings.hpp"
#include "present/palette.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_in_legend = 40;
constexpr double letter_width = 6.6;  // a generous mean, at 12 pixels

Html svg_file(double width, double height, const char* title, const Html& content) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{0:.0f}" )"
      R"(height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" font-family="Helvetica,Arial,sans-serif" )"
      R"(font-size="12"><title>{2}</title><desc>Drawn by aitch</desc><rect width="100%" height="100%" fill="#fff"/>{3}</svg>)"
      "\n",
      width, height, title, content);
}

Html text_at(double x, double y, const std::string& text, std::string_view attributes = {}) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, escaped_for_xml(text, 200));
}

Html symbol_at(double x, double y, double radius, size_t cluster) {
  return fmt::format(R"svg(<path transform="translate({:.1f} {:.1f}) scale({:g})" fill="{}" d="{}"/>)svg", x, y, radius,
                     cluster_colour(cluster), shapes[cluster_shape(cluster)]);
}

std::string ramp_colour(double level) {
  const double place = (level > 0 ? std::min(level, 1.0) : 0) * (ramp.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), ramp.size() - 2);
  std::string colour = "#";
  for (const int shift : {16, 8, 0}) {
    const auto channel = [&](size_t stop) { return std::strtol(ramp[stop] + 1, nullptr, 16) >> shift & 0xFF; };
    colour += fmt::format("{:02x}", std::lround(std::lerp(channel(below), channel(below + 1), place - below)));
  }
  return colour;
}

struct PlacedCluster {
  std::vector<double> x, y;
};

std::map<size_t, PlacedCluster> place_clusters(Field view, double side, double margin) {
  const std::vector<double> x = view["x"].numbers(), y = view["y"].numbers();
  std::map<size_t, PlacedCluster> placed;
  if (x.empty() || x.size() != y.size()) return placed;
  const double width = std::ranges::max(x), height = std::ranges::max(y);
  const double scale = (side - 2 * margin) / std::max({width, height, 1.0});
  const Field clusters = view["clusters"];
  for (size_t i = 0; i < x.size(); ++i) {
    PlacedCluster& cluster = placed[clusters.at(i).count()];
    cluster.x.push_back(side / 2 + scale * (x[i] - width / 2));
    cluster.y.push_back(side / 2 - scale * (y[i] - height / 2));
  }
  return placed;
}

Html dot_plot_legend(double left, double top, double largest_radius) {
  Html svg = text_at(left, top, "Rows that hold the bin");
  for (int i = 0; i < 3; ++i) {
    const double share = std::array{0.1, 0.5, 1.0}[i], x = left + 156 + 56 * i;
    svg += fmt::format(R"(<circle cx="{}" cy="{}" r="{:.1f}" fill="#777"/>)", x, top - 4,
                       largest_radius * std::sqrt(share)) +
           text_at(x + 12, top, whole_percent(share));
  }
  svg += text_at(left, top + 24, "Mean level") + text_at(left + 120, top + 24, "0");
  for (int step = 0; step < 20; ++step) {
    svg += fmt::format(R"(<rect x="{}" y="{}" width="4.5" height="11" fill="{}"/>)", left + 132 + 4 * step, top + 14,
                       ramp_colour(step / 19.0));
  }
  return svg + text_at(left + 218, top + 24, "the bin's highest");
}

}  // namespace

Html cluster_symbol(size_t cluster) {
  return fmt::format(R"(<svg class=symbol viewBox="-1.5 -1.5 3 3"><path fill="{}" d="{}"/></svg>)",
                     cluster_colour(cluster), shapes[cluster_shape(cluster)]);
}

Html map_picture(Field summary, Field view) {
  constexpr double side = 760, margin = 24, line = 18;
  const size_t shown = view["x"].items().size();
  const double radius = std::clamp(130 / std::sqrt(shown + 1.0), 1.1, 6.0);
  Html svg = "<defs>", numbers;
  for (size_t shape = 0; shape < shapes.size(); ++shape) {
    svg += fmt::format(R"svg(<path id="s{}" transform="scale({:.2f})" d="{}"/>)svg", shape, radius, shapes[shape]);
  }
  svg += "</defs>";
  for (const auto& [cluster, places] : place_clusters(view, side, margin)) {
    svg += fmt::format(R"(<g id="cluster-{}" fill="{}">)", cluster, cluster_colour(cluster));
    for (size_t i = 0; i < places.x.size(); ++i) {
      const long x = std::lround(10 * places.x[i]), y = std::lround(10 * places.y[i]);  // whole numbers print faster
      fmt::format_to(std::back_inserter(svg), R"(<use xlink:href="#s{}" x="{}.{}" y="{}.{}"/>)", cluster_shape(cluster),
                     x / 10, x % 10, y / 10, y % 10);
    }
    svg += "</g>\n";
    const double x = median(places.x), y = median(places.y);
    numbers += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="10" fill="#fff" fill-opacity=".85"/>)", x, y) +
               text_at(x, y + 4.5, std::to_string(cluster));
  }
  svg += R"(<g font-size="13" font-weight="bold" text-anchor="middle">)" + numbers + "</g>";

  const size_t count = summary["clusters"]["clusters"].items().size();
  size_t longest = 12;
  for (size_t cluster = 0; cluster < std::min(count, most_in_legend); ++cluster) {
    const std::string name = short_name(summary["clusters"]["clusters"].at(cluster)["name"].text());
    const std::string label = fmt::format(
        "{}: {}", cluster, fmt::join(name.empty() ? marker_names(summary, cluster, 2) : std::vector{name}, ", "));
    longest = std::max(longest, label.size());
    svg += symbol_at(side + 6, margin + line * cluster - 4, 5, cluster) +
           text_at(side + 18, margin + line * cluster, label);
  }
  if (count > most_in_legend) {
    svg += text_at(side + 18, margin + line * most_in_legend, fmt::format("and {} more", count - most_in_legend));
  }
  const double filled = rows_in_atlas(summary);
  if (static_cast<double>(shown) < filled) {
    svg += text_at(8, side - 6, fmt::format("A sample of {} of the {} rows", counted(shown), counted(filled)));
  }
  return svg_file(side + 30 + 1.15 * letter_width * longest, side, "The map, coloured by cluster", svg);
}

Html dot_plot(Field summary, Field view) {
  constexpr double cell = 19, largest_radius = 8.5, left = 130, top = 12;
  const Field holding = view["dots"]["holding"], means = view["dots"]["mean_level"];
  const size_t clusters = holding.items().size(), markers = holding.at(0).items().size();
  const double bottom = top + cell * clusters;
  Html svg;
  for (size_t cluster = 0; cluster < clusters; ++cluster) {
    const double y = top + cell * (cluster + 0.5);
    const std::string size = counted(summary["clusters"]["clusters"].at(cluster)["size"]);
    svg += fmt::format(R"(<path d="M{} {}h{}" stroke="#eceff2"/>)", left, y, cell * markers) +
           text_at(left - 22, y + 4, fmt::format("{} ({})", cluster, size), R"(text-anchor="end")") +
           symbol_at(left - 12, y, 5, cluster);
  }
  size_t longest = 0;
  for (size_t column = 0; column < markers; ++column) {
    const Field marker = view["markers"].at(column);
    const std::string name = short_name(marker["name"].text(), 36);
    const double x = left + cell * (column + 0.5);
    longest = std::max(longest, name.size());
    if (column > 0 && marker["cluster"].count() != view["markers"].at(column - 1)["cluster"].count()) {
      svg += fmt::format(R"(<path d="M{} {}V{}" stroke="#c9ced6"/>)", x - cell / 2, top, bottom);
    }
    svg +=
        text_at(0, 0, name,
                fmt::format(R"svg(text-anchor="end" transform="translate({} {}) rotate(-60)")svg", x + 4, bottom + 8));
    double highest = 0;
    for (const Field of_cluster : means.items()) highest = std::max(highest, of_cluster.at(column).number());
    for (size_t cluster = 0; cluster < clusters; ++cluster) {
      const double share = holding.at(cluster).at(column).number();
      if (share <= 0) continue;
      svg += fmt::format(
          R"(<circle cx="{}" cy="{}" r="{:.1f}" fill="{}"><title>{} is in {} of cluster {}</title></circle>)", x,
          top + cell * (cluster + 0.5), largest_radius * std::sqrt(share),
          ramp_colour(means.at(cluster).at(column).number() / highest), escaped_for_xml(name, name_bytes),
          whole_percent(share), cluster);
    }
  }
  const double legend = bottom + 40 + letter_width * longest;
  return svg_file(left + std::max(cell * markers, 335.0) + 12, legend + 36, "The markers of each cluster",
                  svg + dot_plot_legend(left, legend, largest_radius));
}

}  // namespace aitch::report
