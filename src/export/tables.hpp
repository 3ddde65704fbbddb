#pragma once

#include "export/atlas_folder.hpp"
#include "formats/table_writer.hpp"

namespace aitch {

/// A line for each row: its cluster, its place on the map, its total and the user's metadata.
void write_row_table(const AtlasFolder& atlas, TableWriter& table, size_t batch_bytes);

/// A line for each marker of each cluster, the best first.
void write_marker_table(const AtlasFolder& atlas, TableWriter& table);

}  // namespace aitch
