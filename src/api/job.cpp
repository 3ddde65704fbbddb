#include "api/job.hpp"

#include <unistd.h>

#include <filesystem>

#include <boost/algorithm/string/erase.hpp>
#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "formats/companions.hpp"
#include "io/result_reader.hpp"
#include "kernels/instruction_set.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"

namespace aitch {
namespace {

constexpr size_t least_thread_bytes = size_t{32} << 20;   // for its batches, and its copy of a sample
constexpr size_t usual_thread_bytes = size_t{256} << 20;  // with less, a thread is not started unasked

size_t process_budget(const JobSettings& settings, int processes_on_node) {
  return settings.memory.empty() ? process_memory_limit(processes_on_node) : parse_size(settings.memory, "memory");
}

/// Collective.
size_t rank_budget(Communicator& comm, const JobSettings& settings) {
  settings.validate();
  const int threads = comm.ranks_in_process();
  return comm.min(static_cast<int64_t>(process_budget(settings, comm.ranks_on_node() / threads) / threads));
}

/// Collective. Ranks repeat some work, and branch on its outcome; so on mixed nodes all must round as the oldest does.
void share_instruction_set(Communicator& comm) {
  int64_t mine = 0;
  comm.agree([&] { mine = kernels::usable_instruction_sets(); });
  for (const int64_t theirs : comm.concatenate(std::vector{mine})) mine &= theirs;
  kernels::use_instruction_sets(mine);
  comm.barrier();
}

/// The files behind a path that the user gave: a matrix with its names, or the parts of a folder of results.
std::vector<std::string> files_behind(const std::string& input) {
  std::vector<std::string> files = files_read_for(input);
  for (const char* part : {"summary.json", "view.json", "report.html", "model.h5", "graph.h5", "neighbors.h5",
                           "clusters.h5", "map.h5", "markers.h5", "index.h5", "annotations.h5"}) {
    if (std::error_code ignored; std::filesystem::exists(input + "/summary.json", ignored)) {
      files.push_back(std::filesystem::path(input) / part);
    }
  }
  return files;
}

}  // namespace

void JobSettings::validate() const {
  require_between("seed", seed, 0, 9e18);
  require_between("threads", threads, 1, max_threads);
  require_between("checkpoint_every", checkpoint_every, 0, 1e9);
}

int threads_for(const JobSettings& settings) {
  settings.validate();
  const size_t budget = process_budget(settings, 1);
  if (!settings.threads)
    return static_cast<int>(std::clamp<size_t>(budget / usual_thread_bytes, 1, available_threads()));
  if (*settings.threads > 1 && budget < *settings.threads * least_thread_bytes) {
    throw InputError(
        fmt::format("{} threads need at least {}, and the budget is {}; raise `memory`, or lower `threads`",
                    *settings.threads, format_size(static_cast<double>(*settings.threads * least_thread_bytes)),
                    format_size(static_cast<double>(budget))));
  }
  return static_cast<int>(*settings.threads);
}

void run_locally(const JobSettings& settings, const std::function<void(Communicator&)>& work) {
  for (int threads = threads_for(settings);; threads /= 2) {
    try {
      return run_on_threads(threads, work);
    } catch (const MemoryShortage&) {
      if (settings.threads || threads == 1) throw;
    }
  }
}

Job::Job(Communicator& comm, JobSettings settings, FrontEnd* front_end)
    : settings_(std::move(settings)),
      monitor_(comm, front_end),
      checkpoints_(comm, monitor_, settings_.checkpoint_every),
      context_{comm, monitor_, checkpoints_, static_cast<uint64_t>(settings_.seed), rank_budget(comm, settings_)} {
  share_instruction_set(comm);
  monitor_.start_profile();
  if (!settings_.round_size.empty()) comm.set_round_bytes(parse_size(settings_.round_size, "round_size"));
  if (settings_.threads > comm.ranks_in_process()) {
    monitor_.warn("`threads` is ignored, since under an MPI launcher each rank uses one core; start more ranks");
  }
}

std::string Job::workers() const {
  const bool threads = comm().ranks_in_process() == comm().size();
  return fmt::format("{} {}{}", comm().size(), threads ? "thread" : "rank", comm().size() == 1 ? "" : "s");
}

Provenance Job::provenance(const std::string& kind, const Identity& identity) const {
  return {kind, settings_.command_line, context_.seed, identity.text()};
}

void Job::refuse_input(const std::string& path) const {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return;
  for (const std::string& input : settings_.inputs) {
    for (const std::string& file : files_behind(input)) {
      if (!std::filesystem::equivalent(path, file, ignored)) continue;
      throw InputError(fmt::format("{} is an input of this command{}, and is never replaced; choose another `output`",
                                   path, file == path ? "" : fmt::format(" (as {})", file)));
    }
  }
}

void Job::lock_output(const std::string& path) {
  std::error_code unresolved;
  const std::string target = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
  if (unresolved || locks_.contains(target)) return;
  remove_leftovers(folder_of(target));
  WriteLock& lock = locks_.try_emplace(target, target).first->second;
  if (!lock.busy()) return;
  monitor_.note(fmt::format("another job is writing {}; waiting for it to end", path));
  lock.wait();
}

void Job::check_output(const std::string& path) {
  comm().agree([&] {
    std::error_code ignored;
    if (path.empty() || (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))) {
      throw InputError(fmt::format("'{}' is a folder, a device, or empty; give `output` the name of a file", path));
    }
    if (access(folder_of(path).c_str(), W_OK) != 0) {
      throw InputError(fmt::format("cannot write {}: the folder {} is missing or read-only", path, folder_of(path)));
    }
    if (!comm().is_root()) return;
    refuse_input(path);
    lock_output(path);
  });
}

