#pragma once

#include "present/field.hpp"

namespace aitch::report {

/// The page for the summary of a run or a comparison: one small file, with no script and nothing to fetch.
std::string render(Field summary);

}  // namespace aitch::report
