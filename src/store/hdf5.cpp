#include "store/hdf5.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <mutex>

#include <fmt/format.h>

#include <atomic>
#include "core/error.hpp"
#include "store/checksum.hpp"
#include "store/gzip_chunks.hpp"

namespace aitch::hdf5 {
namespace {

constexpr double most_compression = 10000;  // gzip reaches about 1,000
constexpr size_t generous_cache_bytes = size_t{64} << 20;

std::recursive_mutex library_mutex;

/// `read(type, out)` fetches `count` strings that are stored as `stored`.
template <class Read>
std::vector<std::string> read_strings(hid_t stored, size_t count, Read read) {
  std::vector<std::string> texts;
  texts.reserve(count);
  if (H5Tis_variable_str(stored) > 0) {
    const Handle type(H5Tget_native_type(stored, H5T_DIR_DEFAULT));
    std::vector<char*> pointers(count);
    read(type, pointers.data());
    for (char* pointer : pointers) {
      texts.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return texts;
  }
  const Handle type(H5Tcopy(stored));
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  const size_t width = H5Tget_size(type);
  std::vector<char> letters(count * width);
  read(type, letters.data());
  for (size_t i = 0; i < count; ++i) texts.emplace_back(&letters[i * width], strnlen(&letters[i * width], width));
  return texts;
}

template <class T>
bool stored_as(hid_t type) {
  const Lock lock;
  return H5Tequal(type, native_type<T>()) > 0;
}

/// The name of a filter that the dataset needs and this HDF5 lacks, or nothing.
std::string missing_filter(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    char name[64] = "";
    const H5Z_filter_t filter = H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, sizeof name, name, nullptr);
    if (H5Zfilter_avail(filter) <= 0) return name[0] == 0 ? std::to_string(filter) : name;
  }
  return {};
}

/// 0 if a reader can lock the file, as HDF5 would; EWOULDBLOCK if a writer has it; else why there are no locks.
int fault_of_locking(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const int fault = flock(descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
  close(descriptor);
  return fault;
}

}  // namespace

Lock::Lock() {
  library_mutex.lock();
  H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_);
  if (printer_ != nullptr) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (printer_ != nullptr) H5Eset_auto2(H5E_DEFAULT, printer_, argument_);
  library_mutex.unlock();
}

std::string last_error() {
  std::string innermost;
  const auto visit = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, visit, &innermost);
  constexpr std::string_view system_cause = "error message = '";  // amid a dump of the system call
  if (const size_t found = innermost.find(system_cause); found != std::string::npos) {
    const size_t first = found + system_cause.size();
    return innermost.substr(first, innermost.find('\'', first) - first);
  }
  return innermost.empty() ? "HDF5 gave no reason" : innermost;
}

std::string format_shape(const std::vector<int64_t>& shape) {
  return shape.empty() ? "a single value" : fmt::format("{}", fmt::join(shape, " x "));
}

Slab::Slab(hid_t dataset, Range range, size_t axis) : in_file(H5Dget_space(dataset)) {
  hsize_t starts[H5S_MAX_RANK] = {}, counts[H5S_MAX_RANK] = {};
  const int axes = H5Sget_simple_extent_dims(in_file, counts, nullptr);
  starts[axis] = range.first;
  counts[axis] = range.size();
  for (int i = 0; i < std::max(axes, 1); ++i) values *= counts[i];
  if (axes > 0 && values > 0) H5Sselect_hyperslab(in_file, H5S_SELECT_SET, starts, nullptr, counts, nullptr);
  in_memory = Handle(H5Screate_simple(axes, counts, nullptr));  // of the same shape, or HDF5 maps value by value
}

