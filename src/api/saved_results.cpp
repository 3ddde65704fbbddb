#include "api/saved_results.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>

#include <nlohmann/json.hpp>

#include "api/result_folder.hpp"
#include "io/hdf5.hpp"
#include "io/pending_file.hpp"
#include "io/result_reader.hpp"
#include "report/findings.hpp"
#include "report/palette.hpp"

namespace aitch {
namespace {

constexpr std::array atlas_result_files{"model.h5",    "index.h5",   "graph.h5",      "map.h5",
                                        "clusters.h5", "markers.h5", "annotations.h5"};
constexpr size_t markers_in_overview = 5;

Json finished_atlas_summary(const std::string& folder) {
  Json summary = finished_summary(folder);
  if (summary["kind"] == "atlas") return summary;
  throw InputError(fmt::format("{} is from aitch {}, and is not an atlas", folder, summary["kind"].get<std::string>()));
}

/// Collective.
void check_copy(Job& job, const std::string& from, const std::string& to) {
  std::string identity;
  job.comm().agree([&] { identity = ResultReader(from).text_attribute("identity"); });
  job.check_replacement(to, Identity(identity));
}

/// Collective. The copy is whole or absent.
void copy_result_file(Job& job, const std::string& from, const std::string& to) {
  job.comm().agree([&] {
    if (!job.comm().is_root()) return;
    std::ifstream in(from, std::ios::binary);
    if (!in) throw InputError(fmt::format("cannot read {}: {}", from, std::strerror(errno)));
    PendingFile pending(to);
    std::ofstream out(pending.temporary_path(), std::ios::binary);
    std::vector<char> block(size_t{1} << 20);
    while (in.read(block.data(), std::ssize(block)).gcount() > 0) out.write(block.data(), in.gcount());
    out.close();
    if (out.fail() || in.bad()) throw_write_error(to, std::strerror(errno));
    pending.publish();
  });
}

/// Collective.
void copy_atlas(Job& job, const std::filesystem::path& from, const std::string& to) {
  job.comm().agree([&] { finished_atlas_summary(from); });
  const ResultFolder folder(job, to, "atlas");
  for (const char* name : atlas_result_files) check_copy(job, from / name, folder.path_to(name));
  folder.start();
  const auto copy = [&](const char* name) { copy_result_file(job, from / name, folder.path_to(name)); };
  std::ranges::for_each(atlas_result_files, copy);
  for (const char* name : {"view.json", "summary.json"}) copy(name);
  folder.rewrite_report();
}

/// A forked process makes a folder of its own, and leaves its parent's alone.
class ProcessFolders {
 public:
  ~ProcessFolders() {
    for (auto& [process, folder] : folders_) {
      if (process != getpid()) std::ignore = folder.release();
    }
  }

  std::string own(const std::string& parent) {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<ScratchFolder>& folder = folders_[getpid()];
    if (std::error_code ignored; !folder || !std::filesystem::exists(folder->path(), ignored)) {
      remove_leftovers(parent);
      folder = std::make_unique<ScratchFolder>(parent);
    }
    return folder->path();
  }

 private:
  std::mutex mutex_;
  std::map<pid_t, std::unique_ptr<ScratchFolder>> folders_;
};

}  // namespace

void perform(Job& job, const CopyRequest& request) {
  if (std::error_code ignored; std::filesystem::is_directory(request.result, ignored)) {
    return copy_atlas(job, request.result, request.output);
  }
  job.check_output(request.output);
  check_copy(job, request.result, request.output);
  copy_result_file(job, request.result, request.output);
}

std::optional<SavedArray> read_saved_array(const std::string& path, const std::string& dataset) {
  const hdf5::File file(path);
  if (!file.has(dataset) || file.is_group(dataset)) return {};
  const hdf5::Array array = file.array(dataset);
  SavedArray saved{{array.shape().begin(), array.shape().end()}};
  const Range all{0, array.rows()};
  const bool wide = array.value_bytes() > 4;
  if (array.kind() == hdf5::Array::Kind::integer) {
    wide ? saved.values = array.read<int64_t>(all) : saved.values = array.read<int32_t>(all);
  } else {
    wide ? saved.values = array.read<double>(all) : saved.values = array.read<float>(all);
  }
  return saved;
}

AtlasOverview overview_of_atlas(const std::string& folder) {
  const Json whole = finished_atlas_summary(folder);
  const report::Field summary(whole);
  AtlasOverview overview{report::main_findings(summary)};
  std::ranges::copy(report::cautions(summary), std::back_inserter(overview.sentences));
  for (size_t cluster = 0; cluster < summary["clusters"]["clusters"].items().size(); ++cluster) {
    overview.colours.emplace_back(report::cluster_colour(cluster));
    overview.markers.push_back(report::marker_names(summary, cluster, markers_in_overview));
  }
  return overview;
}

std::string process_scratch_folder(const std::string& parent) {
  static ProcessFolders folders;
  return folders.own(parent);
}

}  // namespace aitch
