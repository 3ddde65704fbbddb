#include "io/content_checks.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "formats/derived_rows.hpp"
#include "formats/doubts.hpp"
#include "formats/text.hpp"

namespace aitch {
namespace {

constexpr int64_t sampled_values = 1 << 18;
constexpr int64_t compared_names = 1 << 17;

Range first_rows(const RowSource& source, int64_t fewest, int64_t most) {
  return {0,
          std::min(source.rows(), std::clamp(sampled_values / (source.entries() / source.rows() + 1), fewest, most))};
}

/// Collective. The root's warnings, for all.
void warn_from_root(const Context& context, const std::function<std::vector<std::string>()>& find) {
  Message message;
  context.comm.agree([&] {
    if (!context.comm.is_root()) return;
    for (const std::string& warning : find()) message.put_array(warning);
  });
  context.comm.broadcast(message);
  while (message.has_more()) context.monitor.warn(message.take_text());
}

}  // namespace

bool starts_logged(const RowSource& source) {
  return source.rows() > 0 && looks_logged(source.read(first_rows(source, 3, 32)));
}

void warn_if_logged(const Context& context, const RowSource& source, bool in_file) {
  warn_from_root(context, [&]() -> std::vector<std::string> {
    if (!starts_logged(source)) return {};
    const std::string elsewhere = in_file ? source.advice_on_negatives() : "";
    return {fmt::format(
        "{}: the values do not look like counts, but like log(1 + x) of them; give the raw counts, or undo the "
        "logarithm with {}{}{}",
        source.name(), in_file ? "aitch convert --expm1" : "expm1", elsewhere.empty() ? "" : ". ", elsewhere)};
  });
}

void warn_of_doubts(const Context& context, const DatasetOptions& options, const InputTable& table) {
  const RowSource& source = *table.source;
  if (table.is_own || table.raw_indices || options.are_points || source.rows() == 0) return;
  warn_from_root(context, [&] {
    const Range rows = first_rows(source, 6, 200);
    const std::vector<std::string> names =
        table.sample_names ? table.sample_names->read(rows) : std::vector<std::string>();
    const bool in_file = options.table == nullptr;
    const std::string turning = !in_file
                                    ? "if it lies the other way round, transpose it"
                                    : fmt::format("if it lies the other way round, {} `{}transpose`",
                                                  options.transpose ? "leave out" : "give", options.setting_prefix);
    std::vector<std::string> doubts = doubts_about({source.read(rows), rows.end == source.rows(), names,
                                                    table.bins.names, table.fixed_sides ? "" : turning, in_file});
    for (std::string& doubt : doubts) doubt = fmt::format("{}: {}", options.path, doubt);
    return doubts;
  });
}

void warn_of_repeated_names(const Context& context, const InputTable& table, bool joined) {
  if (!table.sample_names || table.is_own) return;
  Communicator& comm = context.comm;
  const int64_t rows = table.sample_names->size();
  const auto for_my_names = [&](auto visit) {
    comm.agree([&] {
      ColumnCursor cursor(table.sample_names.get(), comm.share(rows));
      for (size_t left = comm.share(rows).size(); left > 0; --left) {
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
