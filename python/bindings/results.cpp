#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include "aitch/atlas.hpp"
#include "aitch/contrast.hpp"
#include "bindings.hpp"

namespace aitch::python {
namespace {

/// NumPy takes over the values.
template <class T>
nb::object to_numpy(std::vector<T> values, const std::vector<int64_t>& extents) {
  const std::vector<size_t> shape(extents.begin(), extents.end());
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::ndarray<nb::numpy, T>(kept->data(), shape.size(), shape.data(), owner).cast();
}

template <class T>
nb::object to_numpy(const std::vector<T>& values) {
  return to_numpy(values, {std::ssize(values)});
}

nb::object array_of(const Result& result, const std::string& name) {
  const Result::Type type = result.type(name);
  if (type == Result::Type::int32) return to_numpy(result.array<int32_t>(name), result.shape(name));
  if (type == Result::Type::int64) return to_numpy(result.array<int64_t>(name), result.shape(name));
  if (type == Result::Type::float32) return to_numpy(result.array<float>(name), result.shape(name));
  return to_numpy(result.array<double>(name), result.shape(name));
}

template <class T>
nb::object own_rows(const Result& result, const std::string& name) {
  std::vector<T> values = result.rows<T>(name);
  std::vector<int64_t> shape = result.shape(name);
  shape[0] = std::ssize(values) / std::max<int64_t>(shape.size() > 1 ? shape[1] : 1, 1);
  return to_numpy(std::move(values), shape);
}

nb::object rows_of(const Result& result, const std::string& name) {
  const Result::Type type = result.type(name);
  if (type == Result::Type::int32) return own_rows<int32_t>(result, name);
  return type == Result::Type::int64 ? own_rows<int64_t>(result, name) : own_rows<float>(result, name);
}

/// The arrays of two CSR matrices.
nb::object graphs_of(const Result& atlas) {
  const Neighbors neighbors = Atlas(atlas).neighbors();
  SparseGraph distances;
  for (size_t entry = 0; entry < neighbors.indices.size(); ++entry) {
    if (neighbors.indices[entry] >= 0) {
      distances.columns.push_back(static_cast<int32_t>(neighbors.indices[entry]));
      distances.values.push_back(neighbors.distances[entry]);
    }
    if ((entry + 1) % neighbors.k == 0) distances.offsets.push_back(std::ssize(distances.values));
  }
  const auto arrays = [](const SparseGraph& graph) {
    return nb::make_tuple(to_numpy(graph.values), to_numpy(graph.columns), to_numpy(graph.offsets));
  };
  return nb::make_tuple(arrays(distances), arrays(fuzzy_connectivities(distances)));
}

/// Its tables, as lists of tuples.
nb::object tables_of(const Result& result) {
  const Contrast contrast(result);
  nb::list overall, bins, shares;
  for (const auto& [term, df, r2, f, p] : contrast.overall()) overall.append(nb::make_tuple(term, df, r2, f, p));
  for (const auto& [group, feature, change, p, q, description] : contrast.bins())
    bins.append(nb::make_tuple(group, feature, change, p, q, description));
  for (const auto& [group, at_levels, change, p, q] : contrast.shares())
    shares.append(nb::make_tuple(group, at_levels, change, p, q));
  return nb::make_tuple(overall, bins, shares);
}

}  // namespace

// These results are all in memory, so nothing here takes HDF5's lock, whose holder may be waiting for the GIL.
void bind_results(nb::module_& module) {
  nb::class_<Overview>(module, "Overview")
      .def_ro("sentences", &Overview::sentences)
      .def_ro("colours", &Overview::colours)
      .def_ro("markers", &Overview::markers);
  nb::class_<Result>(module, "Result")
      .def("kind", &Result::kind)
      .def("summary", &Result::summary)
      .def("part", &Result::part)
      .def("has", &Result::has)
      .def("array", array_of)
      .def("rows", rows_of)
      .def("shape", &Result::shape)
      .def("names", &Result::names)
      .def("attribute", &Result::attribute)
      .def("overview", [](const Result& atlas) { return Atlas(atlas).overview(); })
      .def("pages", [](const Result& atlas) { return Atlas(atlas).pages(); })
      .def("left_out", [](const Result& atlas) { return to_numpy(Atlas(atlas).left_out()); })
      .def("graphs", graphs_of)
      .def("tables", tables_of)
      .def("sentences", [](const Result& contrast) { return Contrast(contrast).sentences(); });
  module.attr("left_out_reasons") = Atlas::left_out_reasons();
}

}  // namespace aitch::python