Array::Array(Handle dataset, std::string name, std::string field)
    : dataset_(std::move(dataset)), type_(H5Dget_type(dataset_)), name_(std::move(name)), field_(std::move(field)) {
  if (!field_.empty()) type_ = Handle(H5Tget_member_type(type_, H5Tget_member_index(type_, field_.c_str())));
  const Handle space(H5Dget_space(dataset_));
  hsize_t extents[H5S_MAX_RANK];
  const int axes = H5Sget_simple_extent_dims(space, extents, nullptr);
  if (axes < 0 || !type_.valid()) throw InputError(fmt::format("{} is damaged; make the file again", name_));
  double claimed = static_cast<double>(H5Tget_size(type_));
  for (int axis = 0; axis < axes; ++axis) {
    shape_.push_back(static_cast<int64_t>(std::min<hsize_t>(extents[axis], INT64_MAX)));
    claimed *= static_cast<double>(extents[axis]);
  }
  if (H5Sget_simple_extent_type(space) == H5S_NULL) shape_ = {0};
  const H5T_class_t type_class = H5Tget_class(type_);
  if (type_class == H5T_INTEGER || type_class == H5T_ENUM) kind_ = Kind::integer;
  if (type_class == H5T_FLOAT) kind_ = Kind::real;
  if (type_class == H5T_STRING) kind_ = Kind::text;

  hsize_t file_bytes = 0;
  const Handle file(H5Iget_file_id(dataset_));
  H5Fget_filesize(file, &file_bytes);
  const Handle access(H5Fget_access_plist(file));
  void* handle = nullptr;
  if (const auto first = offset(); first && field_.empty() && H5Pget_driver(access) == H5FD_SEC2 &&
                                   H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 &&
                                   H5Dget_storage_size(dataset_) > 0) {
    descriptor_ = *static_cast<int*>(handle);
    first_byte_ = *first;
  }
  const bool elsewhere = H5Pget_layout(Handle(H5Dget_create_plist(dataset_))) == H5D_VIRTUAL;
  if (claimed > most_compression * static_cast<double>(file_bytes) && !elsewhere) {
    throw InputError(
        fmt::format("{} claims to be {}, which a file of {} bytes cannot hold; it is damaged, or was "
                    "never filled",
                    name_, format_shape(shape_), file_bytes));
  }
}

struct Array::Checksums {
  std::vector<int64_t> expected;
  size_t row_bytes;
  std::vector<std::atomic<bool>> verified = std::vector<std::atomic<bool>>(expected.size());
};

void Array::verify(Range range) const {
  if (!checksums_ || range.size() == 0) return;
  const ChecksumBlocks blocks(rows(), checksums_->row_bytes);
  for (size_t block = range.first / blocks.rows_each; block <= (range.end - 1) / blocks.rows_each; ++block) {
    bool whole = blocks.count == checksums_->expected.size() && block < blocks.count;
    if (whole && checksums_->verified[block]) continue;
    const Range its_rows = batch_at(block * blocks.rows_each, blocks.rows_each, rows());
    Buffer<std::byte> bytes(its_rows.size() * checksums_->row_bytes);
    if (whole && !read_directly(its_rows.first * static_cast<int64_t>(checksums_->row_bytes), bytes)) {
      const Lock lock;
      transfer({dataset_, its_rows}, type_, bytes.data());
    }
    whole = whole && (partial_checksum(bytes, its_rows.first * checksums_->row_bytes) & ChecksumBlocks::mask) ==
                         checksums_->expected[block];
    if (!whole) {
      throw InputError(
          fmt::format("{} is damaged, as its checksum shows; copy the file again, or make it anew with `force`. If you "
                      "have changed "
                      "it on purpose, delete the dataset's attribute '{}'",
                      name_, ChecksumBlocks::attribute));
    }
    checksums_->verified[block] = true;
  }
}

size_t Array::text_width() const {
  const Lock lock;
  if (H5Tis_variable_str(type_) <= 0) return value_bytes();
  size_t width = 1;
  for (const std::string& text : read_texts({0, rows()})) width = std::max(width, text.size());
  return width;
}

std::optional<int64_t> Array::offset() const {
  const Lock lock;
  const haddr_t offset = H5Dget_offset(dataset_);
  return offset == HADDR_UNDEF ? std::nullopt : std::optional<int64_t>(offset);
}

