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

/// For a table cell: `share` of its width.
Html bar(double share);

/// Of at least one value.
double median(std::vector<double> values);

}  // namespace aitch::report
