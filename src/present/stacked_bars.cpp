#include "present/stacked_bars.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "present/findings.hpp"
#include "present/palette.hpp"

namespace aitch::report {

Html stacked_bars(Field view) {
  constexpr double width = 1000, height = 260, left = 36, gap = 8;
  constexpr size_t most_named = 70;
  const std::vector<Field> bins = view["small"]["stacked"].items();
  const std::vector<double> clusters = view["clusters"].numbers(), across = view["small"]["x"].numbers();
  if (bins.empty() || across.empty() || across.size() != clusters.size()) return {};
  std::vector<size_t> order(clusters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return std::pair(clusters[row], across[row]); });
  const bool named = order.size() <= most_named && view["names"].present();
  const double step = std::min(
      40.0, (width - left - std::min(gap * clusters[order.back()], width / 3)) / static_cast<double>(order.size()));

  Html svg, key;
  for (const int percent : {0, 50, 100})
    svg += fmt::format("<text x={} y={} text-anchor=end>{}%</text>", left - 4, 24 + height * (100 - percent) / 100,
                       percent);
  double x = left, cluster = -1;
  for (const size_t row : order) {
    if (clusters[row] != cluster) {
      x += cluster < 0 ? 0 : std::min(gap, width / 3 / clusters[order.back()]);
      svg += fmt::format("<text x={:.1f} y=14>{}{:.0f}</text>", x, cluster < 0 ? "cluster " : "", clusters[row]);
      cluster = clusters[row];
    }
    const Html name =
        view["names"].present() ? escaped(view["names"].at(row), name_bytes) : "row " + counted(view["rows"].at(row));
    svg += fmt::format(R"(<g><title>{}</title><rect x={:.1f} y=20 width={:.1f} height={} fill="#d5d9de"/>)", name, x,
                       0.92 * step, height);
    double y = 20 + height;
    for (size_t place = 0; place < bins.size(); ++place) {
      const double part = height * bins[place]["shares"].at(row).number();
      if (part >= 0.1)
        svg += fmt::format(R"(<rect x={:.1f} y={:.1f} width={:.1f} height={:.1f} fill="{}"/>)", x, y - part,
                           0.92 * step, part, cluster_colour(place));
      y -= part;
    }
    svg += "</g>";
    if (named) {
      svg += fmt::format(R"svg(<text transform="translate({:.1f} {})rotate(-90)" text-anchor=end>{}</text>)svg",
                         x + step / 2 + 3, height + 25, escaped(view["names"].at(row), 13));
    }
    x += step;
  }
  const auto add_to_key = [&](const char* colour, const Html& name) {
    key += fmt::format(R"(<span><span class=dot style="background:{}"></span> {}</span> )", colour, name);
  };
  for (size_t place = 0; place < bins.size(); ++place)
    add_to_key(cluster_colour(place), escaped(short_name(bins[place]["name"].text())));
  add_to_key("#d5d9de", "all others");
  return fmt::format(
             R"(<div class=picture><svg viewBox="0 0 {} {}" role=img aria-label="The leading bins in each row">{}</svg></div>)",
             width, height + (named ? 115 : 30), svg) +
         element("p", key, "class=key") +
         note("Each bar is a row, and its parts are the shares of the bins that are commonest over all rows.");
}

}  // namespace aitch::report
