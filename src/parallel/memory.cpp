#include "parallel/memory.hpp"

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "core/environment.hpp"

namespace aitch {
namespace {

/// One task's share of the memory that SLURM gave the job on this node.
std::optional<int64_t> slurm_limit(int processes_on_node) {
  constexpr int64_t megabyte = 1 << 20;
  if (const int64_t node = environment_number("SLURM_MEM_PER_NODE"); node > 0) {
    return node * megabyte / processes_on_node;
  }
  const int64_t cpus = std::max({int64_t{1}, environment_number("SLURM_CPUS_PER_TASK"),
                                 environment_number("SLURM_CPUS_ON_NODE") / processes_on_node});
  if (const int64_t cpu = environment_number("SLURM_MEM_PER_CPU"); cpu > 0) return cpu * megabyte * cpus;
  return {};
}

}  // namespace

size_t parse_size(const std::string& text, const std::string& setting) {
  std::istringstream words(text);
  double amount = 0;
  std::string unit, rest;
  words >> amount >> unit >> rest;
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::vector<std::string> prefixes{"", "K", "M", "G", "T"};
  for (size_t power = 0; power < prefixes.size(); ++power) {
    const std::string& prefix = prefixes[power];
    const double bytes = amount * std::pow(1024, power);
    const bool named = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (named && rest.empty() && bytes >= 1 && bytes < 1e18) return static_cast<size_t>(bytes);
  }
  throw InputError(fmt::format("`{}`: '{}' is not a size; write it like 500M or 2G", setting, text));
}

std::string format_size(double bytes) {
  for (const char* unit : {"bytes", "KB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.1f} TB", bytes);
}

namespace {

/// The least that `read(folder, whether it is of version 2)` finds, from this process's groups up to the root.
template <class Read>
std::optional<int64_t> least_in_groups(const std::string& groups, const std::string& mounts,
                                       const std::string& controller, Read read) {
  std::optional<int64_t> least;
  std::ifstream lines(groups);
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (std::filesystem::path path = group;; path = path.parent_path()) {
      const int64_t limit = read(fmt::format("{}/{}{}/", mounts, controllers.empty() ? "" : controller, path.string()),
                                 controllers.empty());
      if (limit > 0) least = std::min(limit, least.value_or(limit));
      if (!path.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace

std::optional<int64_t> control_group_limit(const std::string& groups, const std::string& mounts) {
  return least_in_groups(groups, mounts, "memory", [](const std::string& folder, bool unified) {
    int64_t limit = 0;
    std::ifstream(folder + (unified ? "memory.max" : "memory.limit_in_bytes")) >> limit;
    return limit;
  });
}

std::optional<int64_t> control_group_cores(const std::string& groups, const std::string& mounts) {
  return least_in_groups(groups, mounts, "cpu", [](const std::string& folder, bool unified) {
    int64_t quota = 0, period = 0;
    std::ifstream(folder + (unified ? "cpu.max" : "cpu.cfs_quota_us")) >> quota >> period;
    if (!unified) std::ifstream(folder + "cpu.cfs_period_us") >> period;
    return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
  });
}

size_t process_memory_limit(int processes_on_node) {
  int64_t node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  node_bytes = std::min(node_bytes, control_group_limit("/proc/self/cgroup", "/sys/fs/cgroup").value_or(node_bytes));
  return std::min(node_bytes / processes_on_node, slurm_limit(processes_on_node).value_or(node_bytes));
}

}  // namespace aitch
