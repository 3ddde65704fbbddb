#pragma once

#include "kernels/product.hpp"
#include "similarity/centring.hpp"
#include "table/corpus.hpp"

namespace aitch {

/// The leading directions of the centred rows.
class Axes {
 public:
  /// Collective. Up to `count` of them, from a replicated `sample` of the rows as they were before centring.
  Axes(const Context& context, const Centring& centring, const Points& sample, size_t count);
  /// Collective. Of uncentred rows: half as many of those, and a quarter as many local axes, from an ascending `sample`
  /// of the `corpus` under `metric`, which no rank holds all of. Texts need to `favour_rare_bins`, or the noise of
  /// their commonest words takes the axes.
  Axes(const Context& context, Corpus& corpus, const Metric& metric, std::span<const int64_t> sample, size_t count,
       bool favour_rare_bins);
  explicit Axes(const NamedArrays& stored);
  void store(NamedArrays& stored) const;

  size_t size() const { return spread_.size(); }

  /// The true coordinates of centred rows.
  Points scores(const Points& centred, std::span<const Centring::Terms> terms) const;

  /// The coordinates of uncentred rows, along axes of the second kind.
  Points scores(const Points& rows) const;

  /// The first `count` variances to this power. Axes that hold nothing but rounding get 0.
  std::vector<float> weights(size_t count, double power) const;

 private:
  Points in_chosen_columns(const Points& rows) const;
  Points multiply(const Points& rows) const;

  std::vector<int32_t> column_of_;  // empty if all take part
  Points basis_;
  std::vector<double> spread_;
  Points of_rare_mean_;  // for uncentred rows, of the whole mean
  std::shared_ptr<const kernels::HalvedWeights> halved_;
};

}  // namespace aitch
