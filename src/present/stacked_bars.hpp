#pragma once

#include "present/html.hpp"

namespace aitch::report {

/// A bar for each row of a small study, with the shares of the leading bins; nothing for a large one.
Html stacked_bars(Field view);

}  // namespace aitch::report
