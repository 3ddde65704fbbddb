#pragma once

#include "core/named_arrays.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// How far the mean and the axes of so many rows are believed: hardly with 30, by half with 300, and fully with
/// thousands.
inline double trust_in(int64_t rows) { return static_cast<double>(rows) / (static_cast<double>(rows) + 300); }

/// Takes the mean row m from a row F, and scales it to length 1, without making sparse rows dense. Only the *common*
/// bins really lose their mean. The rare ones keep it, so a centred row is `c + pull * (m over the rare bins)`, where c
/// is the true one; `along_rare_mean` is all that it takes to undo that in a distance.
///
/// Centred rows have *columns* in place of bins: first the common bins, then the rare ones, and no unused ones.
class Centring {
 public:
  struct Terms {
    float length;           // of the true row: 1, or less if it is all but the mean, or holds bins that have no column
    float pull;             // 1 over the row's distance from the mean
    float along_rare_mean;  // of the row as it is stored
    float truly_along;      // the same of the true row

    /// How much the rare bins' mean adds to the row's squared length.
    double excess() const { return double{along_rare_mean} * along_rare_mean - double{truly_along} * truly_along; }
  };

  /// Collective. `sample` is some of the rows, replicated. With `dense_if_small`, a small table has only common bins.
  Centring(Communicator& comm, const Shard& shard, const Points& sample, bool dense_if_small = false);

  explicit Centring(const NamedArrays& stored);
  void store(NamedArrays& stored) const;

  size_t common_columns() const { return common_; }
  size_t columns() const { return mean_.size(); }
  bool sparse() const { return common_ < columns(); }
  /// How many rows use each column. It is not stored.
  const std::vector<int64_t>& users() const { return users_; }
  /// The mean that stays in the rows, as one of them.
  Points rare_mean() const;

  /// Appends one centred row to `rows`, which are sparse() and have columns() bins.
  Terms append(PointView point, Points& rows) const;

 private:
  std::vector<int32_t> column_of_;  // each bin, or -1
  std::vector<float> mean_;
  std::vector<int64_t> users_;
  size_t common_ = 0;
  double rare_mean_length_ = 0;
  double least_radius_ = 1e-12;
};

}  // namespace aitch
