#pragma once

#include "similarity/short_vector_trial.hpp"
#include "table/memory_needs.hpp"

/// `vectors` is the setting of that name.
namespace aitch {

/// Collective. That of short vectors where they are likely to be used, and else that of whole rows.
MemoryNeed atlas_search_memory(Corpus& corpus, size_t k, size_t components, int ranks,
                               const std::string& vectors = "auto");

struct ShortVectors {
  std::optional<Similarity> similarity;  // if they are to be used
  std::optional<ShortVectorTrial> trial;
  bool of_texts = false;
};

/// Collective. Where short vectors would save much work, fits their axes to a sample, and tries them on other rows.
ShortVectors consider_short_vectors(const Context& context, Corpus& corpus, const Metric& metric,
                                    const std::string& vectors);

}  // namespace aitch
