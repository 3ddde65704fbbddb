#pragma once

#include "aitch/settings.hpp"
#include "normals/embedding.hpp"
#include "table/input.hpp"

/// The embedding of ordinary points, for the program and the library. Everything is collective.
namespace aitch {

struct ChainReport {
  size_t fewest = 0, median = 0, most = 0;  // components in use, over the samples
  bool truncation_reached = false;
  double r_hat = 1;
  bool settled = true;
};

struct FittedEmbedding {
  Embedding embedding;
  ChainReport report;
};

/// Runs the sampler on all the rows, says how it went, and warns of what went badly.
FittedEmbedding fit_embedding(const Context& context, Input& input, const NormalsSettings& settings);

/// This rank's rows, as Embedding::embed gives them.
Shard load_embedded(const Context& context, Input& input, const Embedding& embedding);

}  // namespace aitch
