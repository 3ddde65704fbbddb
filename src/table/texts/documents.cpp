#include "table/texts/documents.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

namespace fs = std::filesystem;
using Visit = std::function<void(const Document&)>;

constexpr size_t most_title_lines = 20, most_document_bytes = size_t{1} << 28;

bool is_json_lines(const std::string& path) {
  InputFile file(path);
  std::string_view line;
  while (file.next_line(line) && trimmed(line).empty()) {
  }
  return trimmed(line).starts_with('{');
}

struct TextTable {
  char separator = 0;
  int64_t header_line = 0;
  std::vector<std::string> headings;
};

/// Texts hold every separator, so it is the header that shows which one parts the columns. Without the `column`, this
/// is the widest of the first lines.
TextTable find_header(const std::string& path, const std::string& column) {
  TextTable best, widest;
  for (const char separator : {',', '\t', ';'}) {
    RecordReader reader(path, separator);
    try {
      for (size_t line = 0; line < most_title_lines && reader.next(); ++line) {
        const TextTable own{separator, reader.file().line_number(), {reader.fields().begin(), reader.fields().end()}};
        if (line == 0 && own.headings.size() > widest.headings.size()) widest = own;
        if (find_heading(own.headings, column) == own.headings.size()) continue;
        if (best.headings.empty() ||
            std::pair(own.header_line, best.headings.size()) < std::pair(best.header_line, own.headings.size()))
          best = own;
        break;
      }
    } catch (const InputError&) {
      if (reader.file().line_number() <= 1) throw;  // later, another separator may make sense of the quotes
    }
  }
  return best.headings.empty() ? widest : best;
}

[[noreturn]] void refuse_column(const std::string& place, const std::string& column,
                                const std::vector<std::string>& headings) {
  throw InputError(fmt::format("`text`: {} has no column {}; it has {}", place, shown(column), shown(headings, 20)));
}

int64_t read_text_table(const std::string& path, const std::string& column, Range wanted, const Visit& visit) {
  const TextTable table = find_header(path, column);
  const size_t width = table.headings.size(), of_text = find_heading(table.headings, column);
  if (of_text == width) refuse_column(path, column, table.headings);
  RecordReader reader(path, table.separator);
  while (reader.next() && reader.file().line_number() < table.header_line) {
  }
  Document document{.place = [&] { return fmt::format("{}, line {}", path, reader.file().line_number()); }};
  int64_t count = 0;
  for (; count < wanted.end && reader.next(); ++count) {
    if (count < wanted.first) continue;
    const std::span<const std::string_view> cells = reader.fields();
    if (cells.size() > width &&
        std::ranges::any_of(cells.subspan(width), [](std::string_view cell) { return !cell.empty(); }))
      reader.file().fail(fmt::format("there are {} fields under {} columns; quote text that holds the separator",
                                     cells.size(), width));
    document.text = of_text < cells.size() ? cells[of_text] : "";
    document.fields.clear();
    for (size_t place = 0; place < std::min(width, cells.size()); ++place) {
      if (place != of_text)
        document.fields.emplace_back(table.headings[place].empty() && place == 0 ? "id" : table.headings[place],
                                     cells[place]);
    }
    visit(document);
  }
  return count;
}

int64_t read_json_lines(const std::string& path, const std::string& key, Range wanted, const Visit& visit) {
  InputFile file(path);
  Document document{.place = [&] { return fmt::format("{}, line {}", path, file.line_number()); }};
  int64_t count = 0;
  for (std::string_view line; count < wanted.end && file.next_line(line);) {
    if (trimmed(line).empty() || count++ < wanted.first) continue;
    const auto object = nlohmann::ordered_json::parse(line, nullptr, false);
    if (!object.is_object()) file.fail("this is not one JSON object in UTF-8; JSON Lines has a whole one on each line");
    std::vector<std::string> keys;
    for (const auto& item : object.items()) keys.push_back(item.key());
    const size_t of_text = find_heading(keys, key);
    if (of_text == keys.size()) refuse_column(document.place(), key, keys);
    const auto& text = object[keys[of_text]];
    if (!text.is_string() && !text.is_null()) file.fail(fmt::format("{} does not hold a text", shown(key)));
    document.text = text.is_null() ? std::string_view() : text.get_ref<const std::string&>();
    document.fields.clear();
    for (const auto& item : object.items()) {
      const auto& value = item.value();
      if (&value != &text && value.is_primitive() && !value.is_null())
        document.fields.emplace_back(item.key(), value.is_string() ? value.get<std::string>() : value.dump());
    }
    visit(document);
  }
  return count;
}

int64_t read_folder(const std::string& folder, const std::vector<std::string>& files, Range wanted,
                    const Visit& visit) {
  const int64_t end = std::min(wanted.end, std::ssize(files));
  for (int64_t number = wanted.first; number < end; ++number) {
    InputFile file(files[number]);
    const fs::path name = fs::path(files[number]).lexically_relative(folder);
    Document document{file.take(most_document_bytes), {{"id", name}}, [&] { return file.path(); }};
    if (document.text.size() == most_document_bytes) file.fail("a text may have up to 256 MiB; cut it into parts");
    if (document.text.find('\0') != std::string_view::npos)
      file.fail("this is binary data or UTF-16; save it as UTF-8");
    if (name.has_parent_path()) document.fields.emplace_back("folder", name.parent_path());
    visit(document);
  }
  return end;
}

}  // namespace

std::vector<std::string> text_files_in(const std::string& path) {
  std::vector<std::string> files;
  std::error_code fault;
  if (!fs::is_directory(path, fault)) return files;
  for (fs::recursive_directory_iterator entry(path, fault), end; entry != end; entry.increment(fault)) {
    const std::string name = entry->path().filename();
    if (name.find(".mtx") != std::string::npos) return {};
    if (name.starts_with('.')) {  // hidden, such as a version control's or macOS's own
      entry.disable_recursion_pending();
    } else if (is_one_of(entry->path().extension().string(), {"txt"}) && !entry->is_directory(fault)) {
      files.push_back(entry->path());
    }
  }
  if (fault) throw InputError(fmt::format("cannot list {}: {}", path, fault.message()));
  std::ranges::sort(files);
  return files;
}

bool has_text_column(const std::string& path, const std::string& column) {
  try {
    read_documents(path, column, {0, 1}, [](const Document& first) {
      if (parse_number(first.text)) throw InputError("");  // the counts of a word that is spelt like the column
    });
    return true;
  } catch (const InputError&) {
    return false;
  }
}

int64_t read_documents(const std::string& path, const std::string& column, Range wanted, const Visit& visit) {
  if (const std::vector<std::string> files = text_files_in(path); !files.empty())
    return read_folder(path, files, wanted, visit);
  if (column.empty())
    throw InputError(fmt::format("{} is no folder of .txt files; name its column of texts with `text`", path));
  return is_json_lines(path) ? read_json_lines(path, column, wanted, visit)
                             : read_text_table(path, column, wanted, visit);
}

}  // namespace aitch
