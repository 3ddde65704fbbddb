#pragma once

#include "export/anndata_file.hpp"

namespace aitch {

/// UMAP's fuzzy graph (McInnes, Healy and Melville 2018), which is what scanpy calls connectivities. Each row of
/// `distances` ascends. The result is symmetric, with weights above 0 and up to 1.
SparseGraph fuzzy_connectivities(const SparseGraph& distances);

}  // namespace aitch
