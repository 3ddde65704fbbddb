#include "runtime/memory.hpp"

#include <unistd.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "runtime/slurm.hpp"

namespace aitch {

size_t parse_size(const std::string& text, const std::string& option) {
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
  throw InputError(fmt::format("{}: '{}' is not a size; write it like 500M or 2G", option, text));
}

std::string format_size(double bytes) {
  for (const char* unit : {"bytes", "KB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.1f} TB", bytes);
}

size_t default_memory_budget(Communicator& comm) {
  int64_t node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) node_bytes = std::min(node_bytes, limit);
  const int ranks = comm.ranks_on_node();
  return comm.min(std::min(node_bytes / ranks, slurm::bytes_per_rank(ranks).value_or(node_bytes)));
}

}  // namespace aitch
