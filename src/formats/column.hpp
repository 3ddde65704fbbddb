#pragma once

#include <string>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// One text for each row, such as its name or its label, read on demand. A missing label is empty.
class Column {
 public:
  virtual ~Column() = default;

  virtual int64_t size() const = 0;
  virtual std::vector<std::string> read(Range range) const = 0;
  /// How many rows to read at once.
  virtual size_t batch_rows() const { return size_t{1} << 14; }
};

/// Walks a range of a column, a batch at a time.
class ColumnCursor {
 public:
  /// A null column gives empty texts.
  ColumnCursor(const Column* column, Range range) : column_(column), left_(range) {}

  std::string next() {
    if (column_ == nullptr) return {};
    if (next_ == batch_.size()) {
      batch_ = column_->read(batch_at(left_.first, column_->batch_rows(), left_.end));
      left_.first += static_cast<int64_t>(batch_.size());
      next_ = 0;
    }
    return std::move(batch_[next_++]);
  }

 private:
  const Column* column_;
  Range left_;
  std::vector<std::string> batch_;
  size_t next_ = 0;
};

}  // namespace aitch
