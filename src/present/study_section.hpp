#pragma once

#include "present/html.hpp"

/// The parts of an atlas's report on its samples and batches. Each is empty if it has nothing to say.
namespace aitch::report {

Html quality_section(Field summary);
Html batches_section(Field summary);

/// For a cluster's card: the batches that it is made of, and any doubt about it.
Html cluster_origin(Field summary, Field cluster);

}  // namespace aitch::report
