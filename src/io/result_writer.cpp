#include "io/result_writer.hpp"

#include <map>
#include <variant>

#include "io/hdf5.hpp"
#include "io/pending_file.hpp"
#include "parallel/transport.hpp"

namespace aitch {
namespace {

using hdf5::Handle;

constexpr size_t transfer_bytes = size_t{16} << 20;  // MPI-IO fails past 2 GiB, and names are padded in a buffer

Handle text_type(size_t width) {
  const hdf5::Lock lock;
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, width);
  H5Tset_cset(type, H5T_CSET_UTF8);
  if (width != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

template <class T>
Handle number_type() {
  const hdf5::Lock lock;
  return Handle(H5Tcopy(hdf5::native_type<T>()));
}

size_t longest(std::span<const std::string> names) {
  size_t width = 1;
  for (const std::string& name : names) width = std::max(width, name.size());
  return width;
}

}  // namespace

using AttributePlace = std::pair<std::string, std::string>;  // object and name
using AttributeValue = std::variant<std::string, double, std::vector<int64_t>>;

struct PlannedDataset {
  Handle type;
  int64_t rows = 0;
  size_t columns = 0;
  bool replicated = false;
  // What this rank was given, if the dataset is not streamed:
  int64_t first_row = 0;
  std::span<const std::byte> values;
  std::span<const std::string> names;

  size_t row_bytes() const { return H5Tget_size(type) * std::max<size_t>(columns, 1); }
};

/// The root lays the whole file out alone, so all that the ranks do together is to fill contiguous space.
class ResultWriter::Implementation {
 public:
  Implementation(Communicator& comm, std::string path) : comm(comm), path_(std::move(path)) {}

  ~Implementation() {
    if (!shared_) return;
    // Closing is collective, and the other ranks may not be unwinding.
    for (auto& [name, dataset] : open_datasets_) dataset.release();
    file_.release();
  }

  void plan(const std::string& name, PlannedDataset dataset) {
    if (opened_) throw std::logic_error("the dataset " + name + " comes after its file was laid out");
    datasets[name] = std::move(dataset);
  }

  void open() {
    if (std::exchange(opened_, true)) return;
    const bool sharded = std::ranges::any_of(
        datasets, [](const auto& entry) { return !entry.second.replicated && entry.second.rows > 0; });
    std::string temporary_path;
    agree_under_lock([&] {
      if (!comm.is_root()) return;
      temporary_path = pending_.emplace(path_).temporary_path();
      lay_out();
      pending_->claim_space();
    });
    if (!sharded) return;

    comm.broadcast(temporary_path);
    agree_under_lock([&] {
      const Handle access = unlocked_access();
      shared_ = comm.transport().share_hdf5_access(access);
      file_ = Handle(check(H5Fopen(temporary_path.c_str(), H5F_ACC_RDWR, access)));
    });
    agree_under_lock([&] {
      for (const auto& [name, plan] : datasets) {
        if (plan.replicated) continue;
        open_datasets_[name] = Handle(check(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)));
        write_given(name, plan);
      }
    });
  }

  void write(const std::string& name, int64_t first_row, std::span<const std::byte> bytes, hid_t type) {
    const PlannedDataset& plan = datasets.at(name);
    const size_t row_bytes = plan.row_bytes(), end = first_row + bytes.size() / row_bytes;
    if (H5Tequal(type, plan.type) <= 0 || bytes.size() % row_bytes != 0 || end > plan.rows) {
      throw std::logic_error("what is written does not fit the dataset " + name);
    }
    const size_t step = divide_up(transfer_bytes, row_bytes);
    for (size_t first = first_row; first < end; first += step) {
      const hid_t dataset = open_datasets_.at(name);
      const hdf5::Slab slab(dataset, batch_at(first, step, end));
      check(
          H5Dwrite(dataset, type, slab.in_memory, slab.in_file, H5P_DEFAULT, &bytes[(first - first_row) * row_bytes]));
    }
  }

