#pragma once

#include <span>
#include <vector>

#include "table/formats/input_file.hpp"

namespace aitch {

/// The one tokenizer of all text formats. It gives the fields of each line that has any, without the spaces around
/// them. Fields may be quoted as in CSV, and then span lines.
class RecordReader {
 public:
  /// A `separator` of ' ' stands for any run of spaces and tabs, and '\n' leaves lines whole.
  RecordReader(std::string path, char separator, Portion portion = {})
      : file_(std::move(path), portion), separator_(separator) {}

  /// From now on `mark`, but for one inside a line's first field, starts a remark, in which quotes mean nothing.
  void drop_remarks(char mark) { remark_mark_ = mark; }

  bool next();
  /// Skips comments.
  bool next_data();

  /// These last until next().
  std::span<const std::string_view> fields() const { return fields_; }
  /// Whether the line starts with an unquoted '#'.
  bool is_comment() const { return comment_; }
  const InputFile& file() const { return file_; }

  /// A field as a histogram's value or a point's coordinate, or a refusal.
  double value(std::string_view field, bool may_be_negative) const;

 private:
  bool split_at_every_separator(std::string_view line);
  void split(std::string_view line);
  bool take_quoted(std::string_view& rest);
  size_t field_length(std::string_view text) const;

  InputFile file_;
  char separator_;
  char remark_mark_ = 0;
  bool comment_ = false;
  std::vector<std::string_view> fields_;
  std::string unquoted_;
  std::vector<size_t> ends_;     // of the fields in unquoted_
  Buffer<uint32_t> separators_;  // their places in the line
};

/// How the first lines of a table split best.
struct Dialect {
  char separator = '\n';
  size_t width = 1;  // the commonest number of fields
};

/// Tries tabs, semicolons and commas, and then, if `or_spaces`, spaces.
Dialect find_dialect(const std::string& path, bool or_spaces);

/// Whether a heading says that its column names the samples, or the bins.
bool names_samples(std::string_view heading);
bool names_bins(std::string_view heading);
bool names_labels(std::string_view heading);
bool names_taxonomy(std::string_view heading);
/// Weaker than names_bins: a table is not turned round for it.
bool suggests_bins(std::string_view heading);

/// The heading that is `name`, failing that in another letter case or punctuation; or headings.size().
size_t find_heading(std::span<const std::string> headings, std::string_view name);

}  // namespace aitch
