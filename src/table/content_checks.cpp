#include "table/content_checks.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "table/corpus.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/formats/doubts.hpp"
#include "table/formats/logarithms.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr int64_t compared_names = 1 << 17;

/// Collective. What the root finds, for all.
std::vector<std::string> found_by_root(Communicator& comm, const std::function<std::vector<std::string>()>& find) {
  Message message;
  comm.agree([&] {
    if (!comm.is_root()) return;
    for (const std::string& text : find()) message.put_array(text);
  });
  std::vector<std::string> texts;
  for (comm.broadcast(message); message.has_more();) texts.push_back(message.take_text());
  return texts;
}

struct ValueVerdict {
  double base = 0;  // of certain logarithms
  bool likely_logarithms = false, negative = false;
};

/// Collective. The table's first rows, with their names, for the root to judge. Ranks may each have their own.
struct FirstRows {
  FirstRows(Communicator& comm, const InputTable& table, int64_t fewest)
      : range(first_rows(*table.source, fewest, 200)) {
    const std::vector<int64_t> cuts = table.source->rank_cuts();
    Range mine = comm.is_root() ? range : Range();
    if (!cuts.empty()) mine = {std::min(cuts[comm.rank()], range.end), std::min(cuts[comm.rank() + 1], range.end)};
    counts = Counts(table.source->bins(), table.source->sparse());
    comm.agree([&] {
      if (mine.size() > 0) counts = table.source->read(mine);
      if (mine.size() > 0 && table.sample_names && cuts.empty()) names = table.sample_names->read(mine);
    });
    if (!cuts.empty()) counts = comm.concatenate_rows(counts);
  }

  Range range;
  Counts counts;
  std::vector<std::string> names;
};

/// Collective. The first rows may all be empty droplets, so some from further on are seen too.
ValueVerdict judge_values(const Context& context, const DatasetOptions& options, const InputTable& table) {
  const RowSource& source = *table.source;
  if (options.are_points || options.as_counts || source.rows() == 0) return {};
  std::vector<ValueVerdict> verdict;
  Counts rows = FirstRows(context.comm, table, 8).counts;
  context.comm.agree([&] {
    if (!context.comm.is_root()) return;
    if (std::ranges::count(rows.values, 0.0) == std::ssize(rows.values) && source.rank_cuts().empty()) {
      rows = source.read(batch_at(source.rows() / 2, rows.size(), source.rows()));
    }
    verdict.push_back({certain_base(rows).value_or(0), resemble_logarithms(rows, table.says_logged),
                       std::ranges::any_of(rows.values, [](double value) { return value < 0; })});
  });
  return context.comm.concatenate(verdict)[0];
}

}  // namespace

std::string fault_of_values(const Context& context, const DatasetOptions& options, const InputTable& table) {
  const ValueVerdict verdict = judge_values(context, options, table);
  return verdict.negative ? "negative values" : verdict.base > 0 || verdict.likely_logarithms ? "logarithms" : "";
}

void restore_counts(const Context& context, const DatasetOptions& options, InputTable& table) {
  const ValueVerdict verdict = judge_values(context, options, table);
  if (verdict.base > 0) {
    context.monitor.tell(fmt::format(
        "{} holds {}(1 + x) of counts, so that logarithm is undone; `as_counts` takes the values as they are",
        options.path,
        verdict.base == 2    ? "log2"
        : verdict.base == 10 ? "log10"
                             : "log"));
    table.source = with_rows_edited(
        std::move(table.source),
        [base = verdict.base](int64_t, auto /*bins*/, std::span<double> values) { undo_logarithms(values, base); });
  } else if (verdict.likely_logarithms) {
    const std::string elsewhere = options.table == nullptr ? table.source->advice_on_negatives() : "";
    throw InputError(fmt::format(
        "{}: the values look like logarithms, which would be misread as counts, and aitch cannot tell how to undo "
        "them. Give the raw counts, or undo log(1 + x) with {}. {}{}If they are amounts as they stand, give "
        "`as_counts`",
        options.path, options.table == nullptr ? "aitch convert --expm1" : "numpy.expm1", elsewhere,
        elsewhere.empty() ? "" : " "));
  }
}

std::string sign_of_turning(const Context& context, const InputTable& table) {
  if (!table.sample_names || table.source->rows() == 0) return {};
  return found_by_root(context.comm, [&] {
    return std::vector{
        sure_sign_of_turning(table.sample_names->read(batch_at(0, 200, table.source->rows())), table.bins.names)};
  })[0];
}

void warn_of_doubts(const Context& context, const DatasetOptions& options, const InputTable& table) {
  const RowSource& source = *table.source;
  if (table.is_own || table.raw_indices || options.are_points || source.rows() == 0) return;
  FirstRows first(context.comm, table, 6);
  const std::vector<std::string> warnings = found_by_root(context.comm, [&] {
    const bool in_file = options.table == nullptr;
    const std::string turning = !in_file
                                    ? "if it lies the other way round, transpose it"
                                    : fmt::format("if it lies the other way round, {} `{}transpose`",
                                                  options.transpose ? "leave out" : "give", options.setting_prefix);
    std::vector<std::string> doubts =
        doubts_about({std::move(first.counts), first.range.end == source.rows(), first.names, table.bins.names,
                      table.fixed_sides ? "" : turning, in_file});
    for (std::string& doubt : doubts) doubt = fmt::format("{}: {}", options.path, doubt);
    return doubts;
  });
  for (const std::string& warning : warnings) context.monitor.warn(warning);
}

void warn_of_repeated_names(const Context& context, const InputTable& table, bool joined) {
  if (!table.sample_names || table.is_own) return;
  Communicator& comm = context.comm;
  const int64_t rows = table.sample_names->size();
  const auto for_my_names = [&](auto visit) {
    comm.agree([&] {
      const Range own = row_owners_of(*table.source, comm).of(comm.rank());
      ColumnCursor cursor(table.sample_names.get(), own);
      for (size_t left = own.size(); left > 0; --left) {
        if (const std::string name = cursor.next(); !name.empty()) visit(name, digest(name).low);
      }
    });
  };
  // Chosen by their hashes, so that equal names are compared or passed over together.
  const uint64_t one_in = rows / compared_names + 1;
  std::vector<uint64_t> mine;
  for_my_names([&](const std::string&, uint64_t hash) {
    if (hash % one_in == 0 && mine.size() < 2 * compared_names) mine.push_back(hash);
  });
  std::vector<uint64_t> hashes = comm.concatenate(mine);
  std::ranges::sort(hashes);
  const auto repeated = std::ranges::adjacent_find(hashes);
  if (repeated == hashes.end()) return;
  std::string example;
  for_my_names([&](const std::string& name, uint64_t hash) {
    if (hash == *repeated) example = name;
  });
  Message message;
  message.put_array(example);
  for (Message& theirs : comm.all_gather(std::move(message))) example = std::max(example, theirs.take_text());
  const std::string finding = fmt::format("{}: sample names repeat, such as {}", table.source->name(), shown(example));
  const size_t repeats = hashes.end() - std::unique(hashes.begin(), hashes.end());
  if (!joined && repeats <= hashes.size() / rare_repeats) return context.monitor.note(finding);
  context.monitor.warn(finding +
                       ", so labels and results cannot tell those samples apart; make the names unique, or if this is "
                       "a long table, head its columns 'sample', 'bin' and 'count'");
}

}  // namespace aitch
