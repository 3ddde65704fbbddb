// Long tables, which have a line for each sample and bin.
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "table/formats/decimal_marks.hpp"
#include "table/formats/table_layout.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

/// Weaker than names_samples: beside a column of samples, "site" is a fact about them.
bool suggests_samples(std::string_view heading) {
  return is_one_of(heading, {"doc", "docname", "text", "textid", "file", "filename", "site", "plot", "cellbarcode",
                             "user", "userid", "book"});
}

bool names_long_bins(std::string_view heading) {
  return names_bins(heading) || suggests_bins(heading) ||
         is_one_of(heading, {"token", "lemma", "ngram", "termid", "wordid", "species", "taxon", "taxa", "genus", "item",
                             "itemid", "variable", "topic"});
}

bool names_counts(std::string_view heading) {
  return is_one_of(heading, {"count", "counts", "n", "value", "freq", "frequency", "abundance", "reads", "umi", "umis",
                             "tf", "gamma"});
}

/// Numbers names in the order met.
class Numbering {
 public:
  /// The name's number, and whether it is new.
  std::pair<int64_t, bool> add(std::string_view name) {
    const auto [place, is_new] = numbers_.try_emplace(std::string(name), size());
    return {place->second, is_new};
  }
  int64_t size() const { return std::ssize(numbers_); }

 private:
  std::unordered_map<std::string, int64_t> numbers_;
};

}  // namespace

std::optional<LongColumns> find_long_columns(std::span<const std::string> headings, std::span<const TableLine> lines) {
  const auto find = [&](auto test) {
    return static_cast<size_t>(std::ranges::find_if(headings, test) - headings.begin());
  };
  const size_t sample = find(names_samples);
  const LongColumns columns{sample < headings.size() ? sample : find(suggests_samples), find(names_long_bins),
                            find(names_counts)};
  if (std::max({columns.sample, columns.bin, columns.count}) == headings.size()) return std::nullopt;
  std::set<std::string_view> samples;
  std::set<std::pair<std::string_view, std::string_view>> pairs;
  bool words = false;
  for (const TableLine& line : lines) {
    samples.insert(line[columns.sample]);
    pairs.emplace(line[columns.sample], line[columns.bin]);
    words = words || !parse_cell(line[columns.bin]);
  }
  // Among word counts, "term" and "count" are bins like any other.
  const bool repeating = samples.size() < pairs.size(), bare = headings.size() == 3;
  return (words && repeating) || (bare && (words || repeating)) ? std::optional(columns) : std::nullopt;
}

Contents read_long_table(Spool& spool, const ReadOptions& options, const TableLayout& layout) {
  const LongColumns columns = *layout.long_columns;
  const size_t label = std::ranges::find(layout.roles, ColumnRole::label) - layout.roles.begin();
  RecordReader reader(options.path, layout.separator);
  const InputFile& file = reader.file();
  Contents contents{.sparse = true, .warnings = layout.warnings, .notes = layout.notes, .fixed_sides = true};
  Numbering samples, bins, classes;
  std::vector<int64_t> class_of_sample;
  DecimalMarks marks;
  while (reader.next()) {
    const auto fields = reader.fields();
    if (file.line_number() < layout.first_data_line) continue;
    const auto cell = [&](size_t column) { return column < fields.size() ? fields[column] : std::string_view(); };
    const std::optional<double> value = parse_cell(cell(columns.count));
    if (reader.is_comment() && !value) continue;  // with a count, it is a hashtag or a name
    for (size_t column = layout.roles.size(); column < fields.size(); ++column) {
      if (!fields[column].empty()) file.fail("there are more fields than columns; quote text that holds the separator");
    }
    if (!value || (*value < 0 && !options.are_points)) file.fail(fault_of_count(cell(columns.count)));
    if (cell(columns.sample).empty() || cell(columns.bin).empty()) file.fail("the sample or the bin has no name");
    marks.add(cell(columns.count), file);

    const auto [row, new_row] = samples.add(file.name(cell(columns.sample)));
    const auto [bin, new_bin] = bins.add(file.name(cell(columns.bin)));
    if (new_row) spool.names.append(cell(columns.sample));
    if (new_bin) contents.bin_names.names.emplace_back(cell(columns.bin));
    check_shape(options.path, samples.size(), bins.size());
    spool.add_entry(row, bin, *value);
    if (label == layout.roles.size()) continue;
    const std::string text = label_of_cell(file.name(cell(label)));
    if (new_row) {
      spool.labels.append(text);
      class_of_sample.push_back(classes.add(text).first);
    } else if (classes.add(text).first != class_of_sample[row]) {
      file.fail(fmt::format("the sample {} has another label above; keep one", shown(cell(columns.sample))));
    }
  }
  marks.finish(options.path, layout.separator, contents.warnings);
  contents.rows = samples.size();
  contents.bins = bins.size();
  return contents;
}

}  // namespace aitch
