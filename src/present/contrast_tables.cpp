#include "present/contrast_tables.hpp"

#include <sstream>

#include "index/row_tree.hpp"
#include "table/formats/table_writer.hpp"

namespace aitch {
namespace {

/// Fills a field of each of the lines from an array that has a value for each.
template <class Line, class T>
void fill(const Bundle& tests, const std::string& name, std::vector<Line>& lines, T Line::*field) {
  const std::vector<T> values = tests.read<T>(name);
  require_whole(values.size() == lines.size(), tests);
  for (size_t line = 0; line < lines.size(); ++line) lines[line].*field = values[line];
}

template <class Line>
void fill_tests(const Bundle& tests, const std::string& table, std::vector<Line>& lines) {
  fill(tests, table + "/log2_change", lines, &Line::log2_change);
  fill(tests, table + "/p", lines, &Line::p);
  fill(tests, table + "/q", lines, &Line::q);
}

template <class Line, class Write>
std::string as_csv(const std::vector<std::string>& headings, const std::vector<Line>& lines, Write write) {
  std::ostringstream text;
  TableWriter table(text, ',');
  for (const std::string& heading : headings) table.text(heading);
  table.end_row();
  for (const Line& line : lines) {
    write(table, line);
    table.end_row();
  }
  return std::move(text).str();
}

}  // namespace

std::vector<OverallTerm> overall_terms(const Bundle& tests) {
  std::vector<OverallTerm> terms;
  for (std::string& name : tests.read_names("overall/term")) terms.push_back({std::move(name)});
  fill(tests, "overall/df", terms, &OverallTerm::df);
  fill(tests, "overall/r2", terms, &OverallTerm::r2);
  fill(tests, "overall/f", terms, &OverallTerm::f);
  fill(tests, "overall/p", terms, &OverallTerm::p);
  return terms;
}

std::vector<BinChange> bin_changes(const Bundle& tests) {
  const std::vector<std::string> groups = tests.read_names("group_names"), names = tests.read_names("feature_names"),
                                 descriptions = tests.read_names("feature_descriptions");
  const std::vector<int32_t> of_group = tests.read<int32_t>("bins/group"), bins = tests.read<int32_t>("bins/bin");
  require_whole(of_group.size() == bins.size(), tests);
  std::vector<BinChange> changes(bins.size());
  for (size_t line = 0; line < bins.size(); ++line) {
    require_whole(of_group[line] < std::ssize(groups), tests);
    changes[line].group = of_group[line] < 0 ? "all" : groups[of_group[line]];
    const auto bin = static_cast<size_t>(bins[line]);
    changes[line].feature = bin < names.size() ? names[bin] : std::to_string(bin);
    if (bin < descriptions.size()) changes[line].description = descriptions[bin];
  }
  fill_tests(tests, "bins", changes);
  return changes;
}

std::vector<ShareChange> share_changes(const Bundle& tests) {
  if (!tests.has("shares")) return {};
  std::vector<ShareChange> changes;
  for (std::string& name : tests.read_names("group_names")) {
    const int64_t line = std::ssize(changes);
    changes.push_back({std::move(name), tests.read<double>("shares/at_levels", {line, line + 1})});
  }
  fill_tests(tests, "shares", changes);
  return changes;
}

Pages contrast_tables(const Bundle& tests) {
  Pages pages;
  pages["overall.csv"] =
      as_csv({"term", "df", "r2", "f", "p"}, overall_terms(tests), [](TableWriter& table, const OverallTerm& line) {
        table.text(line.term);
        table.integer(line.df);
        for (const double value : {line.r2, line.f, line.p}) table.real(value);
      });
  std::vector<std::string> headings{"group", "feature", "log2_change", "p", "q"};
  const bool described = tests.has("feature_descriptions");
  if (described) headings.emplace_back("description");
  pages["bins.csv"] = as_csv(headings, bin_changes(tests), [&](TableWriter& table, const BinChange& line) {
    table.text(line.group);
    table.text(line.feature);
    for (const double value : {line.log2_change, line.p, line.q}) table.real(value);
    if (described) table.text(line.description);
  });
  if (!tests.has("shares")) return pages;
  headings = {"group"};
  for (const std::string& level : tests.read_names("level_names")) headings.push_back("share_" + level);
  if (headings.size() == 1) headings.emplace_back("share");
  headings.insert(headings.end(), {"log2_change", "p", "q"});
  pages["shares.csv"] = as_csv(headings, share_changes(tests), [](TableWriter& table, const ShareChange& line) {
    table.text(line.group);
    for (const double share : line.shares) table.real(share);
    for (const double value : {line.log2_change, line.p, line.q}) table.real(value);
  });
  return pages;
}

}  // namespace aitch
