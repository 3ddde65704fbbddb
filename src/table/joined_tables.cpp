#include "table/joined_tables.hpp"

#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "core/hash.hpp"
#include "parallel/distributor.hpp"
#include "table/bins.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

/// Files that call their bins by other names would each make clusters of their own.
void check_overlap(Monitor& monitor, const Bins& own, const Bins& earlier, const BinMap& map) {
  const size_t common = own.names.size() - std::ranges::count(map.targets, -1);
  if (own.names.empty() || 2 * common >= std::min(own.names.size(), earlier.names.size())) return;
  const std::string names = fmt::format("it has {}, and they have {}", shown(own.names, 3), shown(earlier.names, 3));
  if (common == 0) {
    throw InputError(
        fmt::format("{} has no bin in common with the files before it: {}; make the names agree", own.owner, names));
  }
  monitor.warn(fmt::format("{} has only {} of its {} bins in common with the files before it: {}", own.owner, common,
                           own.names.size(), names));
}

Bins common_bins(const Context& context, const std::vector<InputTable>& tables, const DatasetOptions& options) {
  if (std::ranges::all_of(tables, &InputTable::raw_indices)) {
    Bins all{"the inputs together", 0, {}, 1};
    for (const InputTable& table : tables) {
      all.index_base = std::min(all.index_base, table.bins.index_base);
      all.count = std::max(all.count, table.bins.count);
    }
    all.count -= std::min<size_t>(all.count, all.index_base);
    return all;
  }
  auto first = std::ranges::find_if(tables, [](const InputTable& table) { return !table.bins.names.empty(); });
  if (first == tables.end()) return std::ranges::find(tables, false, &InputTable::raw_indices)->bins;
  Bins all = first->bins;
  if (!options.align_bins) return all;
  for (const InputTable& table : tables) {
    const Bins& own = table.bins;
    const BinMap map = match_bins(own, all);
    if (options.joins_by_name) check_overlap(context.monitor, own, all, map);
    for (const auto list : {&Bins::descriptions, &Bins::ids}) {
      if ((own.*list).empty() && (all.*list).empty()) continue;
      (all.*list).resize(all.names.size());
      for (size_t bin = 0; bin < own.names.size(); ++bin) {
        if (map.targets[bin] < 0) (all.*list).push_back((own.*list).empty() ? "" : (own.*list)[bin]);
      }
    }
    for (size_t bin = 0; bin < own.names.size(); ++bin) {
      if (map.targets[bin] < 0) all.names.push_back(own.names[bin]);
    }
  }
  all.owner = "the inputs together";
  all.count = all.names.size();
  check_shape(all.owner, 0, static_cast<int64_t>(all.count));
  return all;
}

bool are_distinct(const std::vector<std::string>& texts) {
  return std::set<std::string>(texts.begin(), texts.end()).size() == texts.size();
}

/// The column that `pick` finds in each table, which may be null.
template <class Pick>
NamedColumn joined_column(const std::vector<InputTable>& tables, Pick pick) {
  NamedColumn joined;
  std::vector<ColumnPart> parts;
  for (const InputTable& table : tables) {
    const NamedColumn* own = pick(table);
    parts.push_back({own == nullptr ? nullptr : own->values, table.source->rows()});
    if (own == nullptr || !own->values) continue;
    Heading& heading = joined.heading;
    if (heading.name.empty()) heading = {own->heading.name, own->heading.kind};
    if (heading.kind != own->heading.kind) heading.kind = Heading::Kind::unknown;
    heading.shown |= own->heading.shown;
    heading.separator = std::max(heading.separator, own->heading.separator);
    heading.order.insert(heading.order.end(), own->heading.order.begin(), own->heading.order.end());
  }
  joined.values = concatenated(std::move(parts));
  return joined;
}

std::vector<NamedColumn> joined_columns(const std::vector<InputTable>& tables,
                                        const std::vector<std::string>& sources) {
  std::vector<ColumnPart> parts;
  std::vector<std::string> names;
  for (const InputTable& table : tables) {
    const auto repeat = [source = sources[parts.size()]](Range rows) { return std::vector(rows.size(), source); };
    parts.push_back({std::make_shared<MadeColumn>(table.source->rows(), repeat), table.source->rows()});
    for (const NamedColumn& column : table.columns) {
      if (std::ranges::count(names, column.heading.name) == 0) names.push_back(column.heading.name);
    }
  }
  std::vector<NamedColumn> columns{
      {{.name = source_heading, .kind = Heading::Kind::categories, .order = sources, .shown = true},
       concatenated(std::move(parts))}};
  for (const std::string& name : names) {
    columns.push_back(joined_column(tables, [&](const InputTable& table) {
      const auto own = std::ranges::find(table.columns, name, [](const NamedColumn& one) { return one.heading.name; });
      return own == table.columns.end() ? nullptr : &*own;
    }));
    for (std::string& free = columns.back().heading.name;
         name == source_heading && std::ranges::count(names, free) > 0;) {
      free.insert(0, "own_");
    }
  }
  return columns;
}

