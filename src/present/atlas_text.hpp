#pragma once

#include "parallel/monitor.hpp"
#include "present/field.hpp"

namespace aitch {

/// Tells the user what an atlas found.
void say_atlas(Monitor& monitor, report::Field summary);

/// Breaks lines between words.
void say_paragraph(Monitor& monitor, std::string_view text);

}  // namespace aitch
