#pragma once

#include <string>

#include <functional>
#include "core/rows.hpp"

namespace aitch {

/// Where a stage gets its rows: a file, a generator or memory. Nothing is collective.
/// Reading throws InputError on damaged input, so callers wrap it in Communicator::agree.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual int64_t rows() const = 0;
  virtual size_t bins() const = 0;
  virtual bool sparse() const = 0;
  /// The stored values of all rows, or an estimate, to size blocks and buffers.
  virtual int64_t entries() const { return rows() * static_cast<int64_t>(bins()); }
  /// What messages call it.
  virtual std::string name() const = 0;
  /// More for the message about a negative value, such as where else the counts may be.
  virtual std::string advice_on_negatives() const { return {}; }

  /// Where each rank's rows start and the last one's end, if a rank can read only its own; else empty.
  virtual std::vector<int64_t> rank_cuts() const { return {}; }

  /// Consecutive rows. Sparse rows come with ascending bins and no stored zeros; values are not yet validated.
  virtual Counts read(Range range) const = 0;

  /// How many rows make a block that stays in cache.
  virtual size_t block_rows() const { return divide_up(size_t{1} << 15, entries() / std::max<int64_t>(rows(), 1) + 1); }

  /// Streams the rows through `visit(block, its first row number)`.
  void scan(Range range, const std::function<void(const Counts&, int64_t)>& visit) const {
    for (size_t first = range.first, step = block_rows(); first < range.end; first += step) {
      visit(read(batch_at(first, step, range.end)), static_cast<int64_t>(first));
    }
  }

  /// The given rows, whose numbers ascend.
  virtual Counts gather(std::span<const int64_t> numbers) const {
    Counts counts(bins(), sparse());
    for (const int64_t row : numbers) counts.append(read({row, row + 1}));
    return counts;
  }
};

/// The same sparse rows with ascending, distinct bins and no stored zeros. As in SciPy, repeats of a bin add up.
Counts canonical(const Counts& raw);

class MemorySource : public RowSource {
 public:
  explicit MemorySource(Counts counts, std::string name = "the rows in memory")
      : counts_(std::move(counts)), name_(std::move(name)) {}

  int64_t rows() const override { return static_cast<int64_t>(counts_.size()); }
  size_t bins() const override { return counts_.bins; }
  bool sparse() const override { return counts_.sparse; }
  int64_t entries() const override { return static_cast<int64_t>(counts_.values.size()); }
  std::string name() const override { return name_; }
  Counts read(Range range) const override { return counts_.slice(range); }

 private:
  Counts counts_;
  std::string name_;
};

}  // namespace aitch
