#pragma once

#include "present/export/atlas_tables.hpp"
#include "table/formats/table_writer.hpp"

namespace aitch {

/// A line for each row: its cluster, its place on the map, its total and the user's metadata.
void write_row_table(const AtlasTables& atlas, TableWriter& table, size_t batch_bytes);

/// A line for each marker of each cluster, the best first.
void write_marker_table(const AtlasTables& atlas, TableWriter& table, bool against_siblings);

}  // namespace aitch
