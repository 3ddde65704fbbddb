#pragma once

#include <memory>

#include "stages/knn/cargo.hpp"

namespace aitch {

inline constexpr size_t max_cells = size_t{1} << 20;

/// Collective. About `cells` centres, by k-means on a sample of the cargo's routing codes. The sample stays sharded and
/// its sums are integers. Cells that are near each other get near numbers, so that they land on one rank.
std::unique_ptr<Router> train_cells(const Context& context, const Cargo& cargo, size_t cells);

}  // namespace aitch
