#pragma once

#include <ostream>

#include "present/export/atlas_tables.hpp"

namespace aitch {

struct QiimeOutcome {
  int64_t samples = 0;
  int64_t empty = 0;       // rows that were left out
  double depth_ratio = 1;  // of the largest total to the least
  int64_t renamed = 0;     // names that a spreadsheet would run, or that QIIME 2 would misread
};

/// Sample metadata with each row's cluster and place on the map.
QiimeOutcome write_qiime_metadata(const AtlasTables& atlas, std::ostream& out);

/// A matrix of `aitch kernel` as QIIME 2 and scikit-bio demand it: exactly symmetric, 0 on the diagonal, and with no
/// missing value. It is held whole, within `memory_bytes`.
QiimeOutcome write_qiime_distances(const Bundle& reader, std::ostream& out, size_t memory_bytes);

}  // namespace aitch