  void write_names(const std::string& name, int64_t first_row, std::span<const std::string> names) {
    const PlannedDataset& plan = datasets.at(name);
    const size_t width = plan.row_bytes(), step = divide_up(transfer_bytes, width);
    for (size_t first = 0; first < names.size(); first += step) {
      const size_t count = std::min(step, names.size() - first);
      std::vector<char> padded(count * width);
      for (size_t i = 0; i < count; ++i) std::ranges::copy(names[first + i], &padded[i * width]);
      write(name, first_row + first, std::as_bytes(std::span(padded)), plan.type);
    }
  }

  void commit() {
    open();
    agree_under_lock([&] {
      if (shared_) check(H5Fflush(file_, H5F_SCOPE_LOCAL));  // other nodes' caches, which the root's fsync cannot reach
    });
    agree_under_lock([&] { close(); });
    agree_under_lock([&] {
      if (!comm.is_root()) return;
      if (!attributes.empty()) {
        file_ = Handle(check(H5Fopen(pending_->temporary_path().c_str(), H5F_ACC_RDWR, unlocked_access())));
        write_attributes();
        close();
      }
      pending_->publish();
    });
  }

  Communicator& comm;
  std::map<AttributePlace, AttributeValue> attributes;
  std::map<std::string, PlannedDataset> datasets;
  std::map<std::string, std::vector<std::string>> kept_names;

 private:
  void agree_under_lock(const std::function<void()>& local_work) {
    comm.agree([&] {
      const hdf5::Lock lock;
      local_work();
    });
  }

  template <class Status>
  Status check(Status status) const {
    if (status < 0) throw_write_error(path_, hdf5::last_error());
    return status;
  }

  /// Nobody else uses the temporary file, and many cluster file systems have no locks.
  static Handle unlocked_access() {
    Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    H5Pset_sieve_buf_size(access, 0);  // a failed write shows at once, and no rank rewrites another's bytes
    return access;
  }

  void close() {
    open_datasets_.clear();
    if (file_.valid()) check(H5Fclose(file_.release()));
  }

  void lay_out() {
    file_ = Handle(check(H5Fcreate(pending_->temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, unlocked_access())));
    const Handle links = making_groups(), creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    for (const auto& [name, plan] : datasets) {
      const hsize_t extents[] = {static_cast<hsize_t>(plan.rows), plan.columns};
      const Handle space(H5Screate_simple(plan.columns == 0 ? 1 : 2, extents, nullptr));
      open_datasets_[name] =
          Handle(check(H5Dcreate2(file_, name.c_str(), plan.type, space, links, creation, H5P_DEFAULT)));
      if (plan.replicated) write_given(name, plan);
    }
    write_attributes();
    close();
  }

  static Handle making_groups() {
    Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, 1);
    return links;
  }

  void write_attributes() {
    for (const auto& [place, value] : attributes) write_attribute(place.first, place.second, value);
    attributes.clear();
  }

  void write_given(const std::string& name, const PlannedDataset& plan) {
    write(name, plan.first_row, plan.values, plan.type);
    write_names(name, plan.first_row, plan.names);
  }

  void write_attribute(const std::string& owner, const std::string& name, const AttributeValue& value) {
    Handle object(H5Oopen(file_, owner.c_str(), H5P_DEFAULT));
    if (!object.valid())
      object = Handle(check(H5Gcreate2(file_, owner.c_str(), making_groups(), H5P_DEFAULT, H5P_DEFAULT)));
    if (H5Aexists(object, name.c_str()) > 0) check(H5Adelete(object, name.c_str()));
    const auto store = [&](hid_t type, hsize_t count, const void* values) {
      const Handle space(H5Screate_simple(count == 1 ? 0 : 1, &count, nullptr));
      const Handle attribute(check(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)));
      if (count > 0) check(H5Awrite(attribute, type, values));
    };
    if (const auto* text = std::get_if<std::string>(&value)) {
      const char* letters = text->c_str();
      store(text_type(H5T_VARIABLE), 1, &letters);
    } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&value)) {
      store(H5T_NATIVE_INT64, integers->size(), integers->data());
    } else {
      store(H5T_NATIVE_DOUBLE, 1, &std::get<double>(value));
    }
  }

  std::string path_;
  std::optional<PendingFile> pending_;  // on the root
  Handle file_;
  std::map<std::string, Handle> open_datasets_;
  bool opened_ = false;
  bool shared_ = false;
};

