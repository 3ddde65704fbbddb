#pragma once

#include <nlohmann/json_fwd.hpp>

namespace aitch {

/// Summaries. Only the .cpp files that build or read one include <nlohmann/json.hpp>.
using Json = nlohmann::ordered_json;

}  // namespace aitch
