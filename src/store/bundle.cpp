#include "store/bundle.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "parallel/memory.hpp"
#include "store/bundle_contents.hpp"
#include "store/bundle_writer.hpp"
#include "store/checksum.hpp"

namespace aitch {
namespace {

StoredArray describe(hdf5::Array array) {
  using Kind = hdf5::Array::Kind;
  const size_t bytes = array.value_bytes();
  StoredArray stored{Element::text, 1, array.shape()};
  if (array.kind() == Kind::integer)
    stored.element = bytes == 1 ? Element::uint8 : bytes > 4 ? Element::int64 : Element::int32;
  if (array.kind() == Kind::real) stored.element = bytes > 4 ? Element::float64 : Element::float32;
  if (array.kind() == Kind::text && stored.shape.size() == 1) stored.value_bytes = array.text_width();
  with_element(stored.element, [&](auto value) { stored.value_bytes = sizeof value; });
  stored.in_file = std::move(array);
  return stored;
}

/// `object` is empty for the root. The depth is bounded, since links can make a circle.
void list_contents(const hdf5::File& file, const std::string& object, int depth, BundleContents& contents) {
  const std::string place = object.empty() ? "/" : object;
  for (const std::string& name : file.attributes(place)) {
    if (name == ChecksumBlocks::attribute) continue;
    AttributeValue& value = contents.attributes[{place, name}] = file.text_attribute(name, place);
    if (std::vector numbers = file.number_attribute(name, place); !numbers.empty()) value = std::move(numbers);
    if (std::vector integers = file.integer_attribute(name, place); !integers.empty()) value = std::move(integers);
  }
  if (!file.is_group(place)) {
    contents.arrays[object] = describe(file.array(object));
  } else if (depth > 0) {
    for (const std::string& child : file.children(place)) {
      list_contents(file, object.empty() ? child : fmt::format("{}/{}", object, child), depth - 1, contents);
    }
  }
}

Buffer<std::byte> held_rows(const BundleContents& contents, const std::string& name, Range rows) {
  const StoredArray& array = contents.array(name);
  Buffer<std::byte> bytes(rows.size() * array.row_bytes());
  if (array.copy_rows(rows.first, bytes)) return bytes;
  throw InputError(
      fmt::format("rows {} to {} of /{} in {} are not on this rank; ask for its own rows, or save and open it",
                  rows.first, rows.end - 1, name, contents.name));
}

}  // namespace

size_t StoredArray::row_bytes() const {
  return std::accumulate(shape.begin() + (shape.empty() ? 0 : 1), shape.end(), value_bytes, std::multiplies());
}

bool StoredArray::copy_rows(int64_t first_row, std::span<std::byte> out) const {
  const size_t width = row_bytes();
  while (!out.empty()) {
    auto part = parts.upper_bound(first_row);
    if (part == parts.begin()) return false;
    const size_t skipped = (first_row - (--part)->first) * width;
    if (skipped >= part->second.size()) return false;
    const size_t count = std::min(out.size(), part->second.size() - skipped);
    std::memcpy(out.data(), &part->second[skipped], count);
    out = out.subspan(count);
    first_row += static_cast<int64_t>(count / width);
  }
  return true;
}

const StoredArray& BundleContents::array(const std::string& array_name) const {
  if (const auto found = arrays.find(array_name); found != arrays.end()) return found->second;
  throw InputError(fmt::format("{} has no dataset /{}", name, array_name));
}

Bundle::Bundle(const std::string& path) {
  const auto contents = std::make_shared<BundleContents>(BundleContents{path});
  const hdf5::File& file = contents->file.emplace(path);
  const std::vector<double> version = file.number_attribute("format_version");
  if (!version.empty() && version[0] > format_version) {
    throw InputError(fmt::format("{} has format version {}, and this aitch reads up to {}; use a newer aitch", path,
                                 version[0], format_version));
  }
  list_contents(file, "", 3, *contents);
  contents_ = contents;
}

const std::string& Bundle::name() const { return contents_->name; }

bool Bundle::in_file() const { return contents_->file.has_value(); }

const Bundle& Bundle::of_kind(const std::string& wanted) const {
  if (kind().empty() || kind() == wanted) return *this;
  throw InputError(fmt::format("{} is a file of kind '{}', where one of kind '{}' is needed", name(), kind(), wanted));
}

Json Bundle::summary() const {
  Json summary = Json::parse(text_attribute("summary"), nullptr, false);
  return summary.is_object() ? summary : Json::object();
}

bool Bundle::has(const std::string& name) const {
  const auto inside = contents_->arrays.lower_bound(name + "/");
  return contents_->arrays.contains(name) ||
         (inside != contents_->arrays.end() && inside->first.starts_with(name + "/"));
}

std::vector<int64_t> Bundle::shape(const std::string& name) const { return contents_->array(name).shape; }

Range Bundle::all_rows(const std::string& name) const { return {0, contents_->array(name).rows()}; }

std::string Bundle::text_attribute(const std::string& name, const std::string& object) const {
  const auto found = contents_->attributes.find({object, name});
  const auto* text = found == contents_->attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
  return text == nullptr ? "" : *text;
}

std::vector<double> Bundle::number_attribute(const std::string& name, const std::string& object) const {
  const auto found = contents_->attributes.find({object, name});
  if (found == contents_->attributes.end() || std::holds_alternative<std::string>(found->second)) return {};
  return std::visit([](const auto& values) { return std::vector<double>(values.begin(), values.end()); },
                    found->second);
}

template <class T>
std::vector<T> Bundle::read(const std::string& name, Range rows) const {
  const StoredArray& array = contents_->array(name);
  if (array.in_file) {
    const Buffer<T> values = array.in_file->read<T>(rows);
    return {values.begin(), values.end()};
  }
  if (array.element == Element::text) throw InputError(fmt::format("/{} does not hold numbers", name));
  const Buffer<std::byte> bytes = held_rows(*contents_, name, rows);
  std::vector<T> values;
  with_element(array.element, [&]<class Stored>(Stored) {
    const auto* first = reinterpret_cast<const Stored*>(bytes.data());
    values.assign(first, first + bytes.size() / sizeof(Stored));
  });
  return values;
}

template std::vector<uint8_t> Bundle::read(const std::string&, Range) const;
template std::vector<int32_t> Bundle::read(const std::string&, Range) const;
template std::vector<int64_t> Bundle::read(const std::string&, Range) const;
template std::vector<float> Bundle::read(const std::string&, Range) const;
template std::vector<double> Bundle::read(const std::string&, Range) const;

std::vector<std::string> Bundle::read_names(const std::string& name) const {
  return read_names(name, has(name) ? all_rows(name) : Range());
}

std::vector<std::string> Bundle::read_names(const std::string& name, Range rows) const {
  if (!has(name)) return {};
  const StoredArray& array = contents_->array(name);
  if (array.in_file) return array.in_file->read_texts(rows);
  if (array.element != Element::text) throw InputError(fmt::format("/{} does not hold names", name));
  const Buffer<std::byte> bytes = held_rows(*contents_, name, rows);
  std::vector<std::string> names;
  for (size_t first = 0; first < bytes.size(); first += array.value_bytes) {
    const auto* letters = reinterpret_cast<const char*>(&bytes[first]);
    names.emplace_back(letters, strnlen(letters, array.value_bytes));
  }
  return names;
}

void Bundle::verify(Communicator& comm) const {
  comm.agree([&] {
    for (const auto& [name, array] : contents_->arrays) {
      if (array.in_file) array.in_file->verify(comm.share(array.rows()));
    }
  });
}

Bundle Bundle::gathered(Communicator& comm, size_t most_bytes) const {
  size_t bytes = 0;
  for (const auto& [name, array] : contents_->arrays) bytes += array.distributed ? array.rows() * array.row_bytes() : 0;
  if (bytes == 0) return *this;
  if (2 * bytes > most_bytes) {
    throw MemoryShortage(fmt::format("every rank would hold the {} of {}; save it and open it first, or raise `memory`",
                                     format_size(static_cast<double>(bytes)), name()));
  }
  const auto whole = std::make_shared<BundleContents>(BundleContents{name()});
  whole->attributes = contents_->attributes;
  for (const auto& [name, array] : contents_->arrays) {
    auto& parts = (whole->arrays[name] = {array.element, array.value_bytes, array.shape}).parts = array.parts;
    if (!array.distributed) continue;
    Message mine;
    for (const auto& [first_row, part] : array.parts) {
      mine.put(first_row);
      mine.put_array(part);
    }
    for (Message& theirs : comm.all_gather(std::move(mine))) {
      while (theirs.has_more()) {
        Buffer<std::byte>& part = parts[theirs.take<int64_t>()];
        const std::span<const std::byte> values = theirs.take_array<std::byte>();
        part.assign(values.begin(), values.end());
      }
    }
  }
  return Bundle(whole);
}

Bundle Bundle::in_memory() const {
  Communicator alone = Communicator::self();
  return in_file() ? write_copy(alone, *this, {}) : *this;
}

}  // namespace aitch
