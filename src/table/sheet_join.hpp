#pragma once

#include "table/dataset.hpp"
#include "table/formats/sheet.hpp"

namespace aitch {

/// Gives a table's rows the columns of a sheet: by name if both have names, and else by position. Every rank reads the
/// sheet, and keeps the cells of its own rows. Everything is collective, and refuses what would be a guess.
class SheetJoin {
 public:
  /// Finds the key, which is the column that matches the rows, and says how many did. `labels` is the heading that the
  /// user gave for them, or empty; it is null if the sheet is not for labels. Keeps its references.
  SheetJoin(const Context& context, Sheet sheet, const Dataset& rows, const DatasetOptions& options,
            const std::string* labels);

  /// The places of all columns but the key.
  std::vector<size_t> columns() const;
  size_t label_column() const;

  std::vector<ColumnBuilder> read(std::span<const size_t> places) const;

 private:
  struct Tally;

  /// With the first line too, if that is an entry.
  void for_each_entry(const Sheet::Visit& visit) const;
  void take_first_line_as_entry();
  std::optional<size_t> announced_labels() const;
  std::optional<size_t> announced_names() const;

  Tally tally_matches() const;
  size_t choose_key(const Tally& tally) const;
  void join_by_name(const Tally& tally);
  void join_by_position(const Tally& tally);
  std::string examples(const Tally& tally, size_t column) const;

  const Context& context_;
  Sheet sheet_;
  const Dataset& rows_;
  const DatasetOptions& options_;
  const std::string* labels_;
  std::unordered_multimap<std::string_view, size_t> row_of_name_;
  std::vector<std::string> first_entry_;  // empty if the sheet has a header
  std::optional<size_t> key_;
};

}  // namespace aitch