void Array::check_range(Range range, size_t axis) const {
  const int64_t extent = axis < shape_.size() ? shape_[axis] : 1;
  if (range.first < 0 || range.end < range.first || range.end > extent) {
    throw InputError(fmt::format("{} is {}, too short for entries {} to {}; make the file again", name_,
                                 format_shape(shape_), range.first, range.end - 1));
  }
  verify(axis == 0 ? range : Range{0, rows()});
}

Slab Array::select(Range range, size_t axis) const {
  check_range(range, axis);
  const Lock lock;
  return {dataset_, range, axis};
}

// HDF5 lets one thread in at a time, and takes ten times as long over a few rows. It also explains any failure.
bool Array::read_directly(int64_t first_byte, std::span<std::byte> out) const {
  return descriptor_ >= 0 && pread(descriptor_, out.data(), out.size(), first_byte_ + first_byte) == std::ssize(out);
}

void Array::transfer(const Slab& slab, hid_t type, void* out) const {
  Handle record;
  if (!field_.empty()) {
    record = Handle(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
    H5Tinsert(record, field_.c_str(), 0, type);
    type = record;
  }
  if (slab.values == 0 || H5Dread(dataset_, type, slab.in_memory, slab.in_file, H5P_DEFAULT, out) >= 0) return;
  const std::string cause = last_error();
  if (const std::string filter = missing_filter(dataset_); !filter.empty()) {
    throw InputError(
        fmt::format("{} is compressed with the filter {}, which this HDF5 lacks; save it with gzip, or "
                    "with no compression",
                    name_, filter));
  }
  throw InputError(fmt::format("{} cannot be read ({}); the file is damaged, so copy or make it again", name_, cause));
}

template <class T>
Buffer<T> Array::read(Range range, size_t axis) const {
  if (!numeric()) throw InputError(fmt::format("{} does not hold numbers", name_));
  if (std::is_same_v<T, int64_t> && stored_as<int32_t>(type_)) {  // HDF5 would clear a megabyte to convert them in
    const Buffer<int32_t> narrow = read<int32_t>(range, axis);
    return {narrow.begin(), narrow.end()};
  }
  check_range(range, axis);
  size_t across = 1;
  for (size_t other = 0; other < shape_.size(); ++other) across *= other == axis ? 1 : shape_[other];
  Buffer<T> values(range.size() * across);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
  if (values.empty()) return values;
  if (stored_as<T>(type_)) {
    if (axis == 0 && read_directly(range.first * static_cast<int64_t>(across * sizeof(T)), bytes)) return values;
    if (gzipped_ && gzipped_->read(range, axis, bytes.data())) return values;
  }
  const Lock lock;
  transfer({dataset_, range, axis}, native_type<T>(), values.data());
  return values;
}

template Buffer<uint8_t> Array::read(Range, size_t) const;
template Buffer<uint16_t> Array::read(Range, size_t) const;
template Buffer<int32_t> Array::read(Range, size_t) const;
template Buffer<int64_t> Array::read(Range, size_t) const;
template Buffer<float> Array::read(Range, size_t) const;
template Buffer<double> Array::read(Range, size_t) const;

Buffer<double> Array::read_widened(Range range, size_t axis) const {
  const auto widen = [](const auto& narrow) {
    constexpr size_t lanes = 16;  // a fixed count, which g++ vectorises at -O2
    Buffer<double> wide(narrow.size());
    size_t i = 0;
    for (; i + lanes <= narrow.size(); i += lanes) {
      std::decay_t<decltype(narrow[0])> group[lanes];
      std::memcpy(group, &narrow[i], sizeof group);
      for (size_t lane = 0; lane < lanes; ++lane) wide[i + lane] = static_cast<double>(group[lane]);
    }
    for (; i < narrow.size(); ++i) wide[i] = static_cast<double>(narrow[i]);
    return wide;
  };
  if (stored_as<uint8_t>(type_)) return widen(read<uint8_t>(range, axis));
  if (stored_as<uint16_t>(type_)) return widen(read<uint16_t>(range, axis));
  if (stored_as<int32_t>(type_)) return widen(read<int32_t>(range, axis));
  if (stored_as<int64_t>(type_)) return widen(read<int64_t>(range, axis));
  if (stored_as<float>(type_)) return widen(read<float>(range, axis));
  return read<double>(range, axis);
}

std::vector<std::string> Array::read_texts(Range range, size_t columns) const {
  const Lock lock;
  const Slab slab = select(range, 0);
  if (slab.values != range.size() * columns || kind_ == Kind::other) {
    throw InputError(fmt::format("{} is {}, and not a list of names or numbers", name_, format_shape(shape_)));
  }
  if (kind_ == Kind::text) {
    return read_strings(type_, slab.values, [&](hid_t type, void* out) { transfer(slab, type, out); });
  }
  std::vector<std::string> texts;
  const auto print = [&](const auto& numbers) {
    for (const auto number : numbers) texts.push_back(fmt::to_string(number));
  };
  kind_ == Kind::integer ? print(read<int64_t>(range))
  : value_bytes() == 4   ? print(read<float>(range))
                         : print(read<double>(range));
  return texts;
}

File::File(std::string path) : path_(std::move(path)) {
  const Lock lock;
  if (access(path_.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read {}: {}; check the path", path_, std::strerror(errno)));
  }
  if (!std::filesystem::is_regular_file(path_)) throw InputError(fmt::format("{} is not a plain file", path_));
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_sieve_buf_size(access, 0);  // or each sampled row would cost 64 KiB of reading
  const int locking = fault_of_locking(path_);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  if (locking != 0 && locking != EWOULDBLOCK) H5Pset_file_locking(access, false, true);
#endif
  file_ = Handle(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access));
  if (file_.valid()) return;
  const std::string cause = last_error();
  if (locking == EWOULDBLOCK || cause.find("already open for write") != std::string::npos) {
    throw InputError(
        fmt::format("another program, such as h5py, has {} open for writing; close it there first", path_));
  }
  if (cause.find("signature") != std::string::npos) throw InputError(fmt::format("{} is not an HDF5 file", path_));
  throw InputError(
      fmt::format("cannot open {} ({}); if no other program is still writing it, it is damaged, so copy "
                  "or make it again",
                  path_, cause));
}

bool File::has(const std::string& name) const {
  const Lock lock;
  return Handle(H5Oopen(file_, name.c_str(), H5P_DEFAULT)).valid();
}

bool File::is_group(const std::string& name) const {
  const Lock lock;
  return Handle(H5Gopen2(file_, name.c_str(), H5P_DEFAULT)).valid();
}

std::vector<std::string> File::children(const std::string& group) const {
  const Lock lock;
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &names, H5P_DEFAULT);
  return names;
}

