#pragma once

#include <cstddef>
#include <cstdint>

/// The dense core of the similarity kernel; Panel is its interface.
namespace aitch::kernels {

/// Columns are packed in strips of this many, for this CPU. A strip holds, for each pair of bins in turn, that pair of
/// every one of its columns.
size_t strip_columns();

struct GapTile {
  const int16_t* const* queries;
  const int32_t* query_offsets;
  size_t query_count;
  const int16_t* strips;
  const int32_t* column_offsets;
  size_t columns;  // a multiple of strip_columns()
  size_t stride;   // of `gaps`
  size_t pairs;    // half the bins
  int32_t* gaps;
  bool narrow;  // each element holds two bins
};

void compute_gap_tile(const GapTile& tile);

}  // namespace aitch::kernels
