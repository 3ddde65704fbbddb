#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// Collective. The place of each of this rank's `keys` among those of all ranks, in ascending order. Equal keys keep
/// the order of the ranks and of the list. The keys are hashes, which spread evenly.
std::vector<int64_t> places_in_order(Communicator& comm, std::span<const uint64_t> keys);

}  // namespace aitch
