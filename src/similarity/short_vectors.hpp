#pragma once

#include "similarity/short_vector_trial.hpp"
#include "table/memory_needs.hpp"

namespace aitch {

/// Whether a table is large enough, and its rows long or sparse enough, for short vectors to save much work.
bool short_vectors_would_pay(const CorpusStatistics& statistics);

/// Collective. That of short vectors where they would pay, and else that of whole rows.
MemoryNeed atlas_search_memory(Corpus& corpus, size_t k, size_t components, int ranks);

struct ShortVectors {
  Similarity similarity;
  ShortVectorTrial trial;
};

/// Collective. Fits the axes to a sample, and tries them on other rows.
ShortVectors fit_short_vectors(const Context& context, Corpus& corpus, const Metric& metric);

}  // namespace aitch
