// Vocabularies and taxonomies, which name and describe the bins of a matrix.
#include <unordered_map>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {

BinNames read_bin_names(const std::string& path) {
  Dialect dialect = find_dialect(path, false);
  RecordReader first_line(path, dialect.separator);
  const bool headed = first_line.next() && first_line.fields().size() > 1 &&
                      (names_bins(first_line.fields()[0]) || names_samples(first_line.fields()[0]));
  if (!headed && dialect.separator != '\t') dialect = {};  // a plain list, whose names may hold commas

  BinNames found;
  RecordReader reader(path, dialect.separator);
  if (headed) reader.next();
  while (headed ? reader.next_data() : reader.next()) {  // in a vocabulary, '#' starts a word
    if (found.names.size() == max_bins) reader.file().fail(fmt::format("past the limit of {} bins", max_bins));
    const auto fields = reader.fields();
    found.names.emplace_back(reader.file().name(fields[0]));
    if (dialect.width > 1) found.descriptions.emplace_back(fields.size() > 1 ? reader.file().name(fields[1]) : "");
    if (dialect.width > 2) found.kinds.emplace_back(fields.size() > 2 ? fields[2] : "");
  }
  return found;
}

void apply_bin_names(const std::string& path, size_t bins, BinNames& target, std::vector<std::string>& warnings,
                     bool longer) {
  BinNames found = read_bin_names(path);
  if (target.names.empty() || found.descriptions.empty()) {
    if (longer && found.names.size() > bins) {
      warnings.push_back(fmt::format("{} has {} names for {} bins; those from {} on are not used", path,
                                     found.names.size(), bins, shown(found.names[bins])));
      found.names.resize(bins);
      found.descriptions.resize(std::min(bins, found.descriptions.size()));
      found.kinds.clear();
    }
    if (found.names.size() != bins) {
      throw InputError(
          fmt::format("{} has {} names for {} bins; give one a line, in order", path, found.names.size(), bins));
    }
    target.names = std::move(found.names);
    if (!found.kinds.empty()) target.kinds = std::move(found.kinds);
    if (!found.descriptions.empty()) target.descriptions = std::move(found.descriptions);
    return;
  }
  std::unordered_map<std::string_view, size_t> lines;
  for (size_t line = 0; line < found.names.size(); ++line) lines.emplace(found.names[line], line);
  target.descriptions.resize(bins);
  size_t matched = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    const auto line = lines.find(target.names[bin]);
    if (line == lines.end()) continue;
    target.descriptions[bin] = found.descriptions[line->second];
    ++matched;
  }
  if (matched == 0) {
    throw InputError(fmt::format("{} describes none of the bins: it has {}, and the data {}", path,
                                 shown(found.names, 3), shown(target.names, 3)));
  }
  if (matched < bins) warnings.push_back(fmt::format("{} describes only {} of {} bins", path, matched, bins));
}

}  // namespace aitch
