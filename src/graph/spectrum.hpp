#pragma once

#include "graph/graph.hpp"

namespace aitch {

/// The chance that a walk on the graph jumps anywhere, which makes it one piece.
inline constexpr double teleporting = 0.01;

/// Leading eigenpairs of a normalised graph, less the constant one.
struct Spectrum {
  std::vector<double> values;  // falling, and with teleporting
  Points vectors;              // a row for each of this rank's nodes; a column's mean square is 1
  int64_t products = 0;        // of the graph with all the vectors, that it took
};

/// Collective. At least `count` pairs, if there are so many nodes. The first half are accurate to about a percent of
/// their gap to 1; the others are smooth, but may be mixtures. A rank takes up to `spare_bytes` more, to be quicker.
Spectrum leading_eigenpairs(const Context& context, const Graph& graph, size_t count, size_t spare_bytes = SIZE_MAX);

}  // namespace aitch
