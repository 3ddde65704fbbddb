#pragma once

#include "index/saved_index.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// One rank's run of the PostingBlocks, as the file holds them.
struct PostingBlocks {
  bool wanted = false;
  Buffer<uint8_t> records;
  std::vector<int64_t> ends;  // in bytes, over all ranks
};

/// Collective. Whether they are many, short and sparse.
bool suit_posting_blocks(Communicator& comm, const Shard& entries);

/// Collective. They are wanted where they suit, and there is no plan. `facts` are empty
/// in a plain index.
PostingBlocks make_posting_blocks(Communicator& comm, const IndexHead& head, const Shard& entries,
                                  std::span<const EntryFacts> facts);

}  // namespace aitch
