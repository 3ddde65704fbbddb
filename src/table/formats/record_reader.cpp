#include "table/formats/record_reader.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/rows.hpp"
#include "kernels/text_scan.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t max_quoted_bytes = size_t{1} << 20;

struct Trial {
  Dialect dialect;
  size_t lines = 0, agreeing_lines = 0, numbers = 0;
};

Trial try_separator(const std::string& path, char separator) {
  Trial trial{{separator}};
  RecordReader reader(path, separator);
  std::map<size_t, size_t> lines_of_width;
  try {
    for (size_t bytes = 0; trial.lines < 100 && (trial.lines < 4 || bytes < (1 << 20)) && reader.next_data();) {
      ++trial.lines;
      const size_t width = reader.fields().size();
      if (width > 1 && ++lines_of_width[width] >= trial.agreeing_lines) {
        trial.agreeing_lines = lines_of_width[width];
        trial.dialect.width = width;
      }
      for (const std::string_view field : reader.fields()) {
        bytes += field.size() + 1;
        trial.numbers += !field.empty() && field.find_first_not_of("0123456789.,eE+-") == std::string_view::npos;
      }
    }
  } catch (const InputError&) {
    // With the right separator, reading meets the fault again and reports it. A line past a limit is not read again.
    if (reader.fields().size() > max_fields || reader.fields().empty()) throw;
  }
  if (trial.agreeing_lines > 0) {
    trial.agreeing_lines += std::min<size_t>(lines_of_width[trial.dialect.width - 1], 1);  // R's short header
  }
  return trial;
}

std::string_view before_remark(std::string_view line, char mark) {
  line = trimmed(line);
  if (line.starts_with(mark)) return {};
  return line.substr(0, line.find(mark, std::ranges::find_if(line, is_space) - line.begin()));
}

}  // namespace

bool RecordReader::next() {
  for (std::string_view line; file_.next_line(line);) {
    if (remark_mark_ != 0) line = before_remark(line, remark_mark_);
    comment_ = trimmed(line.substr(0, 80)).starts_with('#');
    if (!split_at_every_separator(line)) split(line);
    if (std::ranges::any_of(fields_, [](std::string_view field) { return !field.empty(); })) return true;
  }
  return false;
}

bool RecordReader::next_data() {
  while (next()) {
    if (!comment_) return true;
  }
  return false;
}

size_t RecordReader::field_length(std::string_view text) const {
  if (separator_ == ' ') return std::ranges::find_if(text, is_space) - text.begin();
  return std::ranges::find(text, separator_) - text.begin();
}

/// The quick way, which copies nothing. False if a quoted field holds a separator, a quote or a line's end.
bool RecordReader::split_at_every_separator(std::string_view line) {
  if (separator_ == ' ' || separator_ == '"' || line.size() >= max_fields) return false;
  separators_.resize(std::max(separators_.size(), line.size() + 1));
  const size_t count = kernels::find_all(line, separator_, separators_.data()) + 1;
  separators_[count - 1] = static_cast<uint32_t>(line.size());
  fields_.resize(count);
  for (size_t i = 0, first = 0; i < count; first = separators_[i++] + 1) {
    fields_[i] = {line.data() + first, separators_[i] - first};
  }

  const auto holds = [&](char letter) { return letter != separator_ && line.find(letter) != std::string_view::npos; };
  if (!holds('"') && !holds(' ') && !holds('\t')) return true;
  for (std::string_view& field : fields_) {
    if (field.empty() || (field.front() > '"' && field.back() > ' ')) continue;  // spaces and quotes sort lower
    field = trimmed(field);
    if (!field.starts_with('"')) continue;
    if (field.find('"', 1) != field.size() - 1) return false;
    field = trimmed(field.substr(1, field.size() - 2));
  }
  return true;
}

