#pragma once

#include "search/hashed/inverted_lists.hpp"
#include "search/sketch.hpp"
#include "search/truth.hpp"
#include "search/work.hpp"

namespace aitch {

/// Whether sparse rows are routed by their own bins, and not by sketches. A few cells gain nothing by it.
inline bool routes_by_centroids(const Workload& workload) {
  constexpr int64_t fewest_rows = 16384;
  return workload.settings.search == "centroids" ||
         (workload.settings.search == "auto" && workload.candidates >= fewest_rows);
}

/// Gives rows the codes that an index's buckets hold.
struct Encoder {
  Scanned scans = Scanned::rows;
  WorkModel costs;
  std::optional<Sketcher> sketcher;  // if rows are sketched, for routing or for scanning too
  size_t axes = 0;
  float residual_weight = 0;

  /// `shadows` are the rows' own, if they are at hand.
  void encode(EncodedRows& rows, std::optional<Codes> shadows = {}) const;
};

/// Decides what buckets hold, and sketches the rows if need be. Everything is collective.
class Sketching {
 public:
  /// Finds principal axes from `sample`, a replicated sample of the corpus, if they could be of use.
  Sketching(const Workload& workload, const Points& sample);

  /// An exact search that gains by the axes, or none. It reads the workload's corpus.
  LocalSearch quick_exact_search() const;

  /// Chooses among sketches of each length and whole rows, by how well they rank the true neighbours in `rivals`, and
  /// encodes the corpus. The rows are in shard order; in a graph the two sets are one.
  Encoder choose_encoder(const Truth& rivals, EncodedRows& corpus, const EncodedRows& queries);

 private:
  const Workload& workload_;
  const Points& sample_;
  bool must_sketch_;  // for routing, whatever buckets hold
  bool may_scan_;
  std::optional<Sketcher> sketcher_;
  std::optional<Codes> corpus_shadows_;
};

}  // namespace aitch
