#pragma once

#include "present/field.hpp"

namespace aitch::report {

/// An atlas's report: one file, with nothing to fetch. `view_text` is the JSON that `view` was parsed from, which the
/// page's script draws.
std::string render_atlas(Field summary, Field view, std::string_view view_text);

}  // namespace aitch::report
