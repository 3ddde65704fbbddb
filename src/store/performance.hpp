#pragma once

#include "core/json_fwd.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// Collective. Ranks, instruction set, warnings, and each phase's time, traffic and memory. Reports show it, so it
/// names no folder of the job's inputs or outputs.
Json describe_performance(const Context& context, const std::vector<std::string>& command,
                          const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

}  // namespace aitch
