#include "cli/job.hpp"

#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "io/result_reader.hpp"
#include "kernels/elementwise.hpp"
#include "runtime/memory.hpp"

namespace aitch {

void CommonOptions::declare(const OptionSet& options) {
  options.add("--seed", seed, "Seed of all random choices").between(0, 9e18);
  options.add("--memory", memory, "Budget of one rank, such as 2G; by default from SLURM or the machine")
      .shown_as("SIZE");
  options.add("--round-size", round_size, "The most that one MPI call moves between two ranks (64M)").shown_as("SIZE");
  options.add("--checkpoint", checkpoint, "Save progress in this folder, and resume from it").shown_as("DIR");
  options.add("--checkpoint-every", checkpoint_seconds, "Time between checkpoints").between(0, 1e9).shown_as("SECONDS");
  options.flag("--force", force, "Replace a result or checkpoint that came from other data or options");
  options.flag("-q,--quiet", quiet, "Print no progress");
}

Job::Job(Communicator& comm, CommonOptions options, std::string command_line)
    : options_(std::move(options)),
      command_line_(std::move(command_line)),
      monitor_(comm, options_.quiet ? Monitor::Voice::warnings : Monitor::Voice::everything),
      checkpoints_(comm, monitor_, options_.checkpoint_seconds),
      context_{comm, monitor_, checkpoints_, static_cast<uint64_t>(options_.seed),
               options_.memory.empty() ? default_memory_budget(comm) : parse_size(options_.memory, "--memory")} {
  if (!options_.round_size.empty()) comm.set_round_bytes(parse_size(options_.round_size, "--round-size"));
}

void Job::say(const std::string& line) {
  if (!comm().is_root()) return;
  monitor_.clear_line();
  std::puts(line.c_str());
  std::fflush(stdout);
}

Provenance Job::provenance(const std::string& kind, const Identity& identity) const {
  return {kind, command_line_, context_.seed, identity.text()};
}

void Job::check_output(const std::string& path) {
  comm().agree([&] {
    std::error_code ignored;
    if (path.empty() || (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))) {
      throw InputError(fmt::format("'{}' is a folder, a device, or empty; give -o the name of a file", path));
    }
    if (access(folder_of(path).c_str(), W_OK) != 0) {
      throw InputError(fmt::format("cannot write {}: the folder {} is missing or read-only", path, folder_of(path)));
    }
  });
}

bool Job::check_replacement(const std::string& path, const Identity& identity) {
  bool present = false;
  comm().agree([&] {
    std::error_code ignored;
    if (!comm().is_root() || !std::filesystem::exists(path, ignored)) return;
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
    if (present || options_.force) return;
    throw InputError(
        fmt::format("{} exists, and came from other data or options ({}); choose another name, or replace "
                    "it with --force",
                    path, difference));
  });
  return comm().any(present);
}

bool Job::claim_output(const std::string& path, const Identity& identity) {
  const bool present = check_replacement(path, identity);
  if (!options_.checkpoint.empty()) checkpoints_.attach(options_.checkpoint, identity, options_.force);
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

Json Job::performance() {
  Json phases = Json::array();
  for (const PhaseReport& phase : monitor_.report()) {
    phases.push_back(
        {{"name", phase.name},
         {"seconds", {{"least", phase.seconds.least}, {"mean", phase.seconds.mean}, {"most", phase.seconds.most}}},
         {"bytes_exchanged", phase.bytes_exchanged},
         {"peak_memory_bytes", phase.peak_memory_bytes}});
  }
  return {{"ranks", comm().size()},
          {"instruction_set", kernels::instruction_set()},
          {"seconds", comm().max_real(monitor_.elapsed_seconds())},
          {"bytes_exchanged", comm().wrapping_sum(comm().bytes_sent())},
          {"peak_memory_bytes", comm().max(static_cast<int64_t>(peak_memory_bytes()))},
          {"phases", phases},
          {"warnings", monitor_.warnings()}};
}

std::string to_text(const Json& summary, int indent) {
  return summary.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

}  // namespace aitch
