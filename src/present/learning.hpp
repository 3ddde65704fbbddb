#pragma once

#include "present/html.hpp"

/// The parts of the report that are about the model.
namespace aitch::report {

/// What learning changed, and what that did to agreement and accuracy.
Html learning_outcome(Field summary);
/// For a run: the metric beside Fisher, and beside the other candidates.
Html beside_fisher(Field summary);
Html learning_trace(Field summary);
Html parameters(Field summary);

}  // namespace aitch::report