std::vector<std::string> File::attributes(const std::string& object) const {
  const Lock lock;
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Aiterate_by_name(file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, visit, &names, H5P_DEFAULT);
  return names;
}

int File::descriptor() const {
  const Lock lock;
  void* handle = nullptr;
  return H5Fget_vfd_handle(file_, H5P_DEFAULT, &handle) < 0 ? -1 : *static_cast<int*>(handle);
}

Array File::open_array(const std::string& name, hid_t access) const {
  const Lock lock;
  const std::string absolute = name.starts_with('/') ? name : "/" + name;
  Handle dataset(H5Dopen2(file_, name.c_str(), access));
  if (!dataset.valid()) {
    throw InputError(
        fmt::format("{} has no dataset {}; at its top are: {}", path_, absolute, fmt::join(children("/"), ", ")));
  }
  Array array(std::move(dataset), fmt::format("{}: {}", path_, absolute));
  std::vector<int64_t> checksums = integer_attribute(ChecksumBlocks::attribute, name);
  if (checksums.empty() || array.rows() == 0 || H5Tis_variable_str(array.type_) > 0) return array;
  const size_t row_bytes = array.value_bytes() * Slab(array.dataset_, {0, 1}).values;
  array.checksums_ = std::make_shared<Array::Checksums>(Array::Checksums{std::move(checksums), row_bytes});
  return array;
}