bool Job::check_replacement(const std::string& path, const Identity& identity) {
  bool present = false;
  comm().agree([&] {
    std::error_code ignored;
    if (!comm().is_root() || !std::filesystem::exists(path, ignored)) return;
    refuse_input(path);
    if (std::filesystem::file_size(path, ignored) == 0) return;  // as mktemp leaves it
    std::string earlier;
    try {
      earlier = ResultReader(path).text_attribute("identity");
    } catch (const InputError&) {
      earlier.clear();
    }
    const std::string difference =
        earlier.empty() ? "aitch cannot tell where it came from" : identity.difference_from(Identity(earlier));
    present = difference.empty();
    if (present || settings_.force) return;
    throw InputError(
        fmt::format("{} exists, and came from other data or options ({}); choose another name, or replace "
                    "it with `force`",
                    path, difference));
  });
  return comm().any(present);
}

bool Job::claim_output(const std::string& path, const Identity& identity) {
  const bool present = check_replacement(path, identity);
  if (!settings_.checkpoint.empty()) checkpoints_.attach(settings_.checkpoint, identity, settings_.force);
  return present;
}

void Job::commit(ResultWriter& writer, const Json& summary) {
  {
    const auto phase = monitor_.phase("write");
    writer.open();
  }
  Json whole = summary;
  whole["performance"] = performance();
  const auto phase = monitor_.phase("write");
  writer.attribute("summary", to_text(whole));
  writer.commit();
  checkpoints_.discard();
}

std::string Job::without_folders(std::string text) const {
  std::vector<std::string> folders;
  for (const auto* paths : {&settings_.inputs, &settings_.outputs}) {
    for (const std::string& path : *paths) {
      const std::string whole = path.substr(0, path.find_last_not_of('/') + 1);
      if (const std::string parent = whole.substr(0, whole.rfind('/') + 1); parent.size() > 1)
        folders.push_back(parent);
    }
  }
  std::ranges::sort(folders, std::greater(), &std::string::size);
  for (const std::string& folder : folders) boost::erase_all(text, folder);
  return text;
}

std::string Job::command_without_folders() const {
  std::string command = settings_.arguments.empty() ? settings_.command_line : "aitch";
  for (std::string word : settings_.arguments) {
    for (const std::string& output : settings_.outputs) {
      const bool joined = word == "-o" + output || (word.starts_with("--") && word.ends_with("=" + output));
      if (word == output || joined) word.replace(word.size() - output.size(), output.size(), "…");
    }
    command += " " + without_folders(word);
  }
  return command;
}

Json Job::performance() {
  const auto cleaned = [&](std::vector<std::string> texts) {
    for (std::string& text : texts) text = without_folders(text);
    return texts;
  };
  Json phases = Json::array();
  for (const PhaseReport& phase : monitor_.report()) {
    phases.push_back(
        {{"name", phase.name},
         {"seconds", {{"least", phase.seconds.least}, {"mean", phase.seconds.mean}, {"most", phase.seconds.most}}},
         {"bytes_exchanged", phase.bytes_exchanged},
         {"peak_memory_bytes", phase.peak_memory_bytes}});
  }
  Json profile = Json::array();
  double total = 0;
  for (const auto& [name, seconds] : monitor_.profile()) {
    total += seconds.own_work + seconds.repeated_work + seconds.messages + seconds.waiting;
    profile.push_back({{"name", name.empty() ? "other" : name},
                       {"own_work", seconds.own_work},
                       {"repeated_work", seconds.repeated_work},
                       {"messages", seconds.messages},
                       {"waiting", seconds.waiting}});
  }
  return {{"ranks", comm().size()},
          {"threads", comm().ranks_in_process()},
          {"instruction_set", kernels::instruction_set()},
          {"seconds", total},
          {"bytes_exchanged", comm().wrapping_sum(comm().bytes_sent())},
          {"peak_memory_bytes", comm().max(static_cast<int64_t>(peak_memory_bytes()))},
          {"phases", phases},
          {"profile", profile},
          {"command", command_without_folders()},
          {"notes", cleaned(monitor_.told())},
          {"warnings", cleaned(monitor_.warnings())}};
}

std::string to_text(const Json& summary, int indent) {
  return summary.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

}  // namespace aitch
