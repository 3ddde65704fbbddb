
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include "aitch/error.hpp"
#include "aitch/table.hpp"
#include "bindings.hpp"

namespace aitch::python {
namespace {

template <class T>
using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using AnyList = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using AnyMatrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const List<T>& list) {
  return {list.data(), list.size()};
}

/// Tries each type that a matrix may have.
template <size_t place = 0>
MemoryMatrix::Values typed_values(const void* data, nb::dlpack::dtype type) {
  if constexpr (place == std::variant_size_v<MemoryMatrix::Values>) {
    throw Error(Cause::input, "the values are neither integers nor floats of 32 or 64 bits");
  } else {
    using Pointer = std::variant_alternative_t<place, MemoryMatrix::Values>;
    if (type == nb::dtype<std::remove_cvref_t<decltype(*Pointer())>>()) return static_cast<Pointer>(data);
    return typed_values<place + 1>(data, type);
  }
}

MemoryTable dense_table(const AnyMatrix& values) {
  return {{typed_values(values.data(), values.dtype()),
           values.size(),
           values.shape(1),
           {},
           {},
           values.stride(0),
           values.stride(1)}};
}

MemoryTable sparse_table(const AnyList& values, const List<int32_t>& indices, const List<int64_t>& offsets,
                         size_t bins) {
  return {{typed_values(values.data(), values.dtype()), values.size(), bins, span_of(indices), span_of(offsets)}};
}

Histograms histograms_of(MemoryTable table, bool as_counts) {
  table.name = "X";
  Histograms rows = Histograms::in_memory(std::move(table));
  rows.reading.as_counts = as_counts;
  return rows;
}

}  // namespace

// Arrays are borrowed. So none may be converted on the way, and each lives as long as what was made of it.
void bind_tables(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<MemoryColumn>(module, "Column")
      .def_static(
          "of_categories",
          [](std::string name, const List<int32_t>& codes, std::vector<std::string> categories) {
            return MemoryColumn{std::move(name), span_of(codes), std::move(categories)};
          },
          "name"_a, "codes"_a.noconvert(), "categories"_a, nb::keep_alive<0, 2>())
      .def_static(
          "of_numbers",
          [](std::string name, const List<double>& numbers) {
            return MemoryColumn{std::move(name), {}, {}, span_of(numbers)};
          },
          "name"_a, "numbers"_a.noconvert(), nb::keep_alive<0, 2>());

  nb::class_<Histograms>(module, "Histograms")
      .def_static("files", &Histograms::files)
      .def_rw("reading", &Histograms::reading);
  nb::class_<MemoryTable>(module, "Rows")
      .def_static("dense", dense_table, "values"_a.noconvert(), nb::keep_alive<0, 1>())
      .def_static("sparse", sparse_table, "values"_a.noconvert(), "indices"_a.noconvert(), "offsets"_a.noconvert(),
                  "bins"_a, nb::keep_alive<0, 1>(), nb::keep_alive<0, 2>(), nb::keep_alive<0, 3>())
      .def_static("of_texts", [](std::vector<std::string> texts) { return MemoryTable{.texts = std::move(texts)}; })
      .def_rw("sample_names", &MemoryTable::sample_names)
      .def_rw("bin_names", &MemoryTable::bin_names)
      .def_rw("bin_descriptions", &MemoryTable::bin_descriptions)
      .def_rw("bin_ids", &MemoryTable::bin_ids)
      .def_rw("says_logged", &MemoryTable::says_logged)

      .def(
          "add_labels", [](MemoryTable& table, const MemoryColumn& labels) { table.labels = labels; },
          nb::keep_alive<1, 2>())
      .def(
          "add_metadata", [](MemoryTable& table, const MemoryColumn& column) { table.metadata.push_back(column); },
          nb::keep_alive<1, 2>())
      .def_rw("advice_on_negatives", &MemoryTable::advice_on_negatives)
      .def("logarithms", &MemoryTable::logarithms)
      .def("histograms", histograms_of, nb::keep_alive<0, 1>());
}

}  // namespace aitch::python
