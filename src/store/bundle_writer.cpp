#include "store/bundle_writer.hpp"

#include <algorithm>
#include <mutex>

#include "parallel/in_process.hpp"
#include "store/file_sink.hpp"

namespace aitch {
namespace {

constexpr size_t copied_bytes = size_t{4} << 20;  // at a time

template <class T>
constexpr Element element_of = std::is_same_v<T, uint8_t>   ? Element::uint8
                               : std::is_same_v<T, int32_t> ? Element::int32
                               : std::is_same_v<T, int64_t> ? Element::int64
                               : std::is_same_v<T, float>   ? Element::float32
                                                            : Element::float64;

std::vector<int64_t> shape_of(int64_t rows, size_t columns) {
  return columns == 0 ? std::vector{rows} : std::vector{rows, static_cast<int64_t>(columns)};
}

size_t longest(std::span<const std::string> names) {
  size_t width = 1;
  for (const std::string& name : names) width = std::max(width, name.size());
  return width;
}

}  // namespace

/// In memory, threads all write to the root's.
struct SharedContents : BundleContents {
  std::mutex mutex;
};

class BundleWriter::Implementation {
 public:
  /// What this rank was given of an array that is not streamed.
  struct Given {
    int64_t first_row = 0;
    std::span<const std::byte> values;
    std::span<const std::string> names;
  };

  Implementation(Communicator& comm, std::string path) : comm(comm) {
    contents->name = std::move(path);
    if (!contents->name.empty()) file.emplace(comm, *contents);
  }

  void plan(const std::string& name, StoredArray array) {
    if (opened_) throw std::logic_error("the array " + name + " comes after its bundle was laid out");
    array.distributed = !file && !array.replicated && comm.ranks_in_process() < comm.size();
    contents->arrays[name] = std::move(array);
  }

  void open() {
    if (std::exchange(opened_, true)) return;
    if (file) {
      file->open([&] { write_given(true); });
    } else {
      held = comm.ranks_in_process() == 1 ? contents : shared_among_threads(comm, contents);
      if (held == contents) write_given(true);
    }
    comm.agree([&] { write_given(false); });
  }

  void write(const std::string& name, int64_t first_row, std::span<const std::byte> bytes, Element element) {
    const StoredArray& array = contents->array(name);
    if (bytes.empty()) return;
    if (element != array.element || bytes.size() % array.row_bytes() != 0 ||
        first_row + bytes.size() / array.row_bytes() > array.rows()) {
      throw std::logic_error("what is written does not fit the array " + name);
    }
    if (file) return file->write(name, first_row, bytes);
    Buffer<std::byte> part(bytes.size());
    std::copy_n(bytes.data(), bytes.size(), part.data());
    const std::lock_guard lock(held->mutex);
    held->arrays.at(name).parts[first_row] = std::move(part);
  }

  void write_names(const std::string& name, int64_t first_row, std::span<const std::string> names) {
    const size_t width = contents->array(name).value_bytes, step = divide_up(copied_bytes, width);
    for (size_t first = 0; first < names.size(); first += step) {
      const size_t count = std::min(step, names.size() - first);
      std::vector<char> padded(count * width);
      for (size_t i = 0; i < count; ++i) std::ranges::copy(names[first + i], &padded[i * width]);
      write(name, first_row + static_cast<int64_t>(first), std::as_bytes(std::span(padded)), Element::text);
    }
  }

  Communicator& comm;
  std::shared_ptr<SharedContents> contents = std::make_shared<SharedContents>(), held;
  std::optional<FileSink> file;
  std::map<std::string, Given> given;
  std::map<std::string, std::vector<std::string>> kept_names;

 private:
  void write_given(bool replicated) {
    for (const auto& [name, part] : given) {
      if (contents->array(name).replicated != replicated) continue;
      write(name, part.first_row, part.values, contents->array(name).element);
      write_names(name, part.first_row, part.names);
    }
  }

