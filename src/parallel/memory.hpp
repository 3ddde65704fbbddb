#pragma once

#include <string>

#include "aitch/front_end.hpp"
#include "parallel/communicator.hpp"

namespace aitch {

/// Such as "1.5 GB".
std::string format_size(double bytes);

/// One process's share of its node's memory, or of what SLURM or a control group allows there.
size_t process_memory_limit(int processes_on_node);

/// The least memory limit of this process's control group and those above it, of version 1 or 2. `groups` is
/// /proc/self/cgroup, and `mounts` is /sys/fs/cgroup.
std::optional<int64_t> control_group_limit(const std::string& groups, const std::string& mounts);

/// Likewise the least share of the processors, in cores and rounded up.
std::optional<int64_t> control_group_cores(const std::string& groups, const std::string& mounts);

}  // namespace aitch
