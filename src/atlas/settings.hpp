#pragma once

#include "aitch/settings.hpp"

namespace aitch {

inline constexpr size_t usual_atlas_neighbors = 15;
inline constexpr size_t max_atlas_neighbors = 1000;

}  // namespace aitch
