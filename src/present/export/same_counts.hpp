#pragma once

#include "present/export/atlas_tables.hpp"

namespace aitch {

/// Refuses an AnnData file that has matrices, none of which comes from the atlas's counts. They may have been
/// normalised, logged, scaled, or cut to some of the genes. `places` has the file's row for each of the atlas's.
void require_same_counts(const AtlasTables& atlas, const std::string& path, std::span<const int32_t> places,
                         size_t memory_bytes);

}  // namespace aitch