  bool opened_ = false;
};

BundleWriter::BundleWriter(Communicator& comm, std::string path, const Provenance& provenance)
    : implementation_(std::make_unique<Implementation>(comm, std::move(path))) {
  attribute("kind", provenance.kind);
  attribute("format_version", std::vector{format_version});
  attribute("aitch_version", AITCH_VERSION);
  attribute("command_line", provenance.command_line);
  attribute("seed", std::vector{static_cast<int64_t>(provenance.seed)});
  attribute("identity", provenance.identity);
  attribute("algorithm", provenance.algorithm);
}

BundleWriter::~BundleWriter() = default;

void BundleWriter::attribute(const std::string& name, const std::string& text, const std::string& object) {
  implementation_->contents->attributes[{object, name}] = text;
}

void BundleWriter::attribute(const std::string& name, double value, const std::string& object) {
  implementation_->contents->attributes[{object, name}] = std::vector{value};
}

void BundleWriter::attribute(const std::string& name, std::vector<int64_t> values, const std::string& object) {
  implementation_->contents->attributes[{object, name}] = std::move(values);
}

template <class T>
void BundleWriter::reserve(const std::string& name, int64_t rows, size_t columns) {
  implementation_->plan(name, {element_of<T>, sizeof(T), shape_of(rows, columns)});
}

template <class T>
void BundleWriter::add_replicated(const std::string& name, std::span<const T> values, size_t columns) {
  const auto rows = static_cast<int64_t>(values.size() / std::max<size_t>(columns, 1));
  implementation_->plan(name, {element_of<T>, sizeof(T), shape_of(rows, columns), true});
  implementation_->given[name] = {0, std::as_bytes(values)};
}

template <class T>
void BundleWriter::add_sharded(const std::string& name, std::span<const T> values, size_t columns) {
  Communicator& comm = implementation_->comm;
  const Partition rows = comm.partition(values.size() / std::max<size_t>(columns, 1));
  reserve<T>(name, rows.total(), columns);
  implementation_->given[name] = {rows.of(comm.rank()).first, std::as_bytes(values)};
}

void BundleWriter::add_replicated_names(const std::string& name, std::span<const std::string> names) {
  implementation_->plan(name, {Element::text, longest(names), {std::ssize(names)}, true});
  implementation_->given[name] = {.names = names};
}

void BundleWriter::keep_replicated_names(const std::string& name, std::vector<std::string> names) {
  add_replicated_names(name, implementation_->kept_names[name] = std::move(names));
}

void BundleWriter::add_sharded_names(const std::string& name, std::span<const std::string> names) {
  Communicator& comm = implementation_->comm;
  const Partition rows = comm.partition(names.size());
  reserve_names(name, rows.total(), comm.max(static_cast<int64_t>(longest(names))));
  implementation_->given[name] = {.first_row = rows.of(comm.rank()).first, .names = names};
}

void BundleWriter::reserve_names(const std::string& name, int64_t rows, size_t longest_bytes) {
  implementation_->plan(name, {Element::text, std::max<size_t>(longest_bytes, 1), {rows}});
}

void BundleWriter::write_names(const std::string& name, int64_t first_row, std::span<const std::string> names) {
  implementation_->write_names(name, first_row, names);
}

void BundleWriter::open() { implementation_->open(); }

template <class T>
void BundleWriter::write(const std::string& name, int64_t first_row, std::span<const T> values) {
  implementation_->write(name, first_row, std::as_bytes(values), element_of<T>);
}

void BundleWriter::commit() {
  open();
  if (implementation_->file) return implementation_->file->commit();
  BundleContents& own = *implementation_->contents;
  const std::string kind = Bundle(implementation_->contents).kind();
  own.name = "the " + (kind.empty() ? "model" : kind) + " in memory";
  implementation_->comm.barrier();
}

Bundle BundleWriter::result() const {
  if (!implementation_->file) return Bundle(implementation_->held);
  std::optional<Bundle> opened;
  implementation_->comm.agree([&] { opened.emplace(implementation_->contents->name); });
  return opened.value();
}

Bundle write_copy(Communicator& comm, const Bundle& bundle, const std::string& path) {
  BundleWriter writer(comm, path, {});
  BundleWriter::Implementation& copy = *writer.implementation_;
  copy.contents->attributes = bundle.contents().attributes;
  for (const auto& [name, array] : bundle.contents().arrays) {
    const bool plain = array.element == Element::text ? array.shape.size() == 1 : !array.shape.empty();
    if (plain && array.row_bytes() > 0) copy.plan(name, {array.element, array.value_bytes, array.shape});
  }
  writer.open();
  comm.agree([&] {
    for (const auto& planned : copy.contents->arrays) {
      const std::string& name = planned.first;
      const StoredArray& array = bundle.contents().array(name);
      const Range mine = array.distributed ? Range() : comm.share(array.rows());
      const size_t step = divide_up(copied_bytes, array.row_bytes());
      for (size_t first = mine.first; first < mine.end; first += step) {
        const Range rows = batch_at(first, step, mine.end);
        if (array.element == Element::text) writer.write_names(name, rows.first, bundle.read_names(name, rows));
        with_element(array.element, [&]<class T>(T) { writer.write<T>(name, rows.first, bundle.read<T>(name, rows)); });
      }
      for (const auto& [first_row, part] : array.parts) {
        if (array.distributed) copy.write(name, first_row, part, array.element);
      }
    }
  });
  writer.commit();
  return writer.result();
}

#define AITCH_WRITES(T)                                                                       \
  template void BundleWriter::reserve<T>(const std::string&, int64_t, size_t);                \
  template void BundleWriter::add_replicated(const std::string&, std::span<const T>, size_t); \
  template void BundleWriter::add_sharded(const std::string&, std::span<const T>, size_t);    \
  template void BundleWriter::write(const std::string&, int64_t, std::span<const T>);
AITCH_WRITES(uint8_t)
AITCH_WRITES(int32_t)
AITCH_WRITES(int64_t)
AITCH_WRITES(float)
AITCH_WRITES(double)

}  // namespace aitch
