#pragma once

#include <memory>
#include <optional>

#include "core/row_source.hpp"
#include "table/formats/column.hpp"
#include "table/formats/entry_sorter.hpp"

namespace aitch {

/// A temporary corpus: one process fills it in a single pass, and then any process reads any row. Each row is stored
/// in the narrowest type that holds it exactly, dense or sparse, whichever is smaller.
class Spool {
 public:
  /// Its files are in `folder`, which may be removed once they are open. Sorting uses `sort_folder` and `sort_bytes`.
  Spool(const std::string& folder, std::string sort_folder, size_t sort_bytes);

  // Give either rows, in order, or entries and columns, in any order. Then finish().

  void add_row(RowView<double> row);
  void add_entry(int64_t row, size_t bin, double value);
  /// One bin's values, indexed by row from `first_row`.
  void add_column(size_t bin, RowView<double> column, int64_t first_row = 0);
  void finish(int64_t row_count) { finish({0, row_count}); }
  /// The first of the `kept` rows becomes row 0. They include all those entered.
  void finish(Range kept);
  /// From the first that has an entry to the last.
  Range rows_entered() const { return sorter_ && entered_.end > 0 ? entered_ : Range(); }
  void sync();
  /// To start again.
  void clear();

  int64_t nonzeros() const { return nonzeros_; }

  /// The cells of one row's columns, of which the last few may be left off.
  void add_facts(std::span<const std::string> cells);

  RecordFile rows, names, labels, facts;

 private:
  std::string sort_folder_;
  size_t sort_bytes_;
  std::optional<EntrySorter> sorter_;
  Range entered_{max_rows, 0};
  std::string record_;
  int64_t nonzeros_ = 0;
};

/// What a spool does not know about its rows.
struct SpoolShape {
  size_t bins = 0;
  bool sparse = false;
  int64_t nonzeros = 0;
};

/// The rows of each follow those of the one before.
using Spools = std::vector<std::shared_ptr<const Spool>>;

std::unique_ptr<RowSource> spooled_rows(const Spools& spools, SpoolShape shape, std::string name,
                                        std::string advice_on_negatives = {});
/// Null if the spools have no names, or no labels.
std::shared_ptr<const Column> spooled_names(const Spools& spools);
std::shared_ptr<const Column> spooled_labels(const Spools& spools);
std::shared_ptr<const Column> spooled_facts(const Spools& spools, size_t place);

}  // namespace aitch
