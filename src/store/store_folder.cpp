// The part of Store that keeps a folder whole.

#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "store/bundle_contents.hpp"
#include "store/pending_file.hpp"
#include "store/sealed_text.hpp"
#include "store/store.hpp"

namespace aitch {
namespace {

namespace fs = std::filesystem;

constexpr const char* report_name = "report.html";
constexpr std::array picture_names{"map.svg", "markers.svg"};
constexpr std::array table_names{"overall.csv", "bins.csv", "shares.csv"};  // of a contrast

/// Whether the file is someone's own work, which `fresh` must not replace. Releases before 0.3 sealed nothing: their
/// pictures are drawn as today's are, and their pages were written just before the summary.
bool is_edited(const fs::path& path, const std::string& fresh) {
  const std::string text = contents_of(path);
  if (text.empty() || seal_of(text) != Seal::none) return seal_of(text) == Seal::broken;
  if (path.filename() != report_name) return text != fresh;
  const fs::path summary = path.parent_path() / Collection::summary_name;
  std::error_code ignored;
  const auto age = fs::last_write_time(path, ignored) - fs::last_write_time(summary, ignored);
  return seal_of(contents_of(summary)) != Seal::none || !text.ends_with("</html>\n") || age > std::chrono::seconds(5);
}

/// With no `signature`, any file is foreign.
void refuse_foreign(const std::string& path, std::string_view signature = {}) {
  const std::string text = contents_of(path);
  if (text.empty() || (!signature.empty() && text.find(signature) < 1024)) return;
  throw InputError(fmt::format("{} exists, and is not from aitch; move it away, or replace it with `force`", path));
}

void refuse_foreign_report(const std::string& path) { refuse_foreign(path, "<meta name=generator content=\"aitch "); }

/// The files of a folder that can be staged, with the summary last.
std::vector<std::string> staged_files(const fs::path& folder) {
  std::vector<std::string> paths;
  paths.reserve(Collection::part_names.size());
  for (const std::string part : Collection::part_names) paths.push_back(folder / (part + ".h5"));
  for (const char* name : {picture_names[0], picture_names[1], table_names[0], table_names[1], table_names[2],
                           report_name, Collection::view_name, Collection::summary_name}) {
    paths.push_back(folder / name);
  }
  return paths;
}

void finish_renaming(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::exists(staged_path(folder / Collection::summary_name), ignored)) return;
  for (const std::string& path : staged_files(folder)) {
    if (rename(staged_path(path).c_str(), path.c_str()) != 0 && errno != ENOENT)
      throw_write_error(path, std::strerror(errno));
  }
}

/// Those of `pages` that may be written, sealed, by their paths.
Pages writable_pages(const Context& context, const Output& output, const Pages& pages) {
  Pages writable;
  for (const auto& [name, text] : pages) {
    const std::string path = fs::path(output.path) / name;
    if (output.force || !is_edited(path, text)) {
      writable[path] = name.ends_with(".csv") ? text : sealed_markup(text);
    } else {
      context.monitor.warn(fmt::format("{} has been edited, and is kept as it is; `force` makes it anew", path));
    }
  }
  return writable;
}

}  // namespace

std::string Store::path_to(const std::string& name) const {
  return output_.path.empty() ? "" : (fs::path(output_.path) / name).string();
}

void Store::claim_folder(const std::string& kind) {
  kind_ = kind;
  if (output_.path.empty()) return;
  Communicator& comm = context_.comm;
  std::error_code ignored;  // claim_file says what is wrong
  comm.agree([&] {
    if (fs::is_regular_file(output_.path, ignored)) {
      throw InputError(fmt::format("{} is a file; give `output` the name of a folder", output_.path));
    }
    if (comm.is_root()) fs::create_directories(output_.path, ignored);
  });
  const std::string summary_path = path_to(Collection::summary_name);
  for (const std::string& path : {summary_path, path_to(report_name)}) claim_file(path);
  std::string earlier;
  comm.agree([&] {
    if (!comm.is_root()) return;
    finish_renaming(output_.path);
    const std::string text = contents_of(summary_path);
    const Json summary = Json::parse(text, nullptr, false);
    const bool same_kind = summary.contains("kind") && summary["kind"] == kind;
    staging_ = !text.empty();
    if (same_kind && summary.value("identity", Json()).is_string()) earlier = summary["identity"];
    for (const char* name : table_names) {
      if (kind == "contrast") refuse_input(path_to(name));
    }
    had_shares_ = same_kind && summary.contains("shares");
    if (output_.force) return;
    refuse_foreign_report(path_to(report_name));
    if (kind == "atlas" && text.empty()) {
      for (const char* name : picture_names) refuse_foreign(path_to(name), "<desc>Drawn by aitch</desc>");
      refuse_foreign(path_to(Collection::view_name), R"({"rows":[)");
    }
    for (const char* name : table_names) {
      if (kind == "contrast" && text.empty()) refuse_foreign(path_to(name));
    }
    if (seal_of(text) == Seal::broken) {
      throw InputError(fmt::format("{} has been edited; move it away, or replace it with `force`", summary_path));
    }
    if (text.empty() || same_kind) return;
    throw InputError(fmt::format(
        "{} exists, and is not from aitch {}; choose another folder, or replace it with `force`", summary_path, kind));
  });
  staging_ = comm.any(staging_);
  comm.broadcast(earlier);
  if (!earlier.empty()) earlier_.emplace(earlier);
}

