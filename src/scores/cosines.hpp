#pragma once

#include "core/rows.hpp"

/// All pairs of a few rows of length 1 or less, to about four digits.
namespace aitch {

Points squared_chords(const Points& rows);

/// Where the largest `count` values are, the largest first.
std::vector<uint32_t> places_of_largest(std::span<const float> values, size_t count);

}  // namespace aitch
