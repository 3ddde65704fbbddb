#pragma once

#include "present/html.hpp"

namespace aitch::report {

struct Curve {
  std::vector<double> x, y;
  std::string x_name, y_name;
  bool logarithmic = false;  // in y
};

/// Nothing, if there are fewer than two points.
Html line_chart(Curve curve);

/// Points in their clusters' colours, at one scale on both axes, with the numbers of the larger clusters.
Html scatter_map(const std::vector<double>& x, const std::vector<double>& y, const std::vector<double>& clusters);

/// One point of a plot. Pointing at it shows its name.
struct Dot {
  double x, y;
  std::string colour, name;
  size_t shape = 0;
  int64_t link = -1;  // two dots with the same are joined by a line
};

/// At one scale on both axes, which hold these `shares` of the variance.
Html ordination_plot(const std::vector<Dot>& dots, const std::vector<double>& shares);

/// Percentages, on a scale of their square roots. With `columns`, a dot's x is its place among those; else it is a
/// number.
Html strip_plot(std::vector<Dot> dots, const std::vector<std::string>& columns);

/// For a table cell: `share` of its width.
Html bar(double share);

/// Of at least one value.
double median(std::vector<double> values);

}  // namespace aitch::report
