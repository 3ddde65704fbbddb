#include "api/saved_results.hpp"
#include "bindings.hpp"
#include "io/result_reader.hpp"

namespace aitch::python {
namespace {

/// NumPy takes over the buffer.
template <class T>
nb::object to_numpy(Buffer<T>& values, const std::vector<size_t>& shape) {
  auto* kept = new Buffer<T>(std::move(values));
  const nb::capsule owner(kept, [](void* buffer) noexcept { delete static_cast<Buffer<T>*>(buffer); });
  return nb::ndarray<nb::numpy, T>(kept->data(), shape.size(), shape.data(), owner).cast();
}

nb::object read_array(const std::string& path, const std::string& dataset) {
  std::optional<SavedArray> array;
  {
    const nb::gil_scoped_release released;
    array = read_saved_array(path, dataset);
  }
  if (!array) return nb::none();
  return std::visit([&](auto& values) { return to_numpy(values, array->shape); }, array->values);
}

}  // namespace

// HDF5's lock is never taken with the GIL, because a job that holds that lock may be waiting for the GIL.
void bind_results(nb::module_& module) {
  using Text = const std::string&;
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  module.def("read_array", read_array);
  module.def(
      "read_names", [](Text path, Text dataset) { return ResultReader(path).read_names(dataset); }, without_gil);
  module.def(
      "read_text_attribute", [](Text path, Text name) { return ResultReader(path).text_attribute(name); }, without_gil);
  module.def(
      "read_number_attribute",
      [](Text path, Text name, Text object) { return ResultReader(path).number_attribute(name, object); }, without_gil);
  module.def("process_scratch_folder", process_scratch_folder, without_gil);
  nb::class_<AtlasOverview>(module, "Overview")
      .def_ro("sentences", &AtlasOverview::sentences)
      .def_ro("colours", &AtlasOverview::colours)
      .def_ro("markers", &AtlasOverview::markers);
  module.def("overview_of_atlas", overview_of_atlas, without_gil);
}

}  // namespace aitch::python
