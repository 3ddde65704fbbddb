#include "present/charts.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "present/palette.hpp"

namespace aitch::report {
namespace {

/// Lays values from `least` to `most` over pixels from `from` to `to`.
struct Axis {
  double least, most, from, to;

  double operator()(double value) const { return from + (value - least) / (most - least) * (to - from); }

  /// About four round values; with `whole`, no fractions.
  std::vector<double> ticks(bool whole) const {
    const double rough = (most - least) / 5, decade = std::pow(10, std::floor(std::log10(rough)));
    const double step = std::max(whole ? 1.0 : 0.0, decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2));
    std::vector<double> values;
    for (int i = 0; i < 6; ++i) {
      const double value = (std::ceil(least / step) + i) * step;
      if (value <= most) values.push_back(value);
    }
    return values;
  }
};

Axis axis_over(const std::vector<double>& values, double from, double to) {
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = most - least > 1e-6 * std::abs(most) ? 0 : std::max(std::abs(most) / 2, 0.5);
  return {least - margin, most + margin, from, to};
}

Html drawn(const std::vector<Dot>& dots, const Axis& across, const Axis& up) {
  const double radius = std::clamp(20 / std::sqrt(static_cast<double>(dots.size())), 1.6, 4.5);
  std::map<int64_t, std::vector<const Dot*>> linked;
  Html lines, marks;
  for (const Dot& dot : dots) {
    if (dot.link >= 0) linked[dot.link].push_back(&dot);
    marks += fmt::format(
        R"svg(<path fill="{}" opacity=.8 transform="translate({:.1f} {:.1f})scale({:.1f})" d="{}"><title>{}</title></path>)svg",
        dot.colour, across(dot.x), up(dot.y), radius, shapes.at(dot.shape % shapes.size()),
        escaped(dot.name, name_bytes));
  }
  for (const auto& [link, ends] : linked) {
    if (ends.size() != 2) continue;
    lines += fmt::format("<line class=link x1={:.1f} y1={:.1f} x2={:.1f} y2={:.1f} />", across(ends[0]->x),
                         up(ends[0]->y), across(ends[1]->x), up(ends[1]->y));
  }
  return lines + marks;
}

std::vector<double> all_of(const std::vector<Dot>& dots, double Dot::*field) {
  std::vector<double> values;
  std::ranges::transform(dots, std::back_inserter(values), field);
  return values;
}

}  // namespace

Html ordination_plot(const std::vector<Dot>& dots, const std::vector<double>& shares) {
  if (dots.empty() || shares.size() < 2) return {};
  Axis across = axis_over(all_of(dots, &Dot::x), 36, 468), up = axis_over(all_of(dots, &Dot::y), 324, 12);
  const double scale = std::min(432 / (across.most - across.least), 312 / (up.most - up.least));
  for (Axis* axis : {&across, &up}) {
    const double middle = (axis->least + axis->most) / 2, half = std::abs(axis->to - axis->from) / scale / 2;
    *axis = {middle - half, middle + half, axis->from, axis->to};
  }
  return fmt::format(
      R"svg(<svg class=ordination viewBox="0 0 480 356" role=img aria-label="Principal coordinates"><line x1=24 x2=480 y1=336 y2=336 />
<line x1=24 x2=24 y1=0 y2=336 /><text x=252 y=352 text-anchor=middle>First coordinate, {} of the variance</text>
<text transform="translate(14 168)rotate(-90)" text-anchor=middle>Second coordinate, {}</text>{}</svg>)svg",
      whole_percent(shares[0]), whole_percent(shares[1]), drawn(dots, across, up));
}

