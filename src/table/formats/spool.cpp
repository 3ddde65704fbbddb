#include "table/formats/spool.hpp"

#include <cstring>

#include "table/formats/value_type.hpp"

namespace aitch {
namespace {

// A row's record is a byte with its ValueType, a byte with the size of its indices (0 if dense), and its entries.

template <class T>
void put(char*& place, T value) {
  std::memcpy(place, &value, sizeof(T));
  place += sizeof(T);
}

template <class T>
T get(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof(T));
  return value;
}

template <class T>
void encode(RowView<double> row, size_t nonzeros, std::string& record) {
  size_t index_bytes = nonzeros == 0 || row.bin(row.size() - 1) <= UINT16_MAX ? 2 : 4;
  if (!row.sparse && row.size() * sizeof(T) <= nonzeros * (sizeof(T) + index_bytes)) index_bytes = 0;
  record += static_cast<char>(index_bytes);
  const size_t step = sizeof(T) + index_bytes, size = 2 + (index_bytes == 0 ? row.size() : nonzeros) * step;
  record.resize(size + step);
  char* place = record.data() + 2;
  if (index_bytes == 0) {
    for (const double value : row.values) put(place, static_cast<T>(value));
  }
  // Zeros cannot be predicted, so every entry is written, and a zero is then overwritten.
  for (size_t entry = 0; entry < row.size() && index_bytes > 0; ++entry) {
    char* next = place;
    put(next, static_cast<T>(row.values[entry]));
    index_bytes == 2 ? put<uint16_t>(next, row.bin(entry)) : put<uint32_t>(next, row.bin(entry));
    place += step * static_cast<size_t>(row.values[entry] != 0);
  }
  record.resize(size);
}

template <class T>
void decode(std::string_view record, Counts& counts) {
  const size_t index_bytes = static_cast<unsigned char>(record[1]), step = sizeof(T) + index_bytes;
  const size_t count = (record.size() - 2) / step, first = counts.values.size();
  const char* entries = record.data() + 2;
  if (!counts.sparse) {
    counts.values.resize(first + counts.bins);
    double* row = counts.values.data() + first;
    if (index_bytes == 0) {
      for (size_t bin = 0; bin < count; ++bin) row[bin] = get<T>(entries + bin * sizeof(T));
      return;
    }
    std::fill_n(row, counts.bins, 0.0);
  }
  for (size_t entry = 0; entry < count; ++entry, entries += step) {
    const double value = get<T>(entries);
    const char* index = entries + sizeof(T);
    const size_t bin = index_bytes == 0 ? entry : index_bytes == 2 ? get<uint16_t>(index) : get<uint32_t>(index);
    if (!counts.sparse) {
      counts.values[first + bin] = value;
    } else if (value != 0) {
      counts.values.push_back(value);
      counts.indices.push_back(static_cast<int32_t>(bin));
    }
  }
  if (counts.sparse) counts.offsets.push_back(static_cast<int64_t>(counts.values.size()));
}

class SpooledRows : public RowSource {
 public:
  SpooledRows(std::shared_ptr<const Spool> spool, SpoolShape shape, std::string name, std::string advice)
      : spool_(std::move(spool)),
        shape_(shape),
        rows_(spool_->rows.size()),
        name_(std::move(name)),
        advice_(std::move(advice)) {}

  int64_t rows() const override { return rows_; }
  size_t bins() const override { return shape_.bins; }
  bool sparse() const override { return shape_.sparse; }
  int64_t entries() const override { return shape_.sparse ? shape_.nonzeros : RowSource::entries(); }
  std::string name() const override { return name_; }
  std::string advice_on_negatives() const override { return advice_; }

  Counts read(Range range) const override {
    Counts counts = room_for(range.size());
    append(range, counts);
    return counts;
  }

  Counts gather(std::span<const int64_t> numbers) const override {
    Counts counts = room_for(numbers.size());
    for (const int64_t row : numbers) append({row, row + 1}, counts);
    return counts;
  }

 private:
  Counts room_for(size_t count) const {
    Counts counts(shape_.bins, shape_.sparse);
    counts.reserve(count * (shape_.sparse ? 2 * shape_.nonzeros / (rows_ + 1) : shape_.bins));
    return counts;
  }

