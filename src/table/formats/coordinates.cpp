// Lists of (row, column, value): Matrix Market, 10x folders and UCI's docword.
#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/matrix_names.hpp"
#include "table/formats/portions.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

struct Listing {
  int64_t rows = 0, columns = 0, entries = 0;
  bool indexed = true;  // else every value is listed, column by column
  bool valued = true;   // else each entry is a 1
  bool symmetric = false;
  bool samples_in_columns = false;
  bool are_points = false;
  char remark_mark = 0;
};

bool next_entry(RecordReader& reader) {
  while (reader.next_data()) {
    if (!reader.fields()[0].starts_with('%')) return true;
  }
  return false;
}

/// The next line, which holds `count` whole numbers.
std::vector<int64_t> read_sizes(RecordReader& reader, size_t count) {
  std::vector<int64_t> sizes;
  if (next_entry(reader) && reader.fields().size() == count) {
    for (const std::string_view field : reader.fields()) {
      if (const auto size = parse_index(field)) sizes.push_back(*size);
    }
  }
  if (sizes.size() != count) reader.file().fail("the matrix's size belongs here, in whole numbers; correct the header");
  return sizes;
}

/// The first portion of a file, or all of it.
Portion start_of(const ReadOptions& options) { return {0, options.portion.count}; }

/// `header` has read up to the entries, in the start_of the file.
Contents read_entries(Spool& spool, const ReadOptions& options, RecordReader& header, Listing listing) {
  if (!listing.indexed) require_whole_file(options.portion);
  std::optional<RecordReader> later;
  if (options.portion.index > 0) later.emplace(options.path, ' ', options.portion).drop_remarks(listing.remark_mark);
  RecordReader& reader = later ? *later : header;
  const InputFile& file = reader.file();
  const int64_t samples = listing.samples_in_columns ? listing.columns : listing.rows;
  const int64_t bins = listing.samples_in_columns ? listing.rows : listing.columns;
  check_shape(file.path(), samples, bins);
  if (listing.symmetric && samples != bins) file.fail("a symmetric matrix must be square; correct the header");
  if (!listing.indexed) listing.entries = listing.symmetric ? bins * (bins + 1) / 2 : samples * bins;
  check_filling(file.path(), samples, listing.entries);

  const auto index = [&](std::string_view field, int64_t extent) {
    const auto number = parse_index(field);
    if (!number || *number < 1 || *number > extent) {
      file.fail(fmt::format("the index {} is not from 1 to {}; indices start at 1", shown(field), extent));
    }
    return *number - 1;
  };
  const size_t width = (listing.indexed ? 2 : 0) + (listing.valued ? 1 : 0);
  int64_t seen = 0, row = -1, column = 0;
  for (; next_entry(reader); ++seen) {
    const auto fields = reader.fields();
    if (seen == listing.entries) file.fail(fmt::format("the header gives only {} entries; correct it", seen));
    if (fields.size() != width) {
      file.fail(fmt::format("there are {} fields where an entry has {}; is the file truncated?", fields.size(), width));
    }
    if (listing.indexed) {
      row = index(fields[0], listing.rows);
      column = index(fields[1], listing.columns);
    } else if (++row == listing.rows) {
      ++column;
      row = listing.symmetric ? column : 0;
    }
    const double value = listing.valued ? reader.value(fields.back(), listing.are_points) : 1;
    const bool mirrored = listing.symmetric && row != column;
    if (listing.samples_in_columns || mirrored) spool.add_entry(column, row, value);
    if (!listing.samples_in_columns || mirrored) spool.add_entry(row, column, value);
  }
  if (seen < listing.entries && options.portion.count == 1) {
    file.fail(fmt::format("the file ends after {} of the {} entries in its header; it is truncated, so fetch it again",
                          seen, listing.entries));
  }
  return {.rows = samples,
          .bins = static_cast<size_t>(bins),
          .sparse = listing.indexed,
          .samples_in_columns = listing.samples_in_columns,
          .portion = {.entries_read = seen, .entries_listed = listing.entries}};
}

}  // namespace

Contents read_matrix_market(Spool& spool, const ReadOptions& options) {
  RecordReader reader(options.path, ' ', start_of(options));
  const auto banner = reader.next() ? reader.fields() : std::span<const std::string_view>();
  if (banner.size() != 5 || !is_one_of(banner[1], {"matrix"}) || !is_one_of(banner[2], {"coordinate", "array"}) ||
      !is_one_of(banner[3], {"integer", "unsignedinteger", "real", "double", "pattern"}) ||
      !is_one_of(banner[4], {"general", "symmetric"})) {
    reader.file().fail(
        "aitch reads Matrix Market matrices that are real, integer or pattern, and general or symmetric");
  }
  Listing listing{.indexed = is_one_of(banner[2], {"coordinate"}),
                  .valued = !is_one_of(banner[3], {"pattern"}),
                  .symmetric = is_one_of(banner[4], {"symmetric"}),
                  .are_points = options.are_points,
                  .remark_mark = '%'};
  reader.drop_remarks(listing.remark_mark);
  const std::vector<int64_t> sizes = read_sizes(reader, listing.indexed ? 3 : 2);
  listing.rows = sizes[0];
  listing.columns = sizes[1];
  listing.entries = sizes.back();

  const bool from_cell_ranger = InputFile(options.path).peek(200).find("%metadata_json") != std::string_view::npos;
  const MatrixNames names(options, listing.rows, listing.columns, from_cell_ranger);
  listing.samples_in_columns = names.samples_in_columns();

  Contents contents = read_entries(spool, options, reader, listing);
  if (options.portion.index == 0) names.read(spool, contents);
  return contents;
}

Contents read_docword(Spool& spool, const ReadOptions& options) {
  RecordReader reader(options.path, ' ', start_of(options));
  Listing listing{.samples_in_columns = options.transpose, .are_points = options.are_points};
  for (int64_t* size : {&listing.rows, &listing.columns, &listing.entries}) *size = read_sizes(reader, 1)[0];
  Contents contents = read_entries(spool, options, reader, listing);

  const std::vector<Companion> beside = find_companions(options.path);
  if (options.transpose || options.portion.index > 0 || beside.empty() || !beside[0].standard) return contents;
  apply_bin_names(beside[0].path, contents.bins, contents.bin_names, contents.warnings, true);
  return contents;
}

}  // namespace aitch
