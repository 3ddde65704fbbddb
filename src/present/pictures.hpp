#pragma once

#include "present/html.hpp"

/// An atlas's pictures, from its summary and its view. Each is a whole SVG file, and can also stand in a page.
namespace aitch::report {

/// The sampled rows in their clusters' colours, with a legend.
Html map_picture(Field summary, Field view);
/// Clusters against markers. A dot's area is the share of rows that hold the bin, and its colour their mean level.
Html dot_plot(Field summary, Field view);

/// A cluster's colour and shape, to stand in a line of text.
Html cluster_symbol(size_t cluster);

}  // namespace aitch::report
