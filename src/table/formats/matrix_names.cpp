// The names of a matrix's samples and bins, from the files beside it.
#include "table/formats/matrix_names.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_companions = 12;  // each is read through

bool heads_names(std::string_view cell) {
  return cell.empty() || names_samples(cell) || names_bins(cell) || suggests_bins(cell) ||
         is_one_of(cell, {"x", "0", "v1", "barcodes", "cells", "cellbarcode", "cellname", "bcwells", "features",
                          "geneids", "symbol", "genesymbol", "ensemblid"});
}

/// Nothing if the file is no list of names, and may be passed over.
std::optional<NameList> measure(const Companion& companion) {
  try {
    NameList list{companion};
    const bool csv = companion.path.ends_with(".csv") || companion.path.ends_with(".csv.gz");
    const char separator = find_dialect(companion.path, false).separator;
    list.separator = csv || separator == '\t' ? separator : '\n';  // in a plain list, names may hold commas
    RecordReader reader(companion.path, list.separator);
    for (bool unnamed = false; reader.next(); ++list.lines) {
      const auto fields = reader.fields();
      if (list.lines == 0) list.may_be_headed = heads_names(fields[0]);
      if (list.lines == 0) unnamed = fields[0].empty();
      if (list.lines == 1 && unnamed && fields.size() > 1 && is_one_of(fields[0], {"0", "1"})) list.column = 1;
    }
    return list;
  } catch (const InputError&) {
    if (companion.standard) throw;
    return std::nullopt;
  }
}

/// 0 if the list cannot name so many; 1 if only by taking a likely heading for a name; else 2.
int fit(const NameList& list, int64_t count) {
  if (list.lines == count) return list.may_be_headed ? 1 : 2;
  return list.lines == count + 1 && list.may_be_headed ? 2 : 0;
}

template <class Visit>
void for_each_name(const NameList& list, int64_t count, Visit visit) {
  RecordReader reader(list.file.path, list.separator);
  if (list.lines > count) reader.next();
  while (reader.next()) {
    const auto fields = reader.fields();
    visit([&](size_t place) {
      return place + list.column < fields.size() ? reader.file().name(fields[place + list.column]) : "";
    });
  }
}

std::string file_name(const NameList& list) { return std::filesystem::path(list.file.path).filename(); }

}  // namespace

MatrixNames::MatrixNames(const ReadOptions& options, int64_t rows, int64_t columns, bool usually_in_columns)
    : options_(options), rows_(rows), columns_(columns) {
  for (const Companion& companion : find_companions(options.path)) {
    if (lists_.size() == most_companions || (options.as_is && !companion.standard)) break;
    if (const auto list = measure(companion)) lists_.push_back(*list);
  }
  const bool standard = !lists_.empty() && lists_[0].file.standard;
  const int by_rows = score(false), by_columns = score(true);
  if (options.transpose) {
    samples_in_columns_ = true;
  } else if (by_rows != by_columns) {
    samples_in_columns_ = by_columns > by_rows;
  } else {
    const auto tells_side = [&](const NameList& list) {
      return list.file.belongs && (list.file.side == Side::samples || list.file.side == Side::bins) &&
             fit(list, rows) > 0;
    };
    const bool undecided = !standard && !usually_in_columns && std::ranges::any_of(lists_, tells_side);
    samples_in_columns_ = standard || usually_in_columns;
    if (undecided) {
      warnings_.push_back(fmt::format(
          "{}: the names beside it fit either way, and its rows are taken as the samples; if samples are the columns, "
          "give `{}transpose`",
          options.path, options.setting_prefix));
    }
  }
  fixed_sides_ = standard && samples_in_columns_;
}

bool MatrixNames::is_for(const NameList& list, bool samples, bool in_columns) {
  if (list.file.side == Side::rows) return samples != in_columns;
  if (list.file.side == Side::columns) return samples == in_columns;
  return (list.file.side == Side::samples) == samples;
}

const NameList* MatrixNames::best(bool samples, bool in_columns) const {
  const auto found = std::ranges::find_if(lists_, [&](const NameList& list) {
    return list.file.belongs && is_for(list, samples, in_columns) &&
           (list.file.standard || fit(list, samples == in_columns ? columns_ : rows_) > 0);
  });
  return found == lists_.end() ? nullptr : &*found;
}

int MatrixNames::score(bool in_columns) const {
  int sum = 0;
  for (const bool samples : {true, false}) {
    if (const NameList* list = best(samples, in_columns)) sum += fit(*list, samples == in_columns ? columns_ : rows_);
  }
  return sum;
}

const NameList* MatrixNames::choose(bool samples, int64_t count, Contents& contents) const {
  const char* side = samples ? "samples" : "bins";
  if (const NameList* list = best(samples, samples_in_columns_)) {
    if (fit(*list, count) == 0) {
      throw InputError(fmt::format("{} has {} names for {} {}; it and the matrix are not from one run", list->file.path,
                                   list->lines, count, side));
    }
    contents.notes.push_back(fmt::format("{}: the {} are its {}, and {} names them", options_.path, side,
                                         samples == samples_in_columns_ ? "columns" : "rows", file_name(*list)));
    return list;
  }
  if (!samples && options_.has_bin_names) return nullptr;
  for (const NameList& list : lists_) {
    if (!is_for(list, samples, samples_in_columns_) || (!list.file.belongs && fit(list, count) == 0)) continue;
    const std::string remedy =
        samples ? "name it as the matrix is named" : fmt::format("give it to `{}bin_names`", options_.setting_prefix);
    contents.warnings.push_back(list.file.belongs
                                    ? fmt::format("{}: its {} have no names, as {} has {} lines for {} of them",
                                                  options_.path, side, file_name(list), list.lines, count)
                                    : fmt::format("{}: its {} have no names; if {} lists them, {}", options_.path, side,
                                                  file_name(list), remedy));
    break;
  }
  return nullptr;
}

void MatrixNames::read(Spool& spool, Contents& contents) const {
  contents.fixed_sides = fixed_sides_;
  contents.warnings.insert(contents.warnings.end(), warnings_.begin(), warnings_.end());
  if (const NameList* list = choose(true, contents.rows, contents)) {
    for_each_name(*list, contents.rows, [&](auto cell) { spool.names.append(cell(0)); });
  }
  const auto bins = static_cast<int64_t>(contents.bins);
  const NameList* list = choose(false, bins, contents);
  if (list == nullptr) return;
  BinNames& found = contents.bin_names;
  for_each_name(*list, bins, [&](auto cell) {
    found.names.emplace_back(cell(0));
    if (list->separator == '\n') return;
    found.descriptions.emplace_back(cell(1));
    found.kinds.emplace_back(cell(2));
  });
}

}  // namespace aitch
