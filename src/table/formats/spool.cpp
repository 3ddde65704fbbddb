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

/// One of the files of each spool, end to end.
class RecordChain {
 public:
  RecordChain(const Spools& spools, RecordFile Spool::*file) {
    for (const std::shared_ptr<const Spool>& spool : spools) {
      files_.emplace_back(spool, &(*spool.*file));
      starts_.push_back(size() + files_.back()->size());
    }
  }

  int64_t size() const { return starts_.back(); }

  template <class Visit>
  void for_each(Range range, Visit visit) const {
    Buffer<char> storage;
    for (size_t i = 0; i < files_.size(); ++i) {
      const int64_t first = std::max(range.first, starts_[i]), end = std::min(range.end, starts_[i + 1]);
      if (first >= end) continue;
      for (const std::string_view record : files_[i]->read({first - starts_[i], end - starts_[i]}, storage))
        visit(record);
    }
  }

 private:
  std::vector<std::shared_ptr<const RecordFile>> files_;
  std::vector<int64_t> starts_{0};
};

class SpooledRows : public RowSource {
 public:
  SpooledRows(const Spools& spools, SpoolShape shape, std::string name, std::string advice)
      : records_(spools, &Spool::rows), shape_(shape), name_(std::move(name)), advice_(std::move(advice)) {}

  int64_t rows() const override { return records_.size(); }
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
    counts.reserve(count * (shape_.sparse ? 2 * shape_.nonzeros / (rows() + 1) : shape_.bins));
    return counts;
  }

  void append(Range range, Counts& counts) const {
    records_.for_each(range, [&](std::string_view record) {
      with_value_type(static_cast<ValueType>(record[0]), [&]<class T>(T) { decode<T>(record, counts); });
    });
  }

  RecordChain records_;
  SpoolShape shape_;
  std::string name_, advice_;
};

class SpooledColumn : public Column {
 public:
  /// A record may hold several cells, each ended by a zero byte.
  SpooledColumn(RecordChain records, size_t place) : records_(std::move(records)), place_(place) {}

  int64_t size() const override { return records_.size(); }
  std::vector<std::string> read(Range range) const override {
    std::vector<std::string> texts;
    texts.reserve(range.size());
    records_.for_each(range, [&](std::string_view rest) {
      for (size_t cell = 0; cell < place_; ++cell) rest.remove_prefix(rest.find('\0') + 1);
      texts.emplace_back(rest.substr(0, rest.find('\0')));
    });
    return texts;
  }

 private:
  RecordChain records_;
  size_t place_;
};

std::shared_ptr<const Column> column_in(RecordChain records, size_t place = 0) {
  if (records.size() == 0) return nullptr;
  return std::make_shared<SpooledColumn>(std::move(records), place);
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
  if (value == 0) return;
  sorter_->add(row, bin, value);
  entered_ = {std::min(entered_.first, row), std::max(entered_.end, row + 1)};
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

void Spool::finish(Range kept) {
  if (sorter_) sorter_->for_each_row(kept, [&](RowView<double> row) { add_row(row); });
  sorter_.reset();
  while (rows.appended() < kept.size()) add_row({{}, {}, true});
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->flush();
}

void Spool::clear() {
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->clear();
  sorter_.reset();
  entered_ = {max_rows, 0};
  nonzeros_ = 0;
}

void Spool::sync() {
  for (RecordFile* file : {&rows, &names, &labels, &facts}) file->sync();
}

std::unique_ptr<RowSource> spooled_rows(const Spools& spools, SpoolShape shape, std::string name,
                                        std::string advice_on_negatives) {
  return std::make_unique<SpooledRows>(spools, shape, std::move(name), std::move(advice_on_negatives));
}

std::shared_ptr<const Column> spooled_names(const Spools& spools) { return column_in({spools, &Spool::names}); }

std::shared_ptr<const Column> spooled_labels(const Spools& spools) { return column_in({spools, &Spool::labels}); }

std::shared_ptr<const Column> spooled_facts(const Spools& spools, size_t place) {
  return column_in({spools, &Spool::facts}, place);
}

}  // namespace aitch
