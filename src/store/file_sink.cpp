#include "store/file_sink.hpp"

#include <fcntl.h>

#include <algorithm>

#include "aitch/transport.hpp"
#include "store/checksum.hpp"
#include "store/collection.hpp"

namespace aitch {
namespace {

using hdf5::Handle;

constexpr size_t least_hinted_bytes = size_t{1} << 18;

Handle text_type(size_t width) {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, width);
  H5Tset_cset(type, H5T_CSET_UTF8);
  if (width != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

Handle type_of(const StoredArray& array) {
  Handle type;
  with_element(array.element, [&]<class T>(T) { type = Handle(H5Tcopy(hdf5::native_type<T>())); });
  return type.valid() ? std::move(type) : text_type(array.value_bytes);
}

/// Nobody else uses the temporary file, and many cluster file systems have no locks.
Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  H5Pset_file_locking(access, false, true);
#endif
  H5Pset_fapl_sec2(access);
  H5Pset_sieve_buf_size(access, 0);  // a failed write shows at once, and no rank rewrites another's bytes
  return access;
}

Handle making_groups() {
  Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

}  // namespace

FileSink::~FileSink() {
  if (!shared_) return;
  // Closing is collective, and the other ranks may not be unwinding.
  for (auto& [name, dataset] : datasets_) dataset.release();
  file_.release();
}

void FileSink::agree_under_lock(const std::function<void()>& local_work) {
  comm_.agree([&] {
    const hdf5::Lock lock;
    local_work();
  });
}

template <class Status>
Status FileSink::check(Status status) const {
  if (status < 0) throw_write_error(plan_.name, hdf5::last_error());
  return status;
}

void FileSink::lay_out(const std::string& path) {
  file_ = Handle(check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, unlocked_access())));
  const Handle links = making_groups(), creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation, false);
  for (const auto& [name, array] : plan_.arrays) {
    const std::vector<hsize_t> extents(array.shape.begin(), array.shape.end());
    const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    datasets_[name] =
        Handle(check(H5Dcreate2(file_, name.c_str(), type_of(array), space, links, creation, H5P_DEFAULT)));
  }
}

void FileSink::open(const std::function<void()>& write_replicated) {
  bool sharded = false;
  for (const auto& [name, array] : plan_.arrays) {
    sharded = sharded || (!array.replicated && array.rows() > 0);
    first_checksums_[name] = checksums_.size();
    checksums_.resize(checksums_.size() + ChecksumBlocks(array.rows(), array.row_bytes()).count);
  }
  std::string temporary_path;
  agree_under_lock([&] {
    if (!comm_.is_root()) return;
    PendingFile& pending = pending_.emplace(plan_.name);
    lay_out(temporary_path = pending.temporary_path());
    write_replicated();
    close();
    pending.claim_space();
  });
  if (!sharded) return;
  comm_.broadcast(temporary_path);
  agree_under_lock([&] {
    const Handle access = unlocked_access();
    shared_ = comm_.transport().share_hdf5_access(access);
    file_ = Handle(check(H5Fopen(temporary_path.c_str(), H5F_ACC_RDWR, access)));
  });
  agree_under_lock([&] {
    for (const auto& [name, array] : plan_.arrays) {
      if (!array.replicated) datasets_[name] = Handle(check(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)));
    }
  });
}

void FileSink::write(const std::string& name, int64_t first_row, std::span<const std::byte> bytes) {
  const StoredArray& array = plan_.array(name);
  const size_t row_bytes = array.row_bytes(), end = first_row + bytes.size() / row_bytes;
  const auto bytes_of = [&](Range rows) {
    return bytes.subspan((rows.first - first_row) * row_bytes, rows.size() * row_bytes);
  };
  const size_t block_rows = ChecksumBlocks(array.rows(), row_bytes).rows_each;
  for (size_t first = first_row; first < end;) {
    const Range rows = batch_at(first, block_rows - first % block_rows, end);
    int64_t& sum = checksums_[first_checksums_.at(name) + first / block_rows];
    sum = static_cast<int64_t>(sum + partial_checksum(bytes_of(rows), first * row_bytes));
    first = rows.end;
  }
  int* descriptor = nullptr;
  off_t first_byte = 0;
  {
    const hdf5::Lock lock;
    const Handle type = type_of(array);
    const size_t step = divide_up(size_t{16} << 20, row_bytes);  // MPI-IO fails past 2 GiB
    for (size_t first = first_row; first < end; first += step) {
      const Range rows = batch_at(first, step, end);
      const hdf5::Slab slab(datasets_.at(name), rows);
      check(H5Dwrite(datasets_.at(name), type, slab.in_memory, slab.in_file, H5P_DEFAULT, bytes_of(rows).data()));
    }
    if (shared_ || bytes.size() < least_hinted_bytes) return;
    check(H5Fget_vfd_handle(file_, H5P_DEFAULT, reinterpret_cast<void**>(&descriptor)));
    first_byte = static_cast<off_t>(H5Dget_offset(datasets_.at(name)) + first_row * row_bytes);
  }
  // The disk starts now, so that commit() hardly waits for it. This is only a hint, and commit() reports any failure.
  sync_file_range(*descriptor, first_byte, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void FileSink::commit() {
  agree_under_lock([&] {
    if (shared_) check(H5Fflush(file_, H5F_SCOPE_LOCAL));  // other nodes' caches, which the root's fsync cannot reach
  });
  agree_under_lock([&] { close(); });
  comm_.sum_in_place(checksums_);
  for (int64_t& sum : checksums_) sum &= ChecksumBlocks::mask;
  agree_under_lock([&] {
    if (!pending_) return;
    file_ = Handle(check(H5Fopen(pending_->temporary_path().c_str(), H5F_ACC_RDWR, unlocked_access())));
    for (const auto& [place, value] : plan_.attributes) write_attribute(place, value);
    for (const auto& [name, array] : plan_.arrays) {
      const std::span sums =
          std::span(checksums_).subspan(first_checksums_[name], ChecksumBlocks(array.rows(), array.row_bytes()).count);
      if (!sums.empty()) write_attribute({name, ChecksumBlocks::attribute}, std::vector(sums.begin(), sums.end()));
    }
    close();
    pending_->publish();
  });
  look_again_at(folder_of(plan_.name));
}

void FileSink::close() {
  datasets_.clear();
  if (file_.valid()) check(H5Fclose(file_.release()));
}

void FileSink::write_attribute(const AttributePlace& place, const AttributeValue& value) {
  const char *owner = place.first.c_str(), *name = place.second.c_str();
  Handle object(H5Oopen(file_, owner, H5P_DEFAULT));
  if (!object.valid()) object = Handle(check(H5Gcreate2(file_, owner, making_groups(), H5P_DEFAULT, H5P_DEFAULT)));
  const auto store = [&](hid_t type, hsize_t count, const void* values) {
    const Handle space(H5Screate_simple(count == 1 ? 0 : 1, &count, nullptr));
    const Handle attribute(check(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)));
    if (count > 0) check(H5Awrite(attribute, type, values));
  };
  if (const auto* text = std::get_if<std::string>(&value)) {
    const char* letters = text->c_str();
    store(text_type(H5T_VARIABLE), 1, &letters);
  } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&value)) {
    store(H5T_NATIVE_INT64, integers->size(), integers->data());
  } else {
    const auto& reals = std::get<std::vector<double>>(value);
    store(H5T_NATIVE_DOUBLE, reals.size(), reals.data());
  }
}

}  // namespace aitch
