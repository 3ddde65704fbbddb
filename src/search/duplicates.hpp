#pragma once

#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// Past the first few, copies of a row lose every tie, so they are *surplus*. A mass of duplicates then costs a search
/// no more than those few do.
struct Duplicates {
  std::vector<bool> surplus;  // for each of this rank's rows
  int64_t candidates = 0;     // the rows of all ranks that are not surplus

  struct Group {
    std::vector<int64_t> kept;      // the positions of the first copies, ascending
    std::vector<uint32_t> surplus;  // this rank's rows among the others
  };
  std::vector<Group> groups;
};

/// Collective. Keeps the first `useful` copies of each row.
Duplicates find_duplicates(const Context& context, const Shard& corpus, size_t useful);

}  // namespace aitch
