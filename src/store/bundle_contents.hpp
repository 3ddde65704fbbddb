#pragma once

#include <map>
#include <variant>

#include "store/hdf5.hpp"

namespace aitch {

/// The version of the files that this build writes, and the newest that it reads.
inline constexpr int64_t format_version = 1;

enum class Element { uint8, int32, int64, float32, float64, text };

/// Calls `visit` with a value of a numeric element's type.
template <class Visit>
void with_element(Element element, Visit visit) {
  if (element == Element::uint8) visit(uint8_t());
  if (element == Element::int32) visit(int32_t());
  if (element == Element::int64) visit(int64_t());
  if (element == Element::float32) visit(float());
  if (element == Element::float64) visit(double());
}

struct StoredArray {
  Element element = Element::uint8;
  size_t value_bytes = 1;  // texts are padded with zeros
  std::vector<int64_t> shape;
  bool replicated = false;   // whether every rank was given all of it
  bool distributed = false;  // whether it is in the memories of several processes
  // One of these has the values.
  std::optional<hdf5::Array> in_file;
  std::map<int64_t, Buffer<std::byte>> parts;  // by their first rows

  int64_t rows() const { return shape.empty() ? 1 : shape[0]; }
  size_t row_bytes() const;
  /// From the parts. Returns false if they lack some of the rows.
  bool copy_rows(int64_t first_row, std::span<std::byte> out) const;
};

using AttributePlace = std::pair<std::string, std::string>;  // object and name
using AttributeValue = std::variant<std::string, std::vector<double>, std::vector<int64_t>>;

/// What a Bundle, its writer and their back ends share.
struct BundleContents {
  std::string name;
  std::optional<hdf5::File> file;
  std::map<std::string, StoredArray> arrays;
  std::map<AttributePlace, AttributeValue> attributes;

  /// Throws InputError if there is none.
  const StoredArray& array(const std::string& array_name) const;
};

}  // namespace aitch
