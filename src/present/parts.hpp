#pragma once

#include "present/html.hpp"

/// What every kind of report has.
namespace aitch::report {

Html page_title(Field summary);
Html data_line(Field data);
/// A run that was resumed has its earlier stages' warnings in their own summaries.
Html warnings(Field summary);
Html time_by_phase(Field performance);
Html footer(Field summary);

}  // namespace aitch::report
