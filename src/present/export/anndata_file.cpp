#include "present/export/anndata_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "store/pending_file.hpp"

namespace aitch {
namespace {

using hdf5::Handle;

Handle space_of(const std::vector<hsize_t>& shape) {
  return Handle(shape.empty() ? H5Screate(H5S_SCALAR)
                              : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

/// Without times, the same export gives the same bytes.
Handle timeless(hid_t kind) {
  Handle creation(H5Pcreate(kind));
  H5Pset_obj_track_times(creation, false);
  return creation;
}

std::vector<const char*> pointers_to(std::span<const std::string> texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

}  // namespace

template <class Status>
Status AnnDataFile::check(Status status) const {
  if (status < 0) throw_write_error(shown_path_, hdf5::last_error());
  return status;
}

AnnDataFile::AnnDataFile(const std::string& path, std::string shown_path, Layout layout)
    : shown_path_(std::move(shown_path)),
      old_(layout == Layout::old),
      text_type_(H5Tcopy(H5T_C_S1)),
      truth_type_(H5Tenum_create(H5T_NATIVE_INT8)) {
  H5Tset_size(text_type_, H5T_VARIABLE);
  H5Tset_cset(text_type_, H5T_CSET_UTF8);
  for (const int8_t value : {int8_t{0}, int8_t{1}}) H5Tenum_insert(truth_type_, value == 0 ? "FALSE" : "TRUE", &value);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  H5Pset_file_locking(access, false, true);  // the file is a temporary one of our own
#endif
  file_ =
      Handle(check(layout == Layout::fresh ? H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access)
                                           : H5Fopen(path.c_str(), H5F_ACC_RDWR, access)));
  if (layout == Layout::fresh) tag("/", "anndata", "0.1.0");
}

void AnnDataFile::close() { check(H5Fclose(file_.release())); }

bool AnnDataFile::has(const std::string& name) const { return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0; }

void AnnDataFile::move(const std::string& from, const std::string& to) {
  check(H5Lmove(file_, from.c_str(), file_, to.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void AnnDataFile::group(const std::string& name, const char* encoding, const char* version) {
  const Handle made(check(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, timeless(H5P_GROUP_CREATE), H5P_DEFAULT)));
  tag(name, encoding, version);
}

void AnnDataFile::scalar(const std::string& name, hid_t type, const void* value) {
  const Handle made(check(
      H5Dcreate2(file_, name.c_str(), type, space_of({}), H5P_DEFAULT, timeless(H5P_DATASET_CREATE), H5P_DEFAULT)));
  check(H5Dwrite(made, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value));
}

hsize_t AnnDataFile::append(const std::string& name, hid_t type, std::vector<hsize_t> shape, const void* values) {
  constexpr hsize_t chunk_values = 1 << 16;
  const hsize_t added = shape[0];
  if (!has(name)) {
    std::vector<hsize_t> none = shape, most = shape, chunk = shape;
    none[0] = 0;
    most[0] = H5S_UNLIMITED;
    chunk[0] = std::clamp<hsize_t>(added, 1, chunk_values / (shape.size() > 1 ? shape[1] : 1));
    const auto rank = static_cast<int>(shape.size());
    const Handle creation = timeless(H5P_DATASET_CREATE), space(H5Screate_simple(rank, none.data(), most.data()));
    check(H5Pset_chunk(creation, rank, chunk.data()));
    const Handle made(check(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT)));
  }
  Handle dataset(check(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)));
  check(H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), shape.data(), nullptr));
  const hsize_t before = std::exchange(shape[0], shape[0] + added);
  if (added == 0) return before;
  check(H5Dset_extent(dataset, shape.data()));
  const hdf5::Slab slab(dataset, {static_cast<int64_t>(before), static_cast<int64_t>(shape[0])});
  check(H5Dwrite(dataset, type, slab.in_memory, slab.in_file, H5P_DEFAULT, values));
  check(H5Dclose(dataset.release()));  // which writes the last chunks
  return before;
}

void AnnDataFile::attribute(const std::string& object, const char* name, hid_t type, std::vector<hsize_t> shape,
                            const void* values) {
  const Handle owner(check(H5Oopen(file_, object.c_str(), H5P_DEFAULT)));
  if (H5Aexists(owner, name) > 0) check(H5Adelete(owner, name));
  const Handle made(check(H5Acreate2(owner, name, type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT)));
  if (shape.empty() || shape[0] > 0) check(H5Awrite(made, type, values));
}

void AnnDataFile::text_attribute(const std::string& object, const char* name, const char* value) {
  attribute(object, name, text_type_, {}, &value);
}

void AnnDataFile::tag(const std::string& object, const char* encoding, const char* version) {
  if (old_ && encoding != std::string_view("csr_matrix")) return;
  text_attribute(object, "encoding-type", encoding);
  text_attribute(object, "encoding-version", version);
}

void AnnDataFile::dictionary(const std::string& name) {
  if (!has(name)) group(name, "dict", "0.1.0");
}

void AnnDataFile::frame(const std::string& name) {
  group(name, "dataframe", "0.2.0");
  text_attribute(name, "_index", "_index");
}

void AnnDataFile::column_order(const std::string& frame, std::span<const std::string> columns) {
  attribute(frame, "column-order", text_type_, {columns.size()}, pointers_to(columns).data());
}

std::vector<std::string> AnnDataFile::columns_of(const std::string& frame) const {
  const Handle order(check(H5Aopen_by_name(file_, frame.c_str(), "column-order", H5P_DEFAULT, H5P_DEFAULT)));
  const Handle stored(H5Aget_type(order));
  if (H5Tget_class(stored) != H5T_STRING) return {};  // h5py stores an empty list as numbers
  const size_t count = check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(order))));
  std::vector<std::string> columns;
  if (count == 0) return columns;
  if (H5Tis_variable_str(stored) > 0) {
    std::vector<char*> pointers(count);
    check(H5Aread(order, Handle(H5Tget_native_type(stored, H5T_DIR_DEFAULT)), pointers.data()));
    for (char* pointer : pointers) {
      columns.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return columns;
  }
  const size_t width = H5Tget_size(stored);
  std::string letters(count * width, ' ');
  check(H5Aread(order, stored, letters.data()));
  for (size_t i = 0; i < count; ++i) columns.emplace_back(&letters[i * width], strnlen(&letters[i * width], width));
  return columns;
}