Array File::array(const std::string& name) const { return open_array(name, H5P_DEFAULT); }

std::optional<Array> File::field(const std::string& name, const std::string& field) const {
  const Lock lock;
  Handle dataset(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
  if (!dataset.valid() || H5Tget_member_index(Handle(H5Dget_type(dataset)), field.c_str()) < 0) return std::nullopt;
  return Array(std::move(dataset), fmt::format("{}: {} of /{}", path_, field, name), field);
}

Array File::streamed_array(const std::string& name, size_t axis, CacheBudget cache) const {
  const Lock lock;
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  size_t bytes = 0;
  {
    const Array plain = array(name);  // closed again below, since the first opening fixes the cache
    const Handle creation(H5Dget_create_plist(plain.dataset_));
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0) {
      size_t chunk_bytes = H5Tget_size(plain.type_), band_chunks = 1;
      for (size_t i = 0; i < plain.shape().size(); ++i) {
        chunk_bytes *= std::max<size_t>(chunk[i], 1);
        if (i != axis) band_chunks *= divide_up(plain.shape()[i], std::max<size_t>(chunk[i], 1));
      }
      // A small compressed corpus stays inflated, for later passes and samples.
      const size_t generous =
          H5Pget_nfilters(creation) > 0 ? std::min(generous_cache_bytes, cache.readers * cache.bytes_each / 32) : 0;
      const size_t each = std::max(std::min(2 * band_chunks * chunk_bytes, cache.bytes_each / 4), chunk_bytes);
      bytes = std::max(cache.readers * each, generous);
      H5Pset_chunk_cache(access, std::min<size_t>(16 * (bytes / chunk_bytes), 1 << 20) + 1, bytes, 0);
    }
  }
  Array streamed = open_array(name, access);
  streamed.gzipped_ = GzipChunks::of(streamed.dataset_, streamed.shape(), bytes / cache.readers);
  return streamed;
}

std::string File::text_scalar(const std::string& name) const {
  const Lock lock;
  if (is_group(name)) return {};
  const Array one = array(name);
  if (one.kind() != Array::Kind::text || !one.shape().empty()) return {};
  return read_strings(one.type_, 1, [&](hid_t type, void* out) {
    if (H5Dread(one.dataset_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out) < 0)
      throw InputError(one.name() + " is damaged");
  })[0];
}

Handle File::open_attribute(const std::string& name, const std::string& object) const {
  if (H5Aexists_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT) <= 0) return {};
  return Handle(H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

std::string File::text_attribute(const std::string& name, const std::string& object) const {
  const Lock lock;
  const Handle attribute = open_attribute(name, object);
  if (!attribute.valid()) return {};
  const Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return {};
  return read_strings(type, 1, [&](hid_t wanted, void* out) {
    if (H5Aread(attribute, wanted, out) >= 0) return;
    throw InputError(fmt::format("{}: the attribute {} is damaged ({})", path_, name, last_error()));
  })[0];
}

std::vector<double> File::number_attribute(const std::string& name, const std::string& object) const {
  const Lock lock;
  const Handle attribute = open_attribute(name, object);
  if (!attribute.valid()) return {};
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)));
  if (count <= 0 || static_cast<hsize_t>(count) > H5Aget_storage_size(attribute)) return {};
  std::vector<double> values(count);
  if (H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()) < 0) return {};
  return values;
}

std::vector<int64_t> File::integer_attribute(const std::string& name, const std::string& object) const {
  const Lock lock;
  const Handle attribute = open_attribute(name, object);
  if (!attribute.valid() || H5Tget_class(Handle(H5Aget_type(attribute))) != H5T_INTEGER) return {};
  std::vector<int64_t> values(number_attribute(name, object).size());
  if (!values.empty()) H5Aread(attribute, H5T_NATIVE_INT64, values.data());
  return values;
}

}  // namespace aitch::hdf5
