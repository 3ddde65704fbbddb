#include "io/result_reader.hpp"

#include <fmt/core.h>

#include "io/hdf5.hpp"
#include "io/result_writer.hpp"

namespace aitch {

class ResultReader::Implementation : public hdf5::File {
 public:
  using File::File;
};

ResultReader::ResultReader(const std::string& path, const std::string& kind)
    : implementation_(std::make_unique<Implementation>(path)) {
  const std::vector<double> version = number_attribute("format_version");
  if (!version.empty() && version[0] > format_version) {
    throw InputError(fmt::format("{} has format version {}, and this aitch reads up to {}; use a newer aitch", path,
                                 version[0], format_version));
  }
  const std::string found = text_attribute("kind");
  if (!kind.empty() && !found.empty() && found != kind) {
    throw InputError(fmt::format("{} is a file of kind '{}', where one of kind '{}' is needed", path, found, kind));
  }
}

ResultReader::~ResultReader() = default;

bool ResultReader::has(const std::string& name) const { return implementation_->has(name); }

std::vector<int64_t> ResultReader::shape(const std::string& name) const { return implementation_->array(name).shape(); }

std::string ResultReader::text_attribute(const std::string& name, const std::string& object) const {
  return implementation_->text_attribute(name, object);
}

std::vector<double> ResultReader::number_attribute(const std::string& name, const std::string& object) const {
  return implementation_->number_attribute(name, object);
}

template <class T>
std::vector<T> ResultReader::read(const std::string& name) const {
  return read<T>(name, {0, implementation_->array(name).rows()});
}

template <class T>
std::vector<T> ResultReader::read(const std::string& name, Range rows) const {
  const Buffer<T> values = implementation_->array(name).read<T>(rows);
  return {values.begin(), values.end()};
}

ResultReader::Extent ResultReader::extent(const std::string& name) const {
  const int64_t rows = implementation_->array(name).rows();
  if (rows == 0) return {};
  const hdf5::Lock lock;
  const hdf5::Handle dataset(H5Dopen2(implementation_->id(), name.c_str(), H5P_DEFAULT));
  const haddr_t offset = H5Dget_offset(dataset);
  if (offset == HADDR_UNDEF) {
    throw InputError(fmt::format("{}: /{} was compressed or chunked by another program; use the file as aitch wrote it",
                                 implementation_->path(), name));
  }
  const auto bytes = static_cast<int64_t>(H5Dget_storage_size(dataset));
  return {static_cast<int64_t>(offset), bytes, static_cast<size_t>(bytes / rows)};
}

std::vector<std::string> ResultReader::read_names(const std::string& name) const {
  return read_names(name, {0, has(name) ? implementation_->array(name).rows() : 0});
}

std::vector<std::string> ResultReader::read_names(const std::string& name, Range rows) const {
  return has(name) ? implementation_->array(name).read_texts(rows) : std::vector<std::string>();
}

#define AITCH_READS(T)                                                  \
  template std::vector<T> ResultReader::read(const std::string&) const; \
  template std::vector<T> ResultReader::read(const std::string&, Range) const;
AITCH_READS(uint8_t)
AITCH_READS(int32_t)
AITCH_READS(int64_t)
AITCH_READS(float)
AITCH_READS(double)

}  // namespace aitch
