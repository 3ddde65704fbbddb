#pragma once

#include "api/input.hpp"

namespace aitch {

/// Collective. How well the finished neighbours and clusters agree with the input's labels; null if it has none.
Json score_against_labels(Job& job, Input& input, const std::string& graph_path, std::span<const int32_t> assignments);

/// Tells the user what an atlas found, from its summary.
void say_atlas(Job& job, const Json& summary, const std::string& folder);

}  // namespace aitch
