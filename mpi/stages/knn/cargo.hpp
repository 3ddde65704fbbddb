#pragma once

#include "kernels/codes.hpp"
#include "runtime/context.hpp"
#include "search/router.hpp"

namespace aitch {

/// What buckets hold.
enum class Scanned { rows, narrow_rows, sketches };

/// Rows as a hashed search holds them and moves them between ranks.
struct Cargo {
  Points points;
  std::vector<int64_t> positions;
  Codes sketches;  // one a point, if `sketched`
  bool sketched = false;
  Scanned scans = Scanned::rows;
  std::vector<uint32_t> order;  // the rows that take part, in an order that does not depend on the ranks

  bool routes_narrowly() const { return !sketched && scans == Scanned::narrow_rows; }
  Codes routing_codes(std::span<const uint32_t> rows) const {
    return sketched ? sketches.take(rows) : quantize(points, rows);
  }
  Codes scanning_codes(std::span<const uint32_t> rows) const {
    if (scans == Scanned::sketches) return sketches.take(rows);
    return scans == Scanned::narrow_rows ? narrowed(quantize(points, rows)) : quantize(points, rows);
  }

  /// The buckets that each of `rows` probes; with one probe, that in which it is stored.
  std::vector<uint32_t> route(const Router& router, std::span<const uint32_t> rows, size_t probes = 1) const;
};

/// Rows lined up bucket by bucket, over all ranks. A row's place in this line is its *id*.
struct Lineup {
  std::vector<int64_t> starts;  // the first id of each bucket, and the total
  std::vector<int64_t> ids;     // of this rank's rows, in the cargo's order

  int64_t size_of(uint32_t bucket) const { return starts[bucket + 1] - starts[bucket]; }
};

/// Collective. Each rank gives the buckets of its rows, in the cargo's order.
Lineup line_up(Communicator& comm, std::span<const uint32_t> buckets, size_t bucket_count);

/// Cuts the line into runs of equal load, wherever that falls: an oversized bucket is split among ranks.
Partition cut_by_load(const Lineup& lineup, std::span<const int64_t> bucket_loads, int ranks);

/// Collective. Moves each row to the owner of its id, in batches, freeing memory as it goes. Afterwards the cargo's
/// order is that of the ids.
void move_to_owners(const Context& context, Cargo& cargo, const Lineup& lineup, const Partition& owners);

}  // namespace aitch