  void append(Range range, Counts& counts) const {
    Buffer<char> storage;
    for (const std::string_view record : spool_->rows.read(range, storage)) {
      with_value_type(static_cast<ValueType>(record[0]), [&]<class T>(T) { decode<T>(record, counts); });
    }
  }

  std::shared_ptr<const Spool> spool_;
  SpoolShape shape_;
  int64_t rows_;
  std::string name_, advice_;
};

class SpooledColumn : public Column {
 public:
  /// A record may hold several cells, each ended by a zero byte.
  SpooledColumn(std::shared_ptr<const RecordFile> file, size_t place) : file_(std::move(file)), place_(place) {}

  int64_t size() const override { return file_->size(); }
  std::vector<std::string> read(Range range) const override {
    Buffer<char> storage;
    std::vector<std::string> texts;
    texts.reserve(range.size());
    for (std::string_view rest : file_->read(range, storage)) {
      for (size_t cell = 0; cell < place_; ++cell) rest.remove_prefix(rest.find('\0') + 1);
      texts.emplace_back(rest.substr(0, rest.find('\0')));
    }
    return texts;
  }

 private:
  std::shared_ptr<const RecordFile> file_;
  size_t place_;
};

std::shared_ptr<const Column> column_of(const std::shared_ptr<const Spool>& spool, const RecordFile& file,
                                        size_t place = 0) {
  if (file.size() == 0) return nullptr;
  return std::make_shared<SpooledColumn>(std::shared_ptr<const RecordFile>(spool, &file), place);
}

}  // namespace

Spool::Spool(const std::string& folder, std::string sort_folder, size_t sort_bytes)
    : rows(folder + "/rows"),
      names(folder + "/names"),
      labels(folder + "/labels"),
      facts(folder + "/facts"),
      sort_folder_(std::move(sort_folder)),
      sort_bytes_(sort_bytes) {}

void Spool::add_row(RowView<double> row) {
  size_t nonzeros = 0;
  for (const double value : row.values) nonzeros += static_cast<size_t>(value != 0);
  const ValueType type = narrowest_type(row.values);
  record_.assign(1, static_cast<char>(type));
  with_value_type(type, [&]<class T>(T) { encode<T>(row, nonzeros, record_); });
  rows.append(record_);
  nonzeros_ += static_cast<int64_t>(nonzeros);
}

void Spool::add_entry(int64_t row, size_t bin, double value) {
  if (!sorter_) sorter_.emplace(sort_folder_, sort_bytes_);
  if (value != 0) sorter_->add(row, bin, value);
}

void Spool::add_column(size_t bin, RowView<double> column, int64_t first_row) {
  for (size_t entry = 0; entry < column.size(); ++entry) {
    add_entry(first_row + static_cast<int64_t>(column.bin(entry)), bin, column.values[entry]);
  }
}

void Spool::add_facts(std::span<const std::string> cells) {
  record_.clear();
  for (const std::string& cell : cells) record_.append(cell.c_str()).push_back('\0');
  facts.append(record_);
}

void Spool::finish(int64_t row_count) {
  if (sorter_) sorter_->for_each_row(row_count, [&](RowView<double> row) { add_row(row); });
  sorter_.reset();
  while (rows.appended() < row_count) add_row({{}, {}, true});
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->flush();
}

void Spool::clear() {
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->clear();
  sorter_.reset();
  nonzeros_ = 0;
}

void Spool::sync() {
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->sync();
}

std::unique_ptr<RowSource> spooled_rows(std::shared_ptr<const Spool> spool, SpoolShape shape, std::string name,
                                        std::string advice_on_negatives) {
  return std::make_unique<SpooledRows>(std::move(spool), shape, std::move(name), std::move(advice_on_negatives));
}

std::shared_ptr<const Column> spooled_names(const std::shared_ptr<const Spool>& spool) {
  return column_of(spool, spool->names);
}

std::shared_ptr<const Column> spooled_labels(const std::shared_ptr<const Spool>& spool) {
  return column_of(spool, spool->labels);
}

std::shared_ptr<const Column> spooled_facts(const std::shared_ptr<const Spool>& spool, size_t place) {
  return column_of(spool, spool->facts, place);
}

}  // namespace aitch
