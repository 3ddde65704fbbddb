#pragma once

#include "present/html.hpp"

/// The table of `aitch compare`, from its summary.
namespace aitch::report {

std::string standings_as_text(Field summary);
Html standings_as_html(Field summary);

}  // namespace aitch::report
