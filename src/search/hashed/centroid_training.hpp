#pragma once

#include <memory>

#include "search/hashed/inverted_lists.hpp"

namespace aitch {

/// Collective. Cells for sparse rows, by spherical k-means on a sharded sample. A centroid keeps only its heaviest
/// bins, and rows are routed by their own bins: a few principal axes cannot tell hundreds of topics apart.
std::unique_ptr<Router> train_centroids(const Context& context, const EncodedRows& stored, size_t cells);

}  // namespace aitch
