#pragma once

#include "search/sketch.hpp"
#include "search/work.hpp"
#include "stages/knn/cargo.hpp"
#include "stages/knn/truth.hpp"

namespace aitch {

inline constexpr size_t max_sketch_axes = 256;

/// Decides what buckets hold, and sketches the rows if need be. Everything is collective.
class Sketching {
 public:
  /// Finds principal axes from `sample`, a replicated sample of the corpus, if they could be of use.
  Sketching(const SearchTask& task, const Points& sample);

  /// An exact search that gains by the axes, or none. It reads the task's corpus.
  LocalSearch quick_exact_search() const;

  /// Chooses among sketches of each length and whole rows, by how well they rank the true neighbours in `rivals`, and
  /// returns the costs that follow. The cargoes are in shard order; in a graph they are one.
  WorkModel equip(const Truth& rivals, Cargo& corpus, Cargo& queries);

 private:
  const SearchTask& task_;
  const Points& sample_;
  bool must_sketch_;  // for routing, whatever buckets hold
  bool may_scan_;
  std::optional<Sketcher> sketcher_;
  std::optional<Codes> corpus_shadows_;
};

}  // namespace aitch
