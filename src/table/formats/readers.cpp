#include "table/formats/readers.hpp"

#include <cmath>

#include <fmt/format.h>
#include <filesystem>

#include "core/error.hpp"
#include "table/formats/archive.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

using namespace std::string_view_literals;

bool has_hdf5_signature(std::string_view start) {
  for (size_t offset = 0; offset < start.size(); offset = std::max<size_t>(512, 2 * offset)) {  // after a user block
    if (start.substr(offset).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

void refuse_known_binary(const InputFile& file, std::string_view start) {
  static constexpr std::pair<std::string_view, const char*> known[] = {
      {"\xD0\xCF\x11\xE0", "this is an Excel workbook; save the table as CSV"},
      {"BZh91AY", "this is compressed with bzip2; unpack it, or use gzip"},
      {"\xFD\x37zXZ", "this is compressed with xz; unpack it, or use gzip"},
      {"\x28\xB5\x2F\xFD", "this is compressed with zstd; unpack it, or use gzip"},
      {"\x1F\x8B", "this is gzipped twice; unpack it once"},
      {"PAR1\x15", "this is a Parquet file; save the table as CSV or HDF5"},
      {"\xFF\xFE", "this is UTF-16 text; save the table as CSV in UTF-8"},
      {"\xFE\xFF", "this is UTF-16 text; save the table as CSV in UTF-8"}};
  for (const auto& [magic, cause] : known) {
    if (start.starts_with(magic)) file.fail(cause);
  }
  if (start.size() > 512 && start.substr(257).starts_with("ustar")) file.fail("this is a tar archive; unpack it");
}

Format detect_archive_format(const InputFile& file) {
  if (file.gzipped()) file.fail("this is a gzipped zip archive; unpack it with gunzip");
  const Archive archive(file.path());
  if (!archive.artifact_data().empty()) return Format::qza;
  if (std::ranges::any_of(archive.members(), marks_zarr)) file.fail(zarr_refusal);
  if (!archive.members().empty() && archive.members()[0].ends_with(".npy")) return Format::npz;
  file.fail("this is a zip archive such as .xlsx, and not a .qza or an .npz; save the table as CSV, or unzip it");
}

/// An object on a line of its own, with another after it or none of BIOM's keys. BIOM too may be a single line.
void refuse_json_lines(const std::string& path) {
  InputFile file(path);
  const std::string_view start = file.peek(size_t{1} << 22);
  const size_t end = start.find_first_of("\r\n", start.find('{'));
  const size_t next = start.find_first_not_of(" \t\r\n", end);
  if (end == std::string_view::npos || !trimmed(start.substr(0, end)).ends_with('}')) return;
  if (next == std::string_view::npos ? start.find("\"matrix_type\"") != std::string_view::npos : start[next] != '{')
    return;
  file.fail(
      "this is JSON Lines. If it holds raw texts, name their key with `text`. If each line maps bins to counts, save "
      "it as a table with pandas.read_json(FILE, lines=True).fillna(0).to_csv('counts.csv', index=False)");
}

bool is_pair(std::string_view field) {
  const size_t colon = field.find(':');
  return colon != std::string_view::npos && field.find_first_of(",;") == std::string_view::npos &&
         (field.starts_with("qid:") || parse_index(field.substr(0, colon)));
}

Format detect_text_format(const std::string& path) {
  size_t lines = 0, with_pairs = 0, without_pairs = 0, leading_counts = 0;
  InputFile file(path);
  for (std::string_view line; lines < 20 && file.next_line(line);) {
    line = trimmed(line.substr(0, std::min<size_t>(line.find('#'), 200)));
    if (line.empty()) continue;
    const size_t gap = std::min(line.find_first_of(" \t"), line.size());
    const std::string_view rest = trimmed(line.substr(gap));
    if (lines == 3 && leading_counts == 3 && !rest.empty()) return Format::docword;
    leading_counts += lines++ < 3 && parse_index(line);
    const bool paired = is_pair(rest.empty() ? line : rest.substr(0, rest.find_first_of(" \t")));
    with_pairs += paired;
    without_pairs += !paired && !parse_number(line);
  }
  return with_pairs > without_pairs ? Format::svmlight : Format::table;
}

Contents read_any(Spool& spool, Format format, const ReadOptions& options) {
  switch (format) {
    case Format::array:
      return read_array(spool, options);
    case Format::biom_json:
      return read_biom_json(spool, options);
    case Format::matrix_market:
      return read_matrix_market(spool, options);
    case Format::docword:
      return read_docword(spool, options);
    case Format::svmlight:
      return read_svmlight(spool, options);
    case Format::npz:
      return read_npz(spool, options);
    default:
      return read_table(spool, options);
  }
}

}  // namespace

Format detect_format(const std::string& path) {
  InputFile file(path);
  std::string_view start = file.peek(4096);
  if (start.empty()) file.fail("the file is empty; export or copy it again");
  if (has_hdf5_signature(start)) {
    if (file.gzipped()) file.fail("this is a gzipped HDF5 file; unpack it with gunzip");
    return Format::hdf5;
  }
  if (start.starts_with("\x93NUMPY") || (start.size() > 2 && start.starts_with("\0\0"sv) && start[2] >= 8)) {
    return Format::array;
  }
  if (start.starts_with("PK\3\4")) return detect_archive_format(file);
  refuse_known_binary(file, start);
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  if (start.starts_with('{')) {
    refuse_json_lines(path);
    return Format::biom_json;
  }
  if (start.starts_with('%') && plain_word(start.substr(0, 14)).starts_with("matrixmarket")) {
    return Format::matrix_market;
  }
  return detect_text_format(path);
}

bool marks_zarr(const std::string& file) {
  const std::string name = std::filesystem::path(file).filename();
  return name == ".zgroup" || name == ".zarray" || name == "zarr.json";
}

Contents read_into(Spool& spool, Format format, const ReadOptions& options) {
  Contents contents = read_any(spool, format, options);
  check_shape(options.path, contents.rows, static_cast<int64_t>(contents.bins));
  finish_spool(spool, contents, options.portion);
  if (format == Format::table) contents.sparse = is_mostly_zeros(contents);
  return contents;
}

void finish_spool(Spool& spool, Contents& contents, Portion portion) {
  const bool is_scattered = portion.count > 1 && contents.portion.holds != PortionFacts::Holds::rows;
  contents.portion.rows = is_scattered ? spool.rows_entered() : Range{0, contents.rows};
  spool.finish(contents.portion.rows);
  contents.nonzeros = spool.nonzeros();
}

bool is_mostly_zeros(const Contents& contents) {
  return 10.0 * contents.nonzeros < static_cast<double>(contents.rows) * contents.bins;
}

void check_shape(const std::string& path, int64_t rows, int64_t bins) {
  if (rows >= 0 && bins >= 0 && rows <= max_rows && bins <= max_bins) return;
  throw InputError(
      fmt::format("{} claims {} rows and {} bins, past the limits of {} rows and {} bins; check that it is not "
                  "damaged, and that its samples are in rows",
                  path, rows, bins, max_rows, max_bins));
}

void check_filling(const std::string& path, int64_t rows, int64_t entries) {
  if (rows <= 1'000'000 || rows / 100 <= entries) return;
  throw InputError(fmt::format("{} claims {} rows but holds only {} values; correct its header", path, rows, entries));
}

std::string label_of_number(double value) {
  return std::isnan(value) ? "" : value == 0 ? "0" : fmt::format("{}", value);
}

std::string label_of_cell(std::string_view cell) {
  if (is_missing(cell) || is_error_cell(cell)) return {};
  const bool padded = cell.ends_with(".0") || cell.find("e+") != std::string_view::npos;
  const std::optional<double> number = padded ? parse_number(cell) : std::nullopt;
  return number ? label_of_number(*number) : std::string(cell);
}

bool is_missing_label(std::string_view label) {
  const std::string_view term = label.substr(0, label.find(':'));  // as in "missing: control sample"
  return is_missing(label) ||
         is_one_of(term, {"missing", "notapplicable", "notcollected", "notprovided", "restrictedaccess"});
}

void append_rank(std::string& taxonomy, std::string_view rank) {
  if (!taxonomy.empty() && !rank.empty()) taxonomy += "; ";
  taxonomy += rank;
}

}  // namespace aitch
