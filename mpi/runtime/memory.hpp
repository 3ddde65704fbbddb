#pragma once

#include <string>

#include "runtime/communicator.hpp"

namespace aitch {

/// Reads "2G", "500 MB", "1.5GiB" or plain bytes; every unit is a power of 1024, as in SLURM. Throws InputError, naming
/// `option`.
size_t parse_size(const std::string& text, const std::string& option);

/// Such as "1.5 GB".
std::string format_size(double bytes);

/// Collective. The least, over the ranks, of a rank's share of its node's memory, or of what SLURM or a
/// container allows there.
size_t default_memory_budget(Communicator& comm);

}  // namespace aitch
