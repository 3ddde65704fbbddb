#include "api/result_folder.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "io/columns.hpp"
#include "io/pending_file.hpp"
#include "io/result_reader.hpp"
#include "io/sealed_text.hpp"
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

/// Whether the file is someone's own work, which `fresh` must not replace. Releases before 0.3 sealed nothing: their
/// pictures are drawn as today's are, and their pages were written just before the summary.
bool is_edited(const fs::path& path, const std::string& fresh) {
  const std::string text = contents_of(path);
  if (text.empty() || seal_of(text) != Seal::none) return seal_of(text) == Seal::broken;
  if (path.filename() != report_name) return text != fresh;
  const Json summary = load_summary(path.parent_path());
  std::error_code ignored;
  const auto age = fs::last_write_time(path, ignored) - fs::last_write_time(path.parent_path() / summary_name, ignored);
  return summary.contains("aitch_checksum") || !text.ends_with("</html>\n") || age > std::chrono::seconds(5);
}

void write_page(Job& job, const fs::path& path, const std::string& text) {
  if (job.settings().force || !is_edited(path, text)) return write_text_file(path, sealed_markup(text));
  job.monitor().warn(fmt::format("{} has been edited, and is kept as it is; `force` makes it anew", path.string()));
}

/// The one place where the values of columns are kept from a report.
void withhold_columns(Json& summary, Json& view, std::span<const std::string> show) {
  Json& columns = summary["metadata"]["columns"];
  std::vector<std::string> names;
  for (Json& column : columns) {
    names.push_back(column.value("name", ""));
    if (!column.contains("shown")) column["shown"] = column.value("is_labels", false);  // before release 0.3
  }
  for (const Json& name : summary["metadata"]["left_out"]) names.push_back(name);
  mark_shown(show, names, [&](size_t place) {
    if (place < columns.size()) columns[place]["shown"] = true;
  });
  for (size_t place = 0; place < view["columns"].size(); ++place) {
    if (!report::Field(columns).at(place)["shown"].is_true()) view["columns"][place] = Json::object();
  }
}

void write_report(Job& job, const fs::path& folder, Json whole, std::span<const std::string> show = {}) {
  const report::Field summary(whole);
  if (summary["kind"].text() != "atlas") return write_page(job, folder / report_name, report::render(summary));
  Json drawn = Json::parse(contents_of(folder / view_name), nullptr, false);
  const report::Field view(drawn);
  if (!view["x"].present()) {
    throw InputError(fmt::format("{} is missing or damaged; run the same aitch atlas again, which keeps what is done",
                                 (folder / view_name).string()));
  }
  withhold_columns(whole, drawn, show);
  write_page(job, folder / map_name, report::map_picture(summary, view));
  write_page(job, folder / dot_plot_name, report::dot_plot(summary, view));
  write_page(job, folder / report_name, report::render_atlas(summary, view, to_text(drawn)));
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
  if (kind != "atlas" || !load_summary(folder).is_null()) return;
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
    if (seal_of(contents_of(path_to(summary_name))) == Seal::broken && !job.settings().force) {
      throw InputError(
          fmt::format("{} has been edited; move it away, or replace it with `force`", path_to(summary_name)));
    }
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
  if (!is_edited(path_to(report_name), {})) fs::remove(path_to(report_name), ignored);
  fs::remove(path_to(summary_name), ignored);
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
  const std::string text = sealed_json(to_text(summary, 1));
  summary = Json::parse(text);  // just as `aitch report` will see it, with names in valid UTF-8
  job_.comm().agree([&] {
    if (!job_.comm().is_root()) return;
    write_report(job_, path_, summary);
    write_text_file(path_to(summary_name), text);
  });
  return summary;
}

void ResultFolder::rewrite_report() const {
  job_.comm().agree([&] {
    if (job_.comm().is_root()) write_report(job_, path_, finished_summary(path_));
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
    write_report(job, request.folder, summary, request.show);
  });
  job.say(fmt::format("Wrote {}", (fs::path(request.folder) / report_name).string()));
}

}  // namespace aitch