void AnnDataFile::categorical(const std::string& frame, const std::string& name, std::span<const int32_t> codes,
                              std::span<const std::string> categories) {
  const std::string column = frame + "/" + name;
  const std::string listed = old_ ? frame + "/__categories/" + name : column + "/categories";
  old_ ? dictionary(frame + "/__categories") : group(column, "categorical", "0.2.0");
  texts(listed, categories);
  array(old_ ? column : column + "/codes", codes);
  const int8_t ordered = 0;
  attribute(old_ ? listed : column, "ordered", truth_type_, {}, &ordered);
  if (!old_) return;
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, file_, listed.c_str(), H5R_OBJECT, -1));
  attribute(column, "categories", H5T_STD_REF_OBJ, {}, &reference);
}

template <class T>
void AnnDataFile::array(const std::string& name, std::span<const T> values, size_t columns) {
  append(name, hdf5::native_type<T>(),
         columns == 0 ? std::vector<hsize_t>{values.size()} : std::vector<hsize_t>{values.size() / columns, columns},
         values.data());
  tag(name, "array");
}

template void AnnDataFile::array(const std::string&, std::span<const float>, size_t);
template void AnnDataFile::array(const std::string&, std::span<const double>, size_t);

void AnnDataFile::texts(const std::string& name, std::span<const std::string> values) {
  append(name, text_type_, {values.size()}, pointers_to(values).data());
  tag(name, "string-array");
}

void AnnDataFile::text(const std::string& name, const std::string& value) {
  if (has(name)) check(H5Ldelete(file_, name.c_str(), H5P_DEFAULT));
  const char* pointer = value.c_str();
  scalar(name, text_type_, &pointer);
  tag(name, "string");
}

void AnnDataFile::integer(const std::string& name, int64_t value) {
  scalar(name, H5T_NATIVE_INT64, &value);
  tag(name, "numeric-scalar");
}

void AnnDataFile::graph(const std::string& name, const SparseGraph& band, int64_t rows, int64_t most_values) {
  const bool is_first = !has(name);
  if (is_first) {
    group(name, "csr_matrix", "0.1.0");
    attribute(name, "shape", H5T_NATIVE_INT64, {2}, std::array{rows, rows}.data());
  }
  const hsize_t before = append(name + "/data", H5T_NATIVE_FLOAT, {band.values.size()}, band.values.data());
  // AnnData hands these to SciPy as they are, and SciPy needs them of one type.
  const auto add_structure = [&]<class Index>(Index) {
    const std::vector<Index> indices(band.columns.begin(), band.columns.end());
    std::vector<Index> offsets(band.offsets.begin() + (is_first ? 0 : 1), band.offsets.end());
    for (Index& offset : offsets) offset += static_cast<Index>(before);
    append(name + "/indices", hdf5::native_type<Index>(), {indices.size()}, indices.data());
    append(name + "/indptr", hdf5::native_type<Index>(), {offsets.size()}, offsets.data());
  };
  most_values > INT32_MAX ? add_structure(int64_t{}) : add_structure(int32_t{});
}

}  // namespace aitch
