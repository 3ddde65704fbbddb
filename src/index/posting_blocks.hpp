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

/// Collective. They are wanted where a query would otherwise read many short, sparse entries in full. `facts` are empty
/// in a plain index.
PostingBlocks make_posting_blocks(Communicator& comm, const IndexHead& head, const Shard& entries,
                                  std::span<const EntryFacts> facts);

}  // namespace aitch