ResultWriter::ResultWriter(Communicator& comm, std::string path, const Provenance& provenance)
    : implementation_(std::make_unique<Implementation>(comm, std::move(path))) {
  attribute("kind", provenance.kind);
  attribute("format_version", std::vector{format_version});
  attribute("aitch_version", AITCH_VERSION);
  attribute("command_line", provenance.command_line);
  attribute("seed", std::vector{static_cast<int64_t>(provenance.seed)});
  attribute("identity", provenance.identity);
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::attribute(const std::string& name, const std::string& text, const std::string& object) {
  implementation_->attributes[{object, name}] = text;
}

void ResultWriter::attribute(const std::string& name, double value, const std::string& object) {
  implementation_->attributes[{object, name}] = value;
}

void ResultWriter::attribute(const std::string& name, std::vector<int64_t> values, const std::string& object) {
  implementation_->attributes[{object, name}] = std::move(values);
}

template <class T>
void ResultWriter::reserve(const std::string& name, int64_t rows, size_t columns) {
  implementation_->plan(name, {number_type<T>(), rows, columns});
}

template <class T>
void ResultWriter::add_replicated(const std::string& name, std::span<const T> values, size_t columns) {
  reserve<T>(name, values.size() / std::max<size_t>(columns, 1), columns);
  PlannedDataset& plan = implementation_->datasets[name];
  plan.replicated = true;
  plan.values = std::as_bytes(values);
}

template <class T>
void ResultWriter::add_sharded(const std::string& name, std::span<const T> values, size_t columns) {
  Communicator& comm = implementation_->comm;
  const Partition rows = comm.partition(values.size() / std::max<size_t>(columns, 1));
  reserve<T>(name, rows.total(), columns);
  PlannedDataset& plan = implementation_->datasets[name];
  plan.first_row = rows.of(comm.rank()).first;
  plan.values = std::as_bytes(values);
}

void ResultWriter::add_replicated_names(const std::string& name, std::span<const std::string> names) {
  implementation_->plan(name, {.type = text_type(longest(names)),
                               .rows = static_cast<int64_t>(names.size()),
                               .replicated = true,
                               .names = names});
}

void ResultWriter::keep_replicated_names(const std::string& name, std::vector<std::string> names) {
  add_replicated_names(name, implementation_->kept_names[name] = std::move(names));
}

void ResultWriter::add_sharded_names(const std::string& name, std::span<const std::string> names) {
  Communicator& comm = implementation_->comm;
  const Partition rows = comm.partition(names.size());
  implementation_->plan(name, {.type = text_type(comm.max(static_cast<int64_t>(longest(names)))),
                               .rows = rows.total(),
                               .first_row = rows.of(comm.rank()).first,
                               .names = names});
}

void ResultWriter::reserve_names(const std::string& name, int64_t rows, size_t longest_bytes) {
  implementation_->plan(name, {text_type(std::max<size_t>(longest_bytes, 1)), rows});
}

void ResultWriter::write_names(const std::string& name, int64_t first_row, std::span<const std::string> names) {
  const hdf5::Lock lock;
  implementation_->write_names(name, first_row, names);
}

void ResultWriter::open() { implementation_->open(); }

template <class T>
void ResultWriter::write(const std::string& name, int64_t first_row, std::span<const T> values) {
  const hdf5::Lock lock;
  implementation_->write(name, first_row, std::as_bytes(values), hdf5::native_type<T>());
}

void ResultWriter::commit() { implementation_->commit(); }

#define AITCH_WRITES(T)                                                                       \
  template void ResultWriter::reserve<T>(const std::string&, int64_t, size_t);                \
  template void ResultWriter::add_replicated(const std::string&, std::span<const T>, size_t); \
  template void ResultWriter::add_sharded(const std::string&, std::span<const T>, size_t);    \
  template void ResultWriter::write(const std::string&, int64_t, std::span<const T>);
AITCH_WRITES(uint8_t)
AITCH_WRITES(int32_t)
AITCH_WRITES(int64_t)
AITCH_WRITES(float)
AITCH_WRITES(double)

}  // namespace aitch
