#pragma once

#include "normals/embedding.hpp"
#include "table/corpus.hpp"

/// Everything is collective.
namespace aitch {

/// Leaves out constant columns. Scales the others each by its own deviation if `standardize`, and else all alike, with
/// a warning if their deviations are far apart.
Frame find_frame(const Context& context, Corpus& corpus, bool standardize);

/// This rank's rows in that frame.
Shard load_placed(Communicator& comm, Corpus& corpus, const Frame& frame);

}  // namespace aitch
