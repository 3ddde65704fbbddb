#pragma once

#include <functional>

#include "core/row_source.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"
#include "simplex/metric.hpp"

namespace aitch {

class Mapper;

/// `skip` refuses a source with nothing but empty rows, and `allow` does not. Rows that are `blanked` on purpose
/// bring no warning either.
enum class EmptyRows { skip, error, allow, blanked };

/// What one pass over all the rows finds. The same on every rank, but for what is called "my".
struct Survey {
  CorpusStatistics statistics;
  int64_t stored_values = 0;
  double largest_value = 0;
  uint64_t fingerprint = 0;            // of the shape and the values
  std::vector<int64_t> my_empty_rows;  // in Corpus::my_rows(), ascending
  std::vector<uint64_t>
      my_keys;          // of the filled ones, by their shares alone, to put them in an order that is not the file's
  Partition positions;  // who holds which filled rows
};

/// A bounded sample, whole on every rank.
struct Sample {
  std::vector<int64_t> row_numbers;
  Counts counts;
};

/// Who reads which rows: even shares, unless the ranks have their own.
Partition row_owners_of(const RowSource& source, const Communicator& comm);

/// Collective. Streams each rank's rows through `visit(block, its first row number)`, which makes no collective call.
/// The ranks agree on errors as they go, show their progress as `task`, and heed a signal to stop.
void stream_rows(const Context& context, const RowSource& source, std::string_view task,
                 const std::function<void(const Counts&, int64_t)>& visit);

/// A row source, cut evenly over the ranks. The first pass over it validates and surveys it, whatever else it is for.
class Corpus {
 public:
  /// Keeps a reference to `source`. Refuses one with no rows or fewer than two bins. Rows that `are_points` are no
  /// histograms: they may be negative or have one bin, none is empty, and the survey has no statistics of their values.
  Corpus(const Context& context, const RowSource& source, EmptyRows empty_rows = EmptyRows::skip,
         bool are_points = false);

  /// The rows of a surveyed corpus with other values in the same places, which keep its survey and its samples.
  Corpus(const Corpus& like, const RowSource& source)
      : context_(like.context_),
        source_(source),
        empty_rows_(like.empty_rows_),
        are_points_(like.are_points_),
        row_owners_(like.row_owners_),
        survey_(like.survey_),
        places_(like.places_) {}

  const RowSource& source() const { return source_; }
  const Partition& row_owners() const { return row_owners_; }
  Range my_rows() const { return row_owners_.of(context_.comm.rank()); }

  /// Before the first pass: saves the memory of the rows' keys, without which no sample can be drawn.
  void forgo_samples() { keeps_keys_ = false; }

  // All of these are collective.

  /// Streams this rank's rows, empty ones too, through `visit(block, its first row number)`. `visit` makes no
  /// collective call; an Error from it is agreed among the ranks.
  void for_each_block(const std::function<void(const Counts&, int64_t)>& visit);

  const Survey& survey();

  Shard load(const Metric& metric);
  /// The same with each batch of points `reduced` to `width` values a row, so that the whole ones are never all held.
  Shard load(const Metric& metric, size_t width, const std::function<Points(const Points&)>& reduced);

  /// `count` filled rows, or all if there are fewer, in a random order that `key` and the rows' contents decide. A
  /// smaller count gives a prefix of the same sample.
  Sample sample(size_t count, uint64_t key);
  /// Just their numbers.
  std::vector<int64_t> sample_rows(size_t count, uint64_t key);

  /// The filled rows with these distinct numbers, a bounded list that all ranks share, in that order.
  Counts replicate(std::span<const int64_t> row_numbers);

 private:
  class Surveyor;
  /// Appends the points to `points`, which `after_block` may take away.
  Shard load_into(Points& points, Mapper& mapper, const std::function<void()>& after_block);
  /// Address space that is never touched costs nothing, and more rows may come from other ranks than leave.
  size_t room_in_rows() const { return my_rows().size() + my_rows().size() / 8; }
  void finish_survey(Surveyor& surveyor);

  Context context_;
  const RowSource& source_;
  EmptyRows empty_rows_;
  bool are_points_, keeps_keys_ = true;
  Partition row_owners_;
  std::optional<Survey> survey_;
  std::optional<std::vector<int64_t>> places_;  // of this rank's filled rows, in the order of their keys
};

}  // namespace aitch
