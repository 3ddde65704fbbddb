#pragma once

#include "parallel/monitor.hpp"
#include "present/field.hpp"

namespace aitch {

/// Tells the user what an atlas found.
void say_atlas(Monitor& monitor, report::Field summary);

}  // namespace aitch
