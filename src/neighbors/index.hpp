#pragma once

#include <memory>

#include "search/all_pairs.hpp"

namespace aitch {

class HashedIndex;
struct CellPlan;

/// A sharded corpus, made ready for search in separate steps: train, fill and tune once, and then search any number of
/// times. The steps decide between exact and hashed search. Everything is collective but the accessors.
///
/// A null `queries` stands for the graph: the neighbours of each of the corpus's own rows, that row aside.
class Index {
 public:
  /// Takes the corpus, and sets masses of duplicates aside. Throws InputError for settings that cannot be met.
  Index(const Context& context, Shard corpus, SearchSettings settings);
  Index(Index&&) noexcept;
  Index& operator=(Index&&) noexcept;
  ~Index();

  /// For points that no fewer dimensions could screen. Call it before train().
  void forgo_sketches() { settings_.sketch = settings_.sketch.value_or(0); }

  /// For an index that will only make its graph, where each pair can serve both of its ends. Call it before train().
  void consider_all_pairs(const Context& context);

  /// Learns codes and buckets that suit these `queries`, which must last until they have been searched.
  void train(const Context& context, const Shard* queries);
  /// Enters the rows in their buckets.
  void fill(const Context& context);
  /// Chooses the least work that reaches the recall on a sample of the training queries.
  void tune(const Context& context);
  /// The three steps above.
  void build(const Context& context, const Shard* queries);

  /// Recall is measured for the queries of train(); others get the same effort.
  SearchResult search(const Context& context, const Shard* queries);

  /// The corpus as it was given. The index is then spent.
  Shard release(const Context& context);
  /// The same without its points. Not collective.
  Shard discard();

  /// What tune() settled on, if that was a search in cells.
  std::optional<CellPlan> cell_plan() const;

  /// What that counts for one query. Exact search, which compares each pair twice, counts as the largest number.
  double work() const;

  /// Its points may have left for other ranks; stored_points() are those that this rank holds now.
  const Shard& corpus() const { return corpus_; }
  const Points& stored_points() const;
  std::span<const int64_t> stored_positions() const;

 private:
  Workload workload(const Context& context, const Shard* queries) const;
  void fall_back_on_exact_search(const Context& context, std::string reason);

  Shard corpus_;
  SearchSettings settings_;
  Duplicates duplicates_;
  std::vector<int64_t> positions_;        // of the corpus's points, while it has them
  std::optional<const Shard*> expected_;  // the queries of train()
  std::unique_ptr<Shard> alike_;          // those queries in the corpus's layout, if theirs is the other
  std::unique_ptr<HashedIndex> hashed_;   // null for exact search and Charikar's
  std::string why_exact_;
  PairProspects pairs_;  // those of a screen, if it was considered and suits
};

/// Collective. Builds an index and searches it once.
SearchResult find_neighbors(const Context& context, Shard corpus, const Shard* queries, const SearchSettings& settings);

}  // namespace aitch
