#pragma once

#include "kernels/codes.hpp"
#include "parallel/context.hpp"
#include "search/hashed/router.hpp"

namespace aitch {

/// What buckets hold. Saved indexes store these numbers.
enum class Scanned { rows, narrow_rows, sketches, narrow_signed_rows };

/// Rows as a hashed search holds them and moves them between ranks.
struct EncodedRows {
  Points points;
  std::vector<int64_t> positions;
  Codes sketches;  // one a point, if `sketched`
  bool sketched = false;
  Scanned scans = Scanned::rows;
  std::vector<uint32_t> order;  // the rows that take part, in an order that does not depend on the ranks
  bool moved = false;
  std::optional<Points> left_at_home;  // a small shard as it was before it moved, which spares it the way back

  bool routes_narrowly() const { return !sketched && scans == Scanned::narrow_rows; }
  Codes routing_codes(std::span<const uint32_t> rows) const {
    return sketched ? sketches.take(rows) : quantize(points, rows);
  }
  Codes scanning_codes(std::span<const uint32_t> rows) const {
    if (scans == Scanned::sketches) return sketches.take(rows);
    if (scans == Scanned::rows) return quantize(points, rows);
    return narrowed(quantize(points, rows), scans == Scanned::narrow_signed_rows);
  }

  /// The buckets that each of `rows` probes; with one probe, that in which it is stored.
  std::vector<uint32_t> route(const Router& router, std::span<const uint32_t> rows, size_t probes = 1) const;
};

/// The rows at the positions `mine`, of which those in `left_out` take no part.
EncodedRows encode_rows(Points points, Range mine, const std::vector<bool>& left_out = {});

/// Rows lined up bucket by bucket, over all ranks. A row's place in this line is its *id*.
struct InvertedLists {
  std::vector<int64_t> starts;  // the first id of each bucket, and the total
  std::vector<int64_t> ids;     // of this rank's rows, in their order

  int64_t size_of(uint32_t bucket) const { return starts[bucket + 1] - starts[bucket]; }
};

/// Collective. Each rank gives the buckets of its rows, in their order.
InvertedLists make_inverted_lists(Communicator& comm, std::span<const uint32_t> buckets, size_t bucket_count);

/// Cuts the line into runs of equal load, wherever that falls: an oversized bucket is split among ranks.
Partition cut_by_load(const InvertedLists& lists, std::span<const int64_t> bucket_loads, int ranks);

/// Collective. Moves each row to the owner of its id, in batches, freeing memory as it goes. Afterwards their
/// order is that of the ids.
void move_to_owners(const Context& context, EncodedRows& stored, const InvertedLists& lists, const Partition& owners);

/// Collective. The points in the order of their positions again, on the ranks that `homes` gives those.
Points return_home(const Context& context, EncodedRows stored, const Partition& homes);

}  // namespace aitch
