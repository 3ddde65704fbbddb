#include "io/memory_table.hpp"

#include <cmath>

#include <fmt/format.h>

#include "formats/derived_rows.hpp"
#include "formats/logarithms.hpp"
#include "io/content_checks.hpp"

namespace aitch {
namespace {

class BorrowedRows : public RowSource {
 public:
  BorrowedRows(const MemoryTable& table, std::string name) : table_(table), name_(std::move(name)) {}

  int64_t rows() const override { return table_.matrix.rows; }
  size_t bins() const override { return table_.matrix.bins; }
  bool sparse() const override { return table_.matrix.sparse(); }
  int64_t entries() const override { return table_.matrix.entries(); }
  std::string name() const override { return name_; }
  std::string advice_on_negatives() const override { return table_.advice_on_negatives; }
  Counts read(Range range) const override { return table_.matrix.read(range); }

 private:
  const MemoryTable& table_;
  std::string name_;
};

class BorrowedNames : public Column {
 public:
  explicit BorrowedNames(std::span<const std::string> names) : names_(names) {}

  int64_t size() const override { return std::ssize(names_); }
  std::vector<std::string> read(Range range) const override {
    return {names_.begin() + range.first, names_.begin() + range.end};
  }

 private:
  std::span<const std::string> names_;
};

void require_fitting_lists(const MemoryTable& table, const std::string& name) {
  const auto require = [&](const std::string& list, int64_t length, int64_t wanted, const char* side) {
    if (length == 0 || length == wanted) return;
    throw InputError(fmt::format("{} has {} {}, but {} {}", name, wanted, side, length, list));
  };
  const auto bins = static_cast<int64_t>(table.matrix.bins);
  require("names for them", std::ssize(table.sample_names), table.matrix.rows, "rows");
  require("names for them", std::ssize(table.bin_names), bins, "bins");
  require("descriptions of them", std::ssize(table.bin_descriptions), bins, "bins");
  require("ids for them", std::ssize(table.bin_ids), bins, "bins");
  if (table.labels) require("labels", table.labels->size(), table.matrix.rows, "rows");
  for (const auto& column : table.metadata) {
    require("values of " + column->name(), column->size(), table.matrix.rows, "rows");
  }
}

}  // namespace

MemoryColumn::MemoryColumn(std::string name, std::span<const int32_t> codes, std::vector<std::string> categories)
    : name_(std::move(name)), codes_(codes), categories_(std::move(categories)) {
  if (std::ranges::all_of(codes, [&](int32_t code) { return code >= -1 && code < std::ssize(categories_); })) return;
  throw InputError(fmt::format("{} holds a code beyond its {} categories", name_, categories_.size()));
}

std::vector<std::string> MemoryColumn::read(Range range) const {
  std::vector<std::string> texts(range.size());
  for (int64_t row = range.first; row < range.end; ++row) {
    std::string& text = texts[row - range.first];
    if (row < std::ssize(codes_) && codes_[row] >= 0) text = categories_[codes_[row]];
    if (row < std::ssize(numbers_) && !std::isnan(numbers_[row])) text = fmt::to_string(numbers_[row]);
  }
  return texts;
}

InputTable open_memory_table(const Context& context, const DatasetOptions& options) {
  const MemoryTable& given = *options.table;
  require_fitting_lists(given, options.path);
  InputTable table{std::make_unique<BorrowedRows>(given, options.path),
                   {options.path, given.matrix.bins, given.bin_names, -1, given.bin_descriptions}};
  if (!given.sample_names.empty()) table.sample_names = std::make_shared<BorrowedNames>(given.sample_names);
  table.bins.ids = given.bin_ids;
  table.says_logged = given.says_logged;
  const auto named = [](const std::shared_ptr<const MemoryColumn>& column) {
    const Heading::Kind kind = column->categories().empty() ? Heading::Kind::unknown : Heading::Kind::categories;
    return NamedColumn{{column->name(), kind, column->categories()}, column, column->name()};
  };
  if (given.labels) table.labels = named(given.labels);
  std::ranges::transform(given.metadata, std::back_inserter(table.columns), named);
  restore_counts(context, options, table);
  warn_of_doubts(context, options, table);
  return table;
}

std::string logarithms_in(const MemoryTable& table) {
  const Counts rows = table.matrix.read({0, table.matrix.rows});
  return certain_base(rows) ? "certain" : resemble_logarithms(rows, table.says_logged) ? "likely" : "";
}

}  // namespace aitch
