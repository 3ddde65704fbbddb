#pragma once

#include "present/field.hpp"
#include "present/html.hpp"

namespace aitch::report {

/// An atlas's clusters within clusters, each with its evidence and what marks it against its siblings. Empty if there
/// is no tree, or only one cluster.
Html tree_section(Field summary, Field view);

}  // namespace aitch::report
