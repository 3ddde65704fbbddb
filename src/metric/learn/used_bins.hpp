#pragma once

#include "core/row_source.hpp"
#include "metric/learn/learn.hpp"

namespace aitch {

/// With up to so many bins, the unused ones cost too little to leave out.
inline constexpr size_t many_bins = size_t{1} << 17;

/// Sparse rows without the bins that no row uses, but for the first, which stands for them all. Hashed features leave
/// most bins unused, and a fit's work and memory follow the number of bins.
class UsedBins : public RowSource {
 public:
  /// Whether so many bins are unused that this pays.
  static bool pays(const RowSource& source, const CorpusStatistics& statistics);

  /// Keeps a reference to `source`.
  UsedBins(const RowSource& source, const CorpusStatistics& statistics);

  int64_t rows() const override { return source_.rows(); }
  size_t bins() const override { return kept_.size(); }
  bool sparse() const override { return true; }
  int64_t entries() const override { return source_.entries(); }
  std::string name() const override { return source_.name(); }
  std::vector<int64_t> rank_cuts() const override { return source_.rank_cuts(); }
  Counts read(Range range) const override { return narrowed(source_.read(range)); }
  Counts gather(std::span<const int64_t> numbers) const override { return narrowed(source_.gather(numbers)); }

  /// Gives a model of these bins all those of the source.
  void widen(LearnedModel& model) const;

 private:
  Counts narrowed(Counts counts) const;
  void widen(std::vector<double>& values) const;
  void widen(Metric& metric) const;

  const RowSource& source_;
  std::vector<int32_t> kept_;
  size_t stand_in_ = 0;  // its place among the kept bins, which is also its number
};

}  // namespace aitch
