#pragma once

#include "metric/learn/selection.hpp"
#include "store/store.hpp"

/// What a model file and the printed summary say of how a metric was chosen.
namespace aitch {

/// Collective. Adds /selected and /refined. `selection` outlives the commit.
void add_selection(BundleWriter& writer, const Selection& selection);

/// Every candidate with its score and verdict, the winner, and the guard's finding.
Json summarize_selection(const Selection& selection, Criterion criterion);

void say_selection(const Context& context, const Selection& selection, Criterion criterion);

}  // namespace aitch