/// Collective. For each of this rank's rows, whether a row of another source has its name.
std::vector<uint8_t> find_collisions(Communicator& comm, const Column& names, const Column& sources) {
  struct Named {
    Digest name;
    uint64_t source;
  };
  const Range mine = comm.share(names.size());
  std::vector<Named> rows;
  std::vector<int> judges;
  comm.agree([&] {
    ColumnCursor name(&names, mine), source(&sources, mine);
    for (size_t row = 0; row < mine.size(); ++row) {
      rows.push_back({digest(name.next()), digest(source.next()).low});
      judges.push_back(static_cast<int>(rows.back().name.high % comm.size()));
    }
  });
  const Distributor routes(comm, judges);
  const Buffer<Named> arrived = routes.send<Named>(rows);
  std::vector<uint32_t> order = numbers_in({0, std::ssize(arrived)});
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::tie(arrived[i].name, arrived[i].source); });
  Buffer<uint8_t> verdicts(arrived.size());
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && arrived[order[end]].name == arrived[order[first]].name) ++end;
    for (size_t i = first; i < end; ++i)
      verdicts[order[i]] = arrived[order[first]].source != arrived[order[end - 1]].source;
  }
  std::vector<uint8_t> collides(mine.size());
  routes.reply<uint8_t>(verdicts, collides);
  return collides;
}

/// Collective. Only this rank's rows can be read. A row with no name is called by its number and its source.
std::shared_ptr<const Column> distinct_names(const Context& context, const std::shared_ptr<const Column>& names,
                                             const std::shared_ptr<const Column>& sources) {
  if (!names) return nullptr;
  Communicator& comm = context.comm;
  std::vector<uint8_t> collides = find_collisions(comm, *names, *sources);
  if (const int64_t count = comm.sum(std::ranges::count(collides, 1))) {
    context.monitor.tell(
        fmt::format("the names of {} rows repeat between the files, and get their source added", count));
  }
  return std::make_shared<MadeColumn>(
      names->size(), [=, first = comm.share(names->size()).first, collides = std::move(collides)](Range rows) {
        std::vector<std::string> texts = names->read(rows);
        const std::vector<std::string> files = sources->read(rows);
        for (size_t i = 0; i < texts.size(); ++i) {
          if (!texts[i].empty() && collides.at(rows.first - first + i) == 0) continue;
          texts[i] = fmt::format("{}-{}", texts[i].empty() ? std::to_string(rows.first + i) : texts[i], files[i]);
        }
        return texts;
      });
}

}  // namespace

std::vector<std::string> source_names(std::span<const std::string> paths) {
  namespace fs = std::filesystem;
  std::vector<fs::path> rest;
  std::vector<std::string> stems, names;
  for (const std::string& path : paths) {
    fs::path whole = fs::absolute(path).lexically_normal();
    rest.push_back(whole.has_filename() ? whole : whole.parent_path());
    whole = rest.back().filename();
    stems.push_back(fs::is_directory(path) ? whole : (whole.extension() == ".gz" ? whole.stem() : whole).stem());
  }
  if (are_distinct(stems)) return stems;
  while (std::ranges::all_of(rest, &fs::path::has_filename)) {
    names.clear();
    for (fs::path& path : rest) names.push_back(std::exchange(path, path.parent_path()).filename());
    if (are_distinct(names)) return names;
  }
  for (size_t place = 0; place < stems.size(); ++place) stems[place] += fmt::format("-{}", place + 1);
  return stems;
}

InputTable join_tables(const Context& context, std::vector<InputTable> tables, std::span<const std::string> paths,
                       const DatasetOptions& options) {
  InputTable all{nullptr, common_bins(context, tables, options)};
  all.labels = joined_column(tables, [](const InputTable& table) { return &table.labels; });
  all.columns = joined_columns(tables, source_names(paths));
  std::vector<std::unique_ptr<RowSource>> sources;
  std::vector<ColumnPart> names;
  for (InputTable& table : tables) {
    fit_bins(context, table, &all.bins, options);
    table.bins = {};
    names.push_back({table.sample_names, table.source->rows()});
    sources.push_back(std::move(table.source));
  }
  all.source = concatenated(std::move(sources));
  all.sample_names = distinct_names(context, concatenated(std::move(names)), all.columns[0].values);
  all.labels.origin = all.source->name();
  return all;
}

}  // namespace aitch
