#pragma once

#include <string>
#include <vector>

#include <functional>
#include <memory>
#include "core/rows.hpp"

namespace aitch {

/// The most that a table of labels or metadata may have.
inline constexpr size_t max_columns = 10'000;

/// One text for each row, such as its name or its label, read on demand. A missing label is empty.
class Column {
 public:
  virtual ~Column() = default;

  virtual int64_t size() const = 0;
  virtual std::vector<std::string> read(Range range) const = 0;
};

/// What a file says of one of its columns.
struct Heading {
  enum class Kind { unknown, categories, numbers };
  std::string name;
  Kind kind = Kind::unknown;
  std::vector<std::string> order;  // the categories, if the file lists them
  bool keep_unused = false;        // whether a listed class stays when no row has it
  char separator = 0;              // if its cells were typed into a text table
  bool shown = false;              // whether the user gave it for this job, so that a report may hold its values
};

struct NamedColumn {
  Heading heading;
  std::shared_ptr<const Column> values;  // null if there is no such column
  std::string origin;                    // for messages
};

/// Walks a range of a column, a batch at a time.
class ColumnCursor {
 public:
  /// A null column gives empty texts.
  ColumnCursor(const Column* column, Range range) : column_(column), left_(range) {}

  std::string next() {
    if (column_ == nullptr) return {};
    if (next_ == batch_.size()) {
      batch_ = column_->read(batch_at(left_.first, batch_rows, left_.end));
      left_.first += static_cast<int64_t>(batch_.size());
      next_ = 0;
    }
    return std::move(batch_[next_++]);
  }

 private:
  static constexpr size_t batch_rows = size_t{1} << 14;

  const Column* column_;
  Range left_;
  std::vector<std::string> batch_;
  size_t next_ = 0;
};

/// Its texts are made as they are read.
class MadeColumn : public Column {
 public:
  using Make = std::function<std::vector<std::string>(Range)>;

  MadeColumn(int64_t rows, Make make) : rows_(rows), make_(std::move(make)) {}
  int64_t size() const override { return rows_; }
  std::vector<std::string> read(Range range) const override { return make_(range); }

 private:
  int64_t rows_;
  Make make_;
};

}  // namespace aitch
