#include "index/cluster_names.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "store/sealed_text.hpp"
#include "table/formats/sheet.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

std::string path_in(const std::string& folder) { return std::filesystem::path(folder) / "names.csv"; }
std::string checksum_of(const std::string& text) { return fmt::format("{:016x}", digest(text).low); }
std::string checksum_of(const Bundle& clusters) {
  return checksum_of(clusters.text_attribute("identity") + clusters.text_attribute("algorithm"));
}

std::vector<std::string> read_names(const std::string& path, size_t count) {
  const Sheet sheet = text_sheet(path);
  const auto column = [&](std::string_view word) {
    const auto found =
        std::ranges::find(sheet.headings, word, [](const Heading& heading) { return plain_word(heading.name); });
    if (found == sheet.headings.end())
      throw InputError(fmt::format("{} has no column '{}'; its first line must be: cluster,name", path, word));
    return found - sheet.headings.begin();
  };
  const size_t numbers = column("cluster"), texts = column("name");
  std::vector<std::string> names(count);
  sheet.for_each_entry([&](int64_t line, std::span<const std::string_view> cells) {
    const std::string_view name = without_guard(trimmed(cells[texts]));
    if (name.empty()) return;
    const std::optional<int64_t> cluster = parse_index(trimmed(cells[numbers]));
    if (!cluster || *cluster >= count) {
      throw InputError(fmt::format("{}, line {}: there is no cluster {}; they are numbered from 0 to {}", path, line,
                                   shown(cells[numbers]), count - 1));
    }
    if (!names[*cluster].empty() && names[*cluster] != name)
      throw InputError(fmt::format("{}, line {}: cluster {} has two names", path, line, *cluster));
    if (!is_utf8(name)) throw InputError(path + " is not UTF-8; save it so");
    names[*cluster] = name;
  });
  return names;
}

}  // namespace

std::vector<std::string> cluster_names(const Collection& atlas) {
  const std::string text = atlas.folder.empty() ? "" : contents_of(path_in(atlas.folder));
  if (text.empty()) return {};
  const Bundle& clusters = atlas.part("clusters");
  const Json note = atlas.summary().value("names", Json::object());
  if (note.value("file", "") == checksum_of(text) && note.value("clusters", "") != checksum_of(clusters)) return {};
  return read_names(path_in(atlas.folder), clusters.shape("medoids").at(0));
}

Json note_on_names(const std::string& folder, const Bundle& clusters) {
  const std::string text = folder.empty() ? "" : contents_of(path_in(folder));
  if (text.empty()) return nullptr;
  const Collection earlier = Collection::open(folder);
  const Json summary = Json::parse(earlier.summary_text, nullptr, false);
  Json note = summary.is_object() ? summary.value("names", Json::object()) : Json::object();
  if (note.value("file", "") != checksum_of(text)) {
    note = {{"file", checksum_of(text)},
            {"clusters", checksum_of(earlier.parts.contains("clusters") ? earlier.part("clusters") : clusters)}};
  }
  note["used"] = note["clusters"] == checksum_of(clusters);
  return note;
}

}  // namespace aitch
