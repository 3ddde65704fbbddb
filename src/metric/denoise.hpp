#pragma once

#include "table/corpus.hpp"

namespace aitch {

inline constexpr size_t max_components = 1024;

/// Collective. The top singular directions of a bounded sample of F(x), and its mean along them. Any projection that
/// `metric` has is ignored. More components than the data can give are capped, with a warning.
Projection fit_projection(const Context& context, Corpus& corpus, const Metric& metric, size_t components);

}  // namespace aitch
