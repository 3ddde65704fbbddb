#pragma once

#include <optional>

#include "kernels/overlap_panel.hpp"
#include "kernels/panel.hpp"

/// A pair's *key* is an integer that comes quickly, and grows with its distance but for a known error. It is the gap
/// of two codes where the distance follows the chord, that gap less the part due to the rows' means for Aitchison's
/// distance, and an OverlapPanel's key for the rest.
namespace aitch {

/// What the keys of one distance stand for.
struct KeyScale {
  Distance kind;
  /// No point is longer. Only Aitchison's points can be longer than 1.
  double longest = 1;

  /// The scale that holds these points too.
  KeyScale widened(const Points& points, Range range) const;

  /// The largest key of a pair that is truly no farther apart than a pair with `key`. The first and the second points
  /// of the pairs have at most these numbers of non-zeros.
  int32_t reach(int32_t key, size_t first_entries, size_t second_entries) const;

  /// The rough distances that keys stand for.
  void distances(std::span<const int32_t> keys, std::span<float> out) const;
  /// Whether distances this small drown in the error of keys.
  bool too_rough_for(double distance) const;
};

/// Some points, made ready for keys.
class KeyedRows {
 public:
  /// Keeps a reference to `points`.
  KeyedRows(KeyScale scale, const Points& points, std::vector<uint32_t> rows);
  KeyedRows(KeyScale scale, const Points& points)
      : KeyedRows(scale, points, numbers_in({0, static_cast<int64_t>(points.size())})) {}

  /// No row has more non-zeros.
  size_t most_entries() const { return codes_.most_entries; }

 private:
  friend class KeyPanel;

  Distance kind_;
  const Points& points_;
  std::vector<uint32_t> rows_;
  Codes codes_;
  std::vector<double> levels_;  // for Aitchison: the squared difference of two is the gap due to the means
};

/// Columns whose keys to many queries come quickly. It needs nothing of `columns` once made.
class KeyPanel {
 public:
  explicit KeyPanel(const KeyedRows& columns);

  size_t size() const { return gaps_ ? gaps_->size() : overlaps_->size(); }
  size_t stride() const { return gaps_ ? gaps_->stride() : overlaps_->size(); }

  /// As Panel::gaps. The queries have the columns' scale.
  void keys(const KeyedRows& queries, std::span<const uint32_t> which, Buffer<int32_t>& out) const;

 private:
  std::optional<Panel> gaps_;
  std::optional<OverlapPanel> overlaps_;
  std::vector<double> levels_;
};

}  // namespace aitch
