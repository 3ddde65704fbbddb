#pragma once

#include "search/work.hpp"
#include "stages/knn/cargo.hpp"
#include "stages/knn/truth.hpp"

namespace aitch {

inline constexpr size_t max_sketch_axes = 256;

/// Collective. Decides whether buckets hold sketches or whole rows, and how long a sketch is, by how well each length
/// ranks the true neighbours of `tuning`. Sketches both cargoes, which are in shard order; in a graph they are one.
/// `sample` is a replicated sample of the corpus. Returns the costs that follow.
WorkModel sketch_cargoes(const SearchTask& task, const Points& sample, const Truth& tuning, Cargo& corpus,
                         Cargo& queries);

}  // namespace aitch
