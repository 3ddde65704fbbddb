#include "table/sample_sheet.hpp"

#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "table/formats/record_reader.hpp"
#include "table/formats/sheet.hpp"
#include "table/formats/text.hpp"

namespace aitch {

SampleSheet::SampleSheet(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  const Sheet sheet = text_sheet(path);
  std::vector<std::string> names;
  std::ranges::transform(sheet.headings, std::back_inserter(names), &Heading::name);
  const size_t of_paths = find_heading(names, "path");
  if (of_paths == names.size())
    throw InputError(fmt::format("{} has no column 'path' to name the files; it has {}", path, shown(names, 20)));
  headings_ = sheet.headings;
  headings_[of_paths].name.clear();

  std::map<fs::path, int64_t> lines;
  sheet.for_each_entry([&](int64_t line, std::span<const std::string_view> cells) {
    const auto refuse = [&](const std::string& cause) {
      throw InputError(fmt::format("{}, line {}: {}", path, line, cause));
    };
    if (cells[of_paths].empty()) refuse("the path is empty");
    const fs::path file = fs::path(path).parent_path() / cells[of_paths];
    std::error_code missing;
    const auto [earlier, is_new] = lines.emplace(fs::canonical(file, missing), line);
    if (missing) refuse(fmt::format("there is no file {}; paths start from the folder of the sheet", file.string()));
    if (!is_new) refuse(fmt::format("{} is on line {} too", file.string(), earlier->second));
    paths.push_back(file);
    cells_.emplace_back(cells.begin(), cells.end());
  });
  if (paths.empty()) throw InputError(path + " lists no file");
}

std::vector<std::pair<Heading, std::string>> SampleSheet::line(size_t number) const {
  std::vector<std::pair<Heading, std::string>> cells;
  for (size_t place = 0; place < headings_.size(); ++place) {
    if (!headings_[place].name.empty()) cells.emplace_back(headings_[place], cells_[number][place]).first.shown = true;
  }
  return cells;
}

void SampleSheet::describe(size_t number, InputTable& table) const {
  for (int64_t place = 0; const auto& cell : line(number)) {
    const auto is_hidden = [&](const NamedColumn& own) { return own.heading.name == cell.first.name; };
    table.columns.erase(std::remove_if(table.columns.begin() + place, table.columns.end(), is_hidden),
                        table.columns.end());
    const auto repeat = [text = cell.second](Range rows) { return std::vector(rows.size(), text); };
    table.columns.insert(table.columns.begin() + place++,
                         {cell.first, std::make_shared<MadeColumn>(table.source->rows(), repeat)});
  }
}

}  // namespace aitch
