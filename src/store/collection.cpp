#include "store/collection.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "parallel/partition.hpp"
#include "store/bundle_contents.hpp"
#include "store/sealed_text.hpp"

namespace aitch {

Collection Collection::open(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool renaming = fs::exists(staged_path(fs::path(folder) / summary_name), ignored);
  const auto path_to = [&](const std::string& file) {
    const std::string path = fs::path(folder) / file;
    return renaming && fs::exists(staged_path(path), ignored) ? staged_path(path) : path;
  };
  Collection collection{folder, true, folder};
  for (const std::string part_name : part_names) {
    try {
      collection.parts.emplace(part_name, Bundle(path_to(part_name + ".h5")));
    } catch (const InputError& error) {
      collection.faults[part_name] = error.what();
    }
  }
  collection.summary_text = contents_of(path_to(summary_name));
  collection.view_text = contents_of(path_to(view_name));
  return collection;
}

const Bundle& Collection::part(const std::string& part_name) const {
  if (const auto found = parts.find(part_name); found != parts.end()) return found->second;
  throw InputError(faults.contains(part_name) ? faults.at(part_name) : fmt::format("{} has no {}", name, part_name));
}

Json Collection::summary() const {
  const std::string path = std::filesystem::path(name) / summary_name;
  Json whole = Json::parse(summary_text, nullptr, false);
  if (!whole.is_object()) whole = Json::object();
  if (const Json version = whole.value("format_version", Json(0)); version.is_number() && version > format_version) {
    throw InputError(fmt::format("{} has format version {}, and this aitch reads up to {}; use a newer aitch", path,
                                 version.dump(), format_version));
  }
  if (const Json kind = whole.value("kind", Json());
      kind != "atlas" && kind != "contrast" && kind != "run" && kind != "compare") {
    throw InputError(fmt::format(
        "{} is missing, damaged or not aitch's; give the folder of a finished aitch atlas, contrast, run or compare",
        path));
  }
  return whole;
}

Result::State Result::State::open(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return {{}, std::make_shared<Collection>(Collection::open(path))};
  const Bundle own(path);
  const std::filesystem::path folder = folder_of(path);
  const bool of_atlas = own.kind().starts_with("atlas ") ||
                        (own.has("head/likeness") && exists(folder / "clusters.h5") && exists(folder / "map.h5"));
  return {own, of_atlas ? std::make_shared<Collection>(Collection::open(folder)) : nullptr};
}

Range Result::State::my_rows(int64_t total) const {
  return given_rows.value_or(Partition::even(total, ranks).of(rank));
}

std::string to_text(const Json& summary, int indent) {
  return summary.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

}  // namespace aitch
