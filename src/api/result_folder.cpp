#include "api/result_folder.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "io/pending_file.hpp"
#include "io/result_reader.hpp"
#include "report/atlas_page.hpp"
#include "report/pictures.hpp"
#include "report/report.hpp"

namespace aitch {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_name = "summary.json";
constexpr const char* report_name = "report.html";
constexpr const char* view_name = "view.json";
constexpr const char* map_name = "map.svg";
constexpr const char* dot_plot_name = "markers.svg";

/// Not an object, if the file is missing or damaged.
Json load_summary(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_regular_file(folder / summary_name, ignored)) return nullptr;
  return Json::parse(std::ifstream(folder / summary_name), nullptr, false);
}

void write_atlas_report(const fs::path& folder, report::Field summary) {
  std::ostringstream text;
  text << std::ifstream(folder / view_name).rdbuf();
  const Json whole = Json::parse(text.view(), nullptr, false);
  const report::Field view(whole);
  if (!view["x"].present()) {
    throw InputError(fmt::format("{} is missing or damaged; run the same aitch atlas again, which keeps what is done",
                                 (folder / view_name).string()));
  }
  write_text_file(folder / map_name, report::map_picture(summary, view));
  write_text_file(folder / dot_plot_name, report::dot_plot(summary, view));
  write_text_file(folder / report_name, report::render_atlas(summary, view, text.view()));
}

void write_report(const fs::path& folder, const Json& whole) {
  const report::Field summary(whole);
  if (summary["kind"].text() == "atlas") return write_atlas_report(folder, summary);
  write_text_file(folder / report_name, report::render(summary));
}

/// Without --force, refuses to replace a file that does not start as aitch's do.
void check_own(const Job& job, const fs::path& path, std::string_view signature) {
  std::string start(1024, ' ');
  std::ifstream file(path);
  if (job.settings().force || file.read(start.data(), std::ssize(start)).gcount() == 0) return;
  if (start.find(signature) != std::string::npos) return;
  throw InputError(
      fmt::format("{} exists, and is not from aitch; move it away, or replace it with `force`", path.string()));
}

void check_report(const Job& job, const fs::path& folder, const std::string& kind) {
  check_own(job, folder / report_name, "<meta name=generator content=\"aitch ");
  if (kind != "atlas") return;
  for (const char* name : {map_name, dot_plot_name}) check_own(job, folder / name, "<desc>Drawn by aitch</desc>");
}

}  // namespace

ResultFolder::ResultFolder(Job& job, std::string path, std::string kind)
    : job_(job), path_(std::move(path)), kind_(std::move(kind)) {
  if (path_.empty()) throw InputError("`output` is empty; give it the name of a folder");
  std::string earlier;
  job.comm().agree([&] {
    std::error_code ignored;  // check_output says what is wrong
    if (fs::is_regular_file(path_, ignored)) {
      throw InputError(fmt::format("{} is a file; give `output` the name of a folder", path_));
    }
    if (job.comm().is_root()) fs::create_directories(path_, ignored);
  });
  for (const char* name : {summary_name, report_name}) job.check_output(path_to(name));
  job.comm().agree([&] {
    std::error_code ignored;
    if (!job.comm().is_root()) return;
    check_report(job, path_, kind_);
    if (kind_ == "atlas" && !fs::exists(path_to(summary_name), ignored))
      check_own(job, path_to(view_name), R"({"rows":[)");
    if (!fs::exists(path_to(summary_name), ignored)) return;
    const Json whole = load_summary(path_);
    const report::Field summary(whole);
    if (summary["kind"].text() == kind_) {
      earlier = summary["identity"].text();
    } else if (!job.settings().force) {
      throw InputError(
          fmt::format("{} exists, and is not from aitch {}; choose another folder, or replace it with `force`",
                      path_to(summary_name), kind_));
    }
  });
  job.comm().broadcast(earlier);
  if (!earlier.empty()) earlier_.emplace(earlier);
}

std::string ResultFolder::path_to(const char* name) const { return fs::path(path_) / name; }

bool ResultFolder::holds(const Identity& identity) const {
  return earlier_ && identity.difference_from(*earlier_).empty();
}

void ResultFolder::check_replacement(const Identity& identity) const {
  if (!earlier_ || holds(identity) || job_.settings().force) return;
  throw InputError(fmt::format(
      "{} exists, and came from other data or options ({}); choose another folder, or replace it with `force`",
      path_to(summary_name), identity.difference_from(*earlier_)));
}

void ResultFolder::keep_checkpoints(const Identity& identity) const {
  const JobSettings& settings = job_.settings();
  job_.checkpoints().attach(settings.checkpoint.empty() ? path_to("checkpoints") : settings.checkpoint, identity,
                            settings.force);
}

void ResultFolder::start() const {
  std::error_code ignored;
  if (!job_.comm().is_root()) return;
  for (const char* name : {summary_name, report_name}) fs::remove(path_to(name), ignored);
}

void ResultFolder::write_view(const Json& view) const {
  job_.comm().agree([&] {
    if (job_.comm().is_root()) write_text_file(path_to(view_name), to_text(view));
  });
}

Json ResultFolder::finish(const Identity& identity, const Json& parts) const {
  const Provenance provenance = job_.provenance(kind_, identity);
  Json summary{{"kind", kind_},
               {"format_version", format_version},
               {"aitch_version", AITCH_VERSION},
               {"command_line", provenance.command_line},
               {"seed", provenance.seed},
               {"identity", provenance.identity}};
  summary.update(parts);
  summary["performance"] = job_.performance();
  const std::string text = to_text(summary, 1) + "\n";
  summary = Json::parse(text);  // just as `aitch report` will see it, with names in valid UTF-8
  job_.comm().agree([&] {
    if (!job_.comm().is_root()) return;
    write_report(path_, summary);
    write_text_file(path_to(summary_name), text);
  });
  return summary;
}

void ResultFolder::rewrite_report() const {
  job_.comm().agree([&] {
    if (job_.comm().is_root()) write_report(path_, finished_summary(path_));
  });
}

Json finished_summary(const std::string& folder) {
  Json whole = load_summary(folder);
  const report::Field summary(whole);
  const std::string path = fs::path(folder) / summary_name;
  if (summary["format_version"].number() > format_version) {
    throw InputError(fmt::format("{} has format version {}, and this aitch reads up to {}; use a newer aitch", path,
                                 summary["format_version"].number(), format_version));
  }
  if (const std::string kind = summary["kind"].text(); kind != "atlas" && kind != "run" && kind != "compare") {
    throw InputError(fmt::format(
        "{} is missing, damaged or not aitch's; give the folder of a finished aitch atlas, run or compare", path));
  }
  return whole;
}

Json read_summary(Job& job, const std::string& path) {
  std::string text;
  job.comm().agree([&] {
    if (job.comm().is_root()) text = ResultReader(path).text_attribute("summary");
  });
  job.comm().broadcast(text);
  const Json summary = Json::parse(text, nullptr, false);
  return summary.is_object() ? summary : Json::object();
}

void perform(Job& job, const ReportRequest& request) {
  job.comm().agree([&] {
    if (!job.comm().is_root()) return;
    const Json summary = finished_summary(request.folder);
    check_report(job, request.folder, summary["kind"]);
    write_report(request.folder, summary);
  });
  job.say(fmt::format("Wrote {}", (fs::path(request.folder) / report_name).string()));
}

}  // namespace aitch
