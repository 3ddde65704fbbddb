#include "table/memory_table.hpp"

#include <cmath>

#include <fmt/format.h>

#include "table/content_checks.hpp"
#include "table/formats/logarithms.hpp"
#include "table/memory_matrix.hpp"

namespace aitch {
namespace {

/// Where this process's rows lie among those of all.
struct Holding {
  Range mine;
  int64_t rows = 0, entries = 0;
  std::vector<int64_t> cuts;  // empty if it has them all

  Range local(Range range) const { return {range.first - mine.first, range.end - mine.first}; }
};

/// Collective.
Holding holding_of(Communicator& comm, const MemoryTable& given, int64_t rows) {
  const auto entries = static_cast<int64_t>(given.matrix.value_count);
  if (comm.ranks_in_process() == comm.size()) return {{0, rows}, rows, entries};
  const Partition owners = comm.partition(rows);
  return {owners.of(comm.rank()), owners.total(), comm.sum(entries), owners.cuts()};
}

class BorrowedRows : public RowSource {
 public:
  BorrowedRows(const MemoryTable& table, Holding holding) : table_(table), holding_(std::move(holding)) {}

  int64_t rows() const override { return holding_.rows; }
  size_t bins() const override { return table_.matrix.bins; }
  bool sparse() const override { return table_.matrix.sparse(); }
  int64_t entries() const override { return holding_.entries; }
  std::string name() const override { return table_.name; }
  std::string advice_on_negatives() const override { return table_.advice_on_negatives; }
  std::vector<int64_t> rank_cuts() const override { return holding_.cuts; }
  Counts read(Range range) const override { return read_rows(table_.matrix, holding_.local(range)); }

 private:
  const MemoryTable& table_;
  Holding holding_;
};

std::vector<std::string> texts_of(const MemoryColumn& column, Range range) {
  std::vector<std::string> texts(range.size());
  for (int64_t row = range.first; row < range.end; ++row) {
    std::string& text = texts[row - range.first];
    if (row < std::ssize(column.codes) && column.codes[row] >= 0) text = column.categories[column.codes[row]];
    if (row < std::ssize(column.numbers) && !std::isnan(column.numbers[row]))
      text = fmt::to_string(column.numbers[row]);
  }
  return texts;
}

void require_fitting_lists(const MemoryTable& table, size_t rows, bool named) {
  const auto require = [&](const std::string& list, size_t length, size_t wanted, const char* side) {
    if (length != wanted)
      throw InputError(fmt::format("{} has {} {}, but {} {}", table.name, wanted, side, length, list));
  };
  if (named) require("names for them", table.sample_names.size(), rows, "rows");
  for (const auto& [texts, list] : {std::pair{&table.bin_names, "names for them"},
                                    {&table.bin_descriptions, "descriptions of them"},
                                    {&table.bin_ids, "ids for them"}}) {
    if (!texts->empty()) require(list, texts->size(), table.matrix.bins, "bins");
  }
  const auto check = [&](const std::string& list, const MemoryColumn& column) {
    require(list, column.codes.size() + column.numbers.size(), rows, "rows");
    const auto is_known = [&](int32_t code) { return code >= -1 && code < std::ssize(column.categories); };
    if (std::ranges::all_of(column.codes, is_known)) return;
    throw InputError(fmt::format("{} holds a code beyond its {} categories", column.name, column.categories.size()));
  };
  if (table.labels) check("labels", *table.labels);
  for (const MemoryColumn& column : table.metadata) check("values of " + column.name, column);
}

}  // namespace

void describe_memory_rows(Communicator& comm, const MemoryTable& given, int64_t rows, InputTable& table) {
  const bool named = comm.any(!given.sample_names.empty());
  comm.agree([&] { require_fitting_lists(given, rows, named); });
  const Holding holding = holding_of(comm, given, rows);
  const auto column_of = [&](auto texts_in) {
    return std::make_shared<MadeColumn>(holding.rows, [=](Range range) { return texts_in(holding.local(range)); });
  };
  if (named) {
    table.sample_names = column_of([names = given.sample_names.begin()](Range range) {
      return std::vector(names + range.first, names + range.end);
    });
  }
  const auto with_heading = [&](const MemoryColumn& column) {
    const Heading::Kind kind = column.categories.empty() ? Heading::Kind::unknown : Heading::Kind::categories;
    return NamedColumn{{column.name, kind, column.categories},
                       column_of([&column](Range range) { return texts_of(column, range); }),
                       column.name};
  };
  if (given.labels) table.labels = with_heading(*given.labels);
  std::ranges::transform(given.metadata, std::back_inserter(table.columns), with_heading);
}

InputTable open_memory_table(const Context& context, const DatasetOptions& options) {
  const MemoryTable& given = *options.table;
  int64_t rows = 0;
  context.comm.agree([&] { rows = checked_rows(given.matrix); });
  InputTable table{std::make_unique<BorrowedRows>(given, holding_of(context.comm, given, rows)),
                   {given.name, given.matrix.bins, given.bin_names, -1, given.bin_descriptions, given.bin_ids}};
  describe_memory_rows(context.comm, given, rows, table);
  table.says_logged = given.says_logged;
  restore_counts(context, options, table);
  warn_of_doubts(context, options, table);
  return table;
}

std::string MemoryTable::logarithms() const {
  const Counts rows = read_rows(matrix, {0, checked_rows(matrix)});
  return certain_base(rows) ? "certain" : resemble_logarithms(rows, says_logged) ? "likely" : "";
}

Histograms Histograms::dense(std::span<const double> values, size_t bins) { return sparse(values, {}, {}, bins); }

Histograms Histograms::sparse(std::span<const double> values, std::span<const int32_t> indices,
                              std::span<const int64_t> offsets, size_t bins) {
  return in_memory({{values.data(), values.size(), bins, indices, offsets}});
}

Histograms Histograms::in_memory(MemoryTable table) { return {{}, std::make_shared<MemoryTable>(std::move(table))}; }

Histograms Histograms::file(std::string path, std::string dataset, bool transpose) {
  return files({std::move(path)}, {std::move(dataset), transpose});
}

Histograms Histograms::files(std::vector<std::string> paths, ReadSettings reading) {
  return {std::move(paths), nullptr, std::move(reading)};
}

}  // namespace aitch