std::optional<Bundle> Store::earlier_part(const std::string& name) const {
  const std::string path = path_to(name + ".h5");
  std::optional<Bundle> found;
  if (std::error_code ignored; !context_.comm.any(fs::exists(path, ignored))) return found;
  try {
    context_.comm.agree([&] { found.emplace(path); });
  } catch (const InputError&) {
    found.reset();  // its plan says what is wrong
  }
  return found;
}

bool Store::holds(const Identity& identity) const { return earlier_ && identity.difference_from(*earlier_).empty(); }

void Store::check_replacement(const Identity& identity) const {
  if (!earlier_ || holds(identity) || output_.force) return;
  throw InputError(fmt::format(
      "{} exists, and came from other data or options ({}); choose another folder, or replace it with `force`",
      path_to(Collection::summary_name), identity.difference_from(*earlier_)));
}

void Store::summarize(Collection& collection, const Identity& identity, const Json& findings) const {
  Json summary{{"kind", kind_},
               {"format_version", format_version},
               {"aitch_version", AITCH_VERSION},
               {"command_line", fmt::format("{}", fmt::join(invocation_.command, " "))},
               {"seed", context_.seed},
               {"identity", identity.text()}};
  summary.update(findings);
  summary["performance"] = performance();
  collection.name = "the " + kind_ + " in memory";
  collection.summary_text = sealed_json(to_text(summary, 1));
  context_.comm.broadcast(collection.summary_text);  // only the root's warnings are spelt
}

Collection Store::publish(Collection collection, const Pages& pages) {
  if (output_.path.empty()) return collection;
  context_.comm.agree([&] {
    if (!context_.comm.is_root()) return;
    Pages texts = writable_pages(context_, output_, pages);
    if (!collection.view_text.empty()) texts[path_to(Collection::view_name)] = std::move(collection.view_text);
    for (const auto& [path, text] : texts) write_text_file(staged_path(*staged_.insert(path).first), text);
    for (const std::string& path : staged_files(output_.path)) {
      if (!staged_.contains(path)) unlink(staged_path(path).c_str());
    }
    write_text_file(staged_path(path_to(Collection::summary_name)), collection.summary_text);
    finish_renaming(output_.path);
    if (had_shares_ && !pages.contains(table_names[2])) unlink(path_to(table_names[2]).c_str());
  });
  checkpoints_.discard();
  look_again_at(output_.path);
  context_.comm.agree([&] { collection = Collection::open(output_.path); });
  return collection;
}

void Store::save(const Collection& collection, const Pages& pages) {
  const Json summary = collection.summary();
  for (const auto& [name, fault] : collection.faults) {
    const bool needed = summary["kind"] == "atlas"      ? name != "neighbors" && name != "contrast"
                        : summary["kind"] == "contrast" ? name == "contrast"
                                                        : summary["kind"] == "run" && summary.contains(name);
    if (needed) throw InputError(fault);
  }
  claim_folder(summary["kind"]);
  for (const auto& [name, part] : collection.parts) {
    find_same(path_to(name + ".h5"), Identity(part.text_attribute("identity")), output_.force, false);
  }
  for (const auto& [name, part] : collection.parts) {
    write_copy(context_.comm, part, staged_path(*staged_.insert(path_to(name + ".h5")).first));
  }
  publish(collection, pages);
}

void Store::write_pages(const Pages& pages) {
  context_.comm.agree([&] {
    if (!context_.comm.is_root()) return;
    if (!output_.force) refuse_foreign_report(path_to(report_name));
    for (const auto& [path, text] : writable_pages(context_, output_, pages)) write_text_file(path, text);
  });
}

}  // namespace aitch
