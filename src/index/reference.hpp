#pragma once

#include "index/answers.hpp"
#include "index/index_reader.hpp"

namespace aitch {

/// What queries are compared with: a saved index or, if they measured only a *panel* of its bins, its anchors in those
/// bins alone. It keeps references to the index. Nothing is collective, and damage throws InputError.
class Reference : private EntryStore {
 public:
  Reference(const Bundle& file, const IndexReader& index) : file_(file), index_(index) {}

  const IndexHead& head() const { return panel_ ? *panel_ : index_.head; }
  const Metric& metric() const { return index_.metric; }
  Answerer answerer(size_t k) const;

  /// Only atlases have them, and none before release 0.3.
  bool has_anchors() const { return file_.has("anchors"); }
  /// They are read when they are first asked for.
  const Anchors& anchors() const;
  /// Some anchors as queries, from `counts` that stand for theirs, and moved as their batches were.
  PlacedRows place_anchors(const Counts& counts, std::span<const uint32_t> which) const;

  /// Whether queries with so many counts in all lack bins that they would surely have shown, whatever kind they are of.
  bool would_have_shown(std::span<const int32_t> absent_bins, double counts) const;
  /// From now on the `absent_bins` play no part.
  void narrow(std::span<const int32_t> absent_bins, uint64_t seed);

 private:
  void read(Range range, Points& points, std::vector<Entry>& entries) const override;
  void read_codes(Range range, bool sketches, ScreenedCodes& screened) const override;

  const Bundle& file_;
  const IndexReader& index_;
  mutable std::optional<Anchors> anchors_;
  std::optional<IndexHead> panel_;
  Points panel_points_;
  std::vector<Entry> panel_entries_;
};

/// The total under which rows are shallow beside these anchors; 0 if their values are no counts.
double shallow_total_of(const Anchors& anchors);

}  // namespace aitch
