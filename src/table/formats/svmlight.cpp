#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {

Contents read_svmlight(Spool& spool, const ReadOptions& options) {
  if (options.transpose) {
    throw InputError(fmt::format("{} is an svmlight file, whose lines are samples; leave out `{}transpose`",
                                 options.path, options.setting_prefix));
  }
  RecordReader reader(options.path, ' ');
  reader.drop_remarks('#');
  const InputFile& file = reader.file();
  Contents contents{.sparse = true, .index_base = 1};
  std::vector<std::pair<int32_t, double>> pairs;
  std::vector<int32_t> bins;
  std::vector<double> values;
  bool counts_pairs = !options.as_is;  // whether each line starts with the number of its pairs
  for (; reader.next_data(); ++contents.rows) {
    std::span<const std::string_view> fields = reader.fields();
    std::string label;
    if (fields[0].find(':') == std::string_view::npos) {
      const auto number = parse_number(fields[0]);
      label = number ? label_of_number(*number) : file.name(fields[0]);
      fields = fields.subspan(1);
    }
    spool.labels.append(label);

    pairs.clear();
    for (const std::string_view field : fields) {
      const std::string_view pair = field.substr(0, field.find('#'));
      if (!pair.empty() && !pair.starts_with("qid:")) {
        const size_t colon = pair.find(':');
        const auto bin = colon == std::string_view::npos ? std::nullopt : parse_index(pair.substr(0, colon));
        if (!bin) file.fail(shown(pair) + " is not a pair such as 12:3; correct it");
        if (*bin >= max_bins) file.fail(fmt::format("index {} is past the limit of {} bins", *bin, max_bins));
        pairs.emplace_back(*bin, reader.value(pair.substr(colon + 1), options.are_points));
      }
      if (pair.size() < field.size()) break;
    }
    counts_pairs = counts_pairs && parse_index(label) == std::ssize(pairs);
    std::ranges::sort(pairs);
    bins.clear();
    values.clear();
    for (const auto& [bin, value] : pairs) {
      if (!bins.empty() && bins.back() == bin) file.fail(fmt::format("index {} appears twice; keep one", bin));
      bins.push_back(bin);
      values.push_back(value);
    }
    spool.add_row({values, bins, true});
    if (bins.empty()) continue;
    if (bins.front() == 0) contents.index_base = 0;
    contents.bins = std::max<size_t>(contents.bins, bins.back() + 1);
  }
  if (counts_pairs && contents.rows >= 3) {
    spool.labels.clear();
    contents.index_base = 0;
    contents.notes.push_back(fmt::format(
        "{} is read as LDA-C, whose lines start with their number of pairs and not a label; `as_is` switches this off",
        options.path));
  }
  return contents;
}

}  // namespace aitch
