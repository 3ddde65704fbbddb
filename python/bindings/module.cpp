#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include "aitch/aitch.hpp"
#include "aitch/front_end.hpp"
#include "bindings.hpp"

namespace aitch::python {
namespace {

void raise_as(PyObject* kind, const std::string& message) { PyErr_SetObject(kind, nb::cast(message).ptr()); }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const Cause cause = error.cause();
    raise_as(cause == Cause::input    ? PyExc_ValueError
             : cause == Cause::memory ? PyExc_MemoryError
                                      : PyExc_RuntimeError,
             error.what());
  }
}

}  // namespace
}  // namespace aitch::python

NB_MODULE(_core, module) {
  using namespace aitch;
  skip_hdf5_clean_up();
  nb::register_exception_translator(python::translate_error);
  module.attr("version") = version();
  module.attr("fixed_metrics") = choices_of("metric");
  module.attr("usual_neighbors") = AtlasSettings().search.k;
  module.attr("symbol_columns") = symbol_headings();
  module.attr("id_columns") = id_headings();
  module.def("plain_layer_of_counts",
             [](const std::vector<std::string>& layers) { return plain_layer_of_counts(layers); });
  python::bind_tables(module);
  python::bind_results(module);
  python::bind_jobs(module);
}
