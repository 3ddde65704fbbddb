#include "bindings.hpp"
#include "core/error.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_table.hpp"
#include "simplex/metric.hpp"
#include "stages/atlas/settings.hpp"

namespace aitch::python {
namespace {

void raise_as(PyObject* kind, const std::string& message) { PyErr_SetObject(kind, nb::cast(message).ptr()); }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const MemoryShortage& error) {
    raise_as(PyExc_MemoryError, error.what());
  } catch (const Error& error) {
    raise_as(error.code() == ExitCode::bad_input ? PyExc_ValueError : PyExc_RuntimeError, error.what());
  }
}

}  // namespace
}  // namespace aitch::python

NB_MODULE(_core, module) {
  using namespace aitch;
  hdf5::start();
  nb::register_exception_translator(python::translate_error);
  module.attr("version") = AITCH_VERSION;
  module.attr("fixed_metrics") = fixed_metric_names();
  module.attr("usual_neighbors") = usual_atlas_neighbors;
  module.attr("symbol_columns") = std::vector<std::string>(std::begin(symbol_columns), std::end(symbol_columns));
  module.attr("id_columns") = std::vector<std::string>(std::begin(id_columns), std::end(id_columns));
  module.def("plain_layer_of_counts",
             [](const std::vector<std::string>& layers) { return plain_layer_of_counts(layers); });
  python::bind_tables(module);
  python::bind_jobs(module);
  python::bind_results(module);
}
