#pragma once

#include "normals/embedding.hpp"
#include "store/bundle.hpp"
#include "store/bundle_writer.hpp"

namespace aitch {

/// An embedding of rows with `bins` columns, with its samples as a file holds them.
struct SavedEmbedding {
  SavedEmbedding(Embedding embedding, size_t bins);

  Embedding embedding;
  size_t bins;
  PackedMixtures packed;
};

/// Collective. Adds the group /normals; `saved` must last until the writer opens.
void add_embedding(BundleWriter& writer, const SavedEmbedding& saved);

/// Refuses a file with no embedding, or a damaged one.
SavedEmbedding read_embedding(const Bundle& reader);

/// Tells embeddings apart in an Identity.
std::string embedding_fingerprint(const SavedEmbedding& saved);

}  // namespace aitch
