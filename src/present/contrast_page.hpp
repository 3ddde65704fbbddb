#pragma once

#include "present/html.hpp"

namespace aitch::report {

Html render_contrast(Field summary);

}  // namespace aitch::report