void RecordReader::split(std::string_view line) {
  fields_.clear();
  unquoted_.clear();
  ends_.clear();
  const bool copying = line.find('"') != std::string_view::npos;
  if (separator_ == ' ') line = trimmed(line);
  for (bool more = true; more;) {
    fields_.emplace_back();
    if (fields_.size() > max_fields) file_.fail(fmt::format("there are more columns than the limit, {}", max_bins));
    while (!line.empty() && is_space(line[0]) && (separator_ != '\t' || line[0] == ' ')) line.remove_prefix(1);
    const bool quoted = copying && line.starts_with('"') && take_quoted(line);
    const size_t length = field_length(line);
    fields_.back() = trimmed(line.substr(0, length));
    if (copying && !quoted) unquoted_ += fields_.back();
    if (copying) ends_.push_back(unquoted_.size());
    more = length < line.size();
    line.remove_prefix(length + (more ? 1 : 0));
  }
  for (size_t i = 0, first = 0; i < ends_.size(); first = ends_[i++]) {
    fields_[i] = trimmed(std::string_view(unquoted_).substr(first, ends_[i] - first));
  }
}

/// Moves a quoted field from `rest` to unquoted_. False if the quotes turn out to be part of the text.
bool RecordReader::take_quoted(std::string_view& rest) {
  const int64_t first_line = file_.line_number();
  const size_t start = unquoted_.size();
  std::string_view text = rest.substr(1);
  while (unquoted_.size() - start < max_quoted_bytes) {
    const size_t quote = text.find('"');
    unquoted_ += text.substr(0, quote);
    if (quote == std::string_view::npos) {
      if (comment_ || separator_ == '\n' || !file_.next_line(text)) break;
      unquoted_ += '\n';
      continue;
    }
    text.remove_prefix(quote + 1);
    if (text.starts_with('"')) {
      unquoted_ += '"';
      text.remove_prefix(1);
    } else if (trimmed(text.substr(0, field_length(text))).empty()) {
      rest = text;
      return true;
    } else {
      if (file_.line_number() > first_line) break;
      unquoted_.resize(start);
      return false;
    }
  }
  unquoted_.resize(start);
  if (comment_ || separator_ == '\n') return false;
  throw InputError(
      fmt::format("{}, line {}: a quote opens and is not closed; close or remove it", file_.path(), first_line));
}

double RecordReader::value(std::string_view field, bool may_be_negative) const {
  const std::optional<double> value = parse_number(field);
  if (!value || (*value < 0 && !may_be_negative)) file_.fail(fault_of_count(field));
  return *value;
}

Dialect find_dialect(const std::string& path, bool or_spaces) {
  std::string_view line;
  if (InputFile file(path); file.next_line(line) && line.size() == 5 && line.starts_with("sep=")) {
    return try_separator(path, line[4]).dialect;  // Excel's hint
  }
  Trial best;
  for (const char separator : {'\t', ';', ','}) {
    const Trial trial = try_separator(path, separator);
    if (std::tie(trial.agreeing_lines, trial.numbers) > std::tie(best.agreeing_lines, best.numbers)) best = trial;
  }
  if (2 * best.agreeing_lines > best.lines) return best.dialect;
  if (!or_spaces) return {};
  const Trial spaces = try_separator(path, ' ');
  return spaces.numbers > best.numbers || best.agreeing_lines == 0 ? spaces.dialect : best.dialect;
}

bool names_samples(std::string_view heading) {
  return is_one_of(heading, {"id", "name", "sample", "samples", "sampleid", "samplename", "index", "unnamed0", "rowid",
                             "rownames", "barcode", "cell", "cellid", "docid", "document", "documentid"});
}

bool names_bins(std::string_view heading) {
  return is_one_of(heading, {"otuid", "featureid", "asvid"}) || heading == "#OTU";
}

bool suggests_bins(std::string_view heading) {
  return is_one_of(heading, {"gene", "genes", "geneid", "genename", "feature", "otu", "asv", "bin", "word", "term"});
}

bool names_taxonomy(std::string_view heading) { return is_one_of(heading, {"taxonomy", "taxon", "consensuslineage"}); }

bool names_labels(std::string_view heading) { return is_one_of(heading, {"label", "labels", "class", "target"}); }

size_t find_heading(std::span<const std::string> headings, std::string_view name) {
  auto found = std::ranges::find(headings, name);
  if (found == headings.end() && !plain_word(name).empty()) {
    found = std::ranges::find(headings, plain_word(name), plain_word);
  }
  return found - headings.begin();
}

}  // namespace aitch