Html strip_plot(std::vector<Dot> dots, const std::vector<std::string>& columns) {
  if (dots.empty()) return {};
  for (size_t i = 0; i < dots.size(); ++i) {
    dots[i].y = std::sqrt(100 * dots[i].y);
    const auto turn = static_cast<double>(dots[i].link >= 0 ? dots[i].link : i);
    if (!columns.empty()) dots[i].x += 0.5 * std::fmod(0.618 * turn + 0.5, 1.0) - 0.25;
  }
  const double top = std::max(std::ranges::max(all_of(dots, &Dot::y)), 1e-3),
               width = static_cast<double>(columns.size());
  const Axis across = columns.empty() ? axis_over(all_of(dots, &Dot::x), 62, 210) : Axis{-0.5, width - 0.5, 56, 216},
             up{0, top, 108, 8};
  Html svg;
  for (const double height : {0.0, top / 2, top}) {
    svg += fmt::format(
        "<line x1=56 x2=216 y1={0:.1f} y2={0:.1f} /><text x=52 y={0:.1f} dy=4 text-anchor=end>{1:.{2}g}%</text>",
        up(height), height * height, height < 10 ? 2 : 3);
  }
  for (size_t place = 0; place < columns.size() && columns.size() <= 4; ++place) {
    svg += fmt::format("<text x={:.1f} y=125 text-anchor=middle>{}</text>", across(static_cast<double>(place)),
                       escaped(columns[place], 26 / columns.size()));
  }
  for (const double tick : columns.empty() ? across.ticks(false) : std::vector<double>())
    svg += fmt::format("<text x={:.1f} y=125 text-anchor=middle>{:.4g}</text>", across(tick), tick);
  return fmt::format(R"(<svg viewBox="0 0 220 130" role=img aria-label="The share in each unit">{}{}</svg>)", svg,
                     drawn(dots, across, up));
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Html line_chart(Curve curve) {
  if (curve.x.size() < 2 || curve.x.size() != curve.y.size()) return {};
  const auto [least, most] = std::ranges::minmax(curve.y);
  const bool logarithmic = curve.logarithmic && least > 0 && most >= 100 * least;  // or too few powers of ten show
  for (double& value : curve.y) value = logarithmic ? std::log10(value) : value;
  const Axis across = axis_over(curve.x, 46, 304), up = axis_over(curve.y, 146, 26);

  Html svg = fmt::format(R"(<text x=0 y=12>{}</text><text x=175 y=178 text-anchor=middle>{}</text>)", curve.y_name,
                         curve.x_name);
  for (const double tick : up.ticks(logarithmic)) {
    svg += fmt::format(
        "<line x1=46 x2=304 y1={0:.1f} y2={0:.1f} /><text x=41 y={0:.1f} dy=4 text-anchor=end>{1:.4g}</text>", up(tick),
        logarithmic ? std::pow(10, tick) : tick);
  }
  for (const double tick : across.ticks(true)) {
    svg += fmt::format("<text x={:.1f} y=163 text-anchor=middle>{:.0f}</text>", across(tick), tick);
  }
  std::string points;
  for (size_t i = 0; i < curve.x.size(); ++i)
    points += fmt::format("{:.1f},{:.1f} ", across(curve.x[i]), up(curve.y[i]));
  return fmt::format(
      R"(<svg class=chart viewBox="0 0 320 184" role=img aria-label="{} against {}">{}<polyline points="{}"/></svg>)",
      curve.y_name, curve.x_name, svg, points);
}

Html scatter_map(const std::vector<double>& x, const std::vector<double>& y, const std::vector<double>& clusters) {
  if (x.empty() || y.size() != x.size() || clusters.size() != x.size()) return {};
  constexpr double width = 480, height = 400, margin = 14;
  constexpr size_t most_numbered = 40;
  const auto [left, right] = std::ranges::minmax(x);
  const auto [bottom, top] = std::ranges::minmax(y);
  const double scale = std::min((width - 2 * margin) / (right - left + 1), (height - 2 * margin) / (top - bottom + 1));

  struct Cloud {
    std::vector<double> x, y;
  };
  std::map<size_t, Cloud> clouds;
  for (size_t i = 0; i < x.size(); ++i) {
    Cloud& cloud = clouds[static_cast<size_t>(std::clamp(clusters[i], 0.0, 1e9))];
    cloud.x.push_back(width / 2 + scale * (x[i] - (left + right) / 2));
    cloud.y.push_back(height / 2 - scale * (y[i] - (bottom + top) / 2));
  }
  Html dots, numbers;
  std::vector<std::pair<double, double>> taken;
  for (const auto& [cluster, cloud] : clouds) {
    std::string path;
    for (size_t i = 0; i < cloud.x.size(); ++i) path += fmt::format("M{:.0f} {:.0f}h0", cloud.x[i], cloud.y[i]);
    dots += fmt::format(R"(<path stroke="{}" d="{}"><title>cluster {}</title></path>)", cluster_colour(cluster), path,
                        cluster);
    if (clouds.size() > most_numbered && cloud.x.size() * most_numbered < x.size()) continue;
    std::pair place{median(cloud.x), median(cloud.y)};
    const double step = place.second < height / 2 ? 4 : -4;
    const auto collides = [&](auto other) {
      return std::abs(other.first - place.first) < 16 && std::abs(other.second - place.second) < 12;
    };
    while (std::ranges::any_of(taken, collides)) place.second += step;
    taken.push_back(place);
    numbers +=
        fmt::format("<text x={:.0f} y={:.0f} dy=4 text-anchor=middle>{}</text>", place.first, place.second, cluster);
  }
  return fmt::format(R"(<svg class=map viewBox="0 0 {} {}" role=img aria-label="Sampled rows by cluster">{}{}</svg>)",
                     width, height, dots, numbers);
}

Html bar(double share) {
  return fmt::format(R"(<span class=bar style="width:{:.1f}%"></span>)", share > 0 ? 100 * std::min(share, 1.0) : 0);
}

}  // namespace aitch::report
