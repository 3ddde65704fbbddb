#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace aitch {

/// How files are read: the program's options, under the same names.
struct ReadSettings {
  std::string dataset;  // the matrix inside an HDF5 file or an .npz; empty for the format's usual one
  bool transpose = false;
  std::string labels;  // a dataset or a column; empty for /labels, if there is one
  std::string labels_file;
  std::string metadata;                   // a file
  std::string bin_names;                  // a file
  std::string header = "auto";            // of a text table: or yes, no
  std::vector<std::string> skip_columns;  // of a text table
  std::string keep_bins, drop_bins;       // regular expressions
  bool as_is = false;                     // guess no layout
  bool as_counts = false;                 // take the values as they are, though they look like logarithms
  bool align_bins = false;
  std::string empty_rows = "skip";  // or error
  std::vector<std::string> where;   // such as "site=gut,skin", "site!=gut" or "age<30"; other rows are left out
  std::string samples;              // a sheet with a line for each file: its `path`, and what is known of its rows
  std::string collapse;             // add up the bins by their taxonomy, at this rank, such as genus
  std::string text;                 // the rows are raw texts, in this column of a table or key of JSON Lines
  std::string rows;                 // a file that lists the rows to take, by name or by number; others are left out
};

/// A category or a number for each row.
struct MemoryColumn {
  std::string name;
  std::span<const std::int32_t> codes;  // places in `categories`, or -1 for none
  std::vector<std::string> categories;
  std::span<const double> numbers;  // in place of the codes; NaN for none
};

/// Rows of any type of number, dense or compressed.
struct MemoryMatrix {
  using Values = std::variant<const double*, const float*, const std::int8_t*, const std::int16_t*, const std::int32_t*,
                              const std::int64_t*, const std::uint8_t*, const std::uint16_t*, const std::uint32_t*,
                              const std::uint64_t*>;

  Values values;
  std::size_t value_count = 0;
  std::size_t bins = 0;
  std::span<const std::int32_t> indices;  // if compressed, the bin of each value; they may repeat or be out of order
  std::span<const std::int64_t> offsets;  // if compressed, row i has the values from offsets[i] up to offsets[i + 1]
  /// If dense: how many values lie from one row to the next, and from one bin to the next. By default, row after row.
  std::optional<std::int64_t> row_step;
  std::int64_t bin_step = 1;

  bool sparse() const { return !offsets.empty() || !indices.empty(); }
};

/// All that a data file would give. What is not known stays empty. On MPI ranks, each has its own rows, with the same
/// bins, columns and categories as the others.
struct MemoryTable {
  MemoryMatrix matrix;
  std::vector<std::string> sample_names, bin_names, bin_descriptions, bin_ids;
  std::optional<MemoryColumn> labels;
  std::vector<MemoryColumn> metadata;
  std::vector<std::string> texts;  // raw texts, whose words are to be counted, in place of the matrix and its bins
  bool says_logged = false;        // whether the table's maker has noted that it holds logarithms
  // For messages.
  std::string name = "the table in memory";
  std::string advice_on_negatives;

  /// Whether its rows, which should be few, are logarithms: "certain", "likely" or an empty text.
  std::string logarithms() const;
};

/// Names a table of counts or shares, one histogram a row. It copies no values, so their memory must last through each
/// call that is given it.
struct Histograms {
  /// Row after row.
  static Histograms dense(std::span<const double> values, std::size_t bins);
  /// Compressed rows, as in MemoryMatrix.
  static Histograms sparse(std::span<const double> values, std::span<const std::int32_t> indices,
                           std::span<const std::int64_t> offsets, std::size_t bins);
  static Histograms in_memory(MemoryTable table);
  /// Raw texts, whose words are counted.
  static Histograms texts(std::vector<std::string> documents) { return in_memory({.texts = std::move(documents)}); }
  /// In any format that the program reads.
  static Histograms file(std::string path, std::string dataset = {}, bool transpose = false);
  /// One after another, as one table.
  static Histograms files(std::vector<std::string> paths, ReadSettings reading = {});

  /// The files that a sample sheet lists.
  static Histograms samples(std::string sheet, ReadSettings reading = {}) {
    reading.samples = std::move(sheet);
    return files({}, std::move(reading));
  }

  bool given() const { return table || !paths.empty() || !reading.samples.empty(); }

  std::vector<std::string> paths;
  std::shared_ptr<const MemoryTable> table;
  ReadSettings reading;
};

}  // namespace aitch

#pragma GCC visibility pop
