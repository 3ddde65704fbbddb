#pragma once

#include "parallel/communicator.hpp"

/// When every rank has a few bytes for very many others, the number of messages costs more than their size. They then
/// travel in bundles over a grid of the ranks: along the sender's row, and down the receiver's column. A rank sends
/// about twice the root of the ranks' number, and pays for that by copying its bytes twice more.
namespace aitch {

/// Collective. Whether bundles would be quicker for messages of these sizes, one for each rank.
bool relay_pays(Communicator& comm, std::span<const int64_t> bytes);

/// Collective. Calls `receive(from, bytes)` for each of the other ranks' messages to this one that is not empty.
void relay(Communicator& comm, std::span<const std::span<const std::byte>> outgoing,
           const std::function<void(int, std::span<const std::byte>)>& receive);

}  // namespace aitch
