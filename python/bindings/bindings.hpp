#pragma once

#include "casters.hpp"

/// The parts of aitch._core, whose signatures are in python/aitch/_core.pyi.
namespace aitch::python {

void bind_tables(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_results(nb::module_& module);

}  // namespace aitch::python
