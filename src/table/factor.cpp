#include "table/factor.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "core/hash.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

/// Collective. Those of all ranks, ascending; it stops once it has over `most`.
template <class T, class ValueOf>
std::vector<T> distinct_values(Communicator& comm, const std::vector<bool>& used, size_t most, ValueOf value_of) {
  constexpr bool are_texts = std::is_same_v<T, std::string>;
  std::set<T> values;
  for (size_t row = 0; row < used.size() && values.size() <= most; ++row) {
    if (used[row]) values.insert(value_of(row));
  }
  Message mine;
  for (const T& value : values) {
    if constexpr (are_texts) {
      mine.put_array(value);
    } else {
      mine.put(value);
    }
  }
  for (Message& theirs : comm.all_gather(std::move(mine))) {
    while (theirs.has_more() && values.size() <= most) {
      if constexpr (are_texts) {
        values.insert(theirs.take_text());
      } else {
        values.insert(theirs.take<T>());
      }
    }
  }
  return {values.begin(), values.end()};
}

/// Collective.
template <class T, class ValueOf, class NameOf>
std::optional<Factor> factor_by(Communicator& comm, const std::vector<bool>& used, size_t most, ValueOf value_of,
                                NameOf name_of) {
  const std::vector<T> values = distinct_values<T>(comm, used, most, value_of);
  if (values.size() > most) return {};
  Factor factor{{}, std::vector<int32_t>(used.size(), -1), std::vector<int64_t>(values.size())};
  std::ranges::transform(values, std::back_inserter(factor.levels), name_of);
  for (size_t row = 0; row < used.size(); ++row) {
    if (!used[row]) continue;
    factor.codes[row] = static_cast<int32_t>(std::ranges::lower_bound(values, value_of(row)) - values.begin());
    ++factor.sizes[factor.codes[row]];
  }
  comm.sum_in_place(factor.sizes);
  return factor;
}

/// Collective.
std::optional<Factor> factor_of(Communicator& comm, const RowColumn& column, const std::vector<bool>& used,
                                size_t most) {
  if (column.kind == RowColumn::Kind::texts)
    return factor_by<std::string>(
        comm, used, most, [&](size_t row) { return column.texts[row]; }, std::identity());
  if (column.kind == RowColumn::Kind::numbers) {
    return factor_by<double>(
        comm, used, most, [&](size_t row) { return column.numbers[row]; },
        [](double number) { return fmt::format("{}", number); });
  }
  return factor_by<int32_t>(
      comm, used, most, [&](size_t row) { return column.codes[row]; },
      [&](int32_t code) { return column.categories[code]; });
}

}  // namespace

const RowColumn& column_named(std::span<const RowColumn> columns, const std::string& name, const std::string& setting) {
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &RowColumn::name);
  if (const size_t place = find_heading(names, name); place < names.size()) return columns[place];
  throw InputError(
      fmt::format("{}: there is no column {}; {}", setting, shown(name),
                  names.empty() ? "give a table of columns to `metadata`" : "there are " + shown(names, 60)));
}

std::vector<const RowColumn*> columns_named(std::span<const RowColumn> columns, const std::string& list,
                                            const std::string& setting) {
  if (list.empty()) return {};
  const bool whole = std::ranges::count(columns, list, &RowColumn::name) > 0;  // a heading may hold a comma
  std::vector<const RowColumn*> named;
  for (const std::string& name : whole ? std::vector{list} : split_at_commas(list)) {
    const RowColumn* column = &column_named(columns, name, setting);
    if (std::ranges::count(named, column) == 0) named.push_back(column);
  }
  return named;
}

bool has_value(const RowColumn& column, size_t row) {
  return column.kind == RowColumn::Kind::numbers ? std::isfinite(column.numbers[row])
         : column.kind == RowColumn::Kind::texts ? !column.texts[row].empty()
                                                 : column.codes[row] >= 0;
}

std::optional<Factor> factor_of(Communicator& comm, std::span<const RowColumn* const> columns,
                                const std::vector<bool>& used, size_t most) {
  std::vector<bool> whole = used;
  for (const RowColumn* column : columns) {
    for (size_t row = 0; row < whole.size(); ++row) whole[row] = whole[row] && has_value(*column, row);
  }
  std::optional<Factor> factor = factor_by<int32_t>(
      comm, whole, most, [](size_t) { return 0; }, [](int32_t) { return std::string("all"); });
  for (const RowColumn* column : columns) {
    const std::optional<Factor> own = factor_of(comm, *column, whole, most);
    if (!own || !factor) return {};
    const int64_t width = std::ssize(own->levels);
    const auto name_of = [&](int64_t both) {
      return (column == columns[0] ? "" : factor->levels[both / width] + ", ") + own->levels[both % width];
    };
    factor = factor_by<int64_t>(
        comm, whole, most, [&](size_t row) { return factor->codes[row] * width + own->codes[row]; }, name_of);
  }
  return factor;
}

std::string checksum_of(Communicator& comm, const Factor& factor, int64_t first_row) {
  uint64_t sum = 0;
  for (const int32_t code : factor.codes) sum += mix(first_row++, code < 0 ? 0 : digest(factor.levels[code]).low);
  return fmt::format("{:016x}", comm.wrapping_sum(sum));
}

}  // namespace aitch
