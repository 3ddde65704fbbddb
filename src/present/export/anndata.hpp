#pragma once

#include "present/export/atlas_tables.hpp"

namespace aitch {

struct AnnDataTarget {
  std::string path;        // to write
  std::string shown_path;  // what messages call it
  std::string source;      // an AnnData file to start from; may be empty
  size_t memory_bytes = 0;
};

struct AnnDataOutcome {
  int64_t rows = 0;
  /// What the source held under the atlas's names, and the ending that those names got.
  std::vector<std::string> set_aside;
  std::string ending;
};

/// Writes the clusters, the map and the graph where scanpy looks for them. Without a source the file also gets the
/// rows' metadata, but no counts. A source's rows are matched by name, and those that the atlas lacks stay blank.
AnnDataOutcome write_anndata(const AtlasTables& atlas, const AnnDataTarget& target);

}  // namespace aitch
