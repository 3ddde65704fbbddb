#pragma once

#include "present/field.hpp"

/// What a contrast's summary says, in plain sentences for the report and the terminal. They are text, not markup.
namespace aitch::report {

std::vector<std::string> contrast_findings(Field summary);
std::vector<std::string> contrast_cautions(Field summary);
/// A paragraph for a paper.
std::string contrast_methods(Field summary);

/// To two digits.
std::string p_text(double p);

}  // namespace aitch::report
