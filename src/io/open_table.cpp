#include "io/open_table.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "formats/companions.hpp"
#include "formats/derived_rows.hpp"
#include "formats/text.hpp"
#include "io/bins.hpp"
#include "io/hdf5_table.hpp"
#include "io/write_lock.hpp"

namespace aitch {
namespace {

/// Collective. The root fills a spool, which every rank can then read. On one machine its files lose their names as
/// soon as all have opened them, so not even a kill leaves them behind; a network file system needs the names.
std::shared_ptr<const Spool> share_spool(const Context& context, const DatasetOptions& options,
                                         const std::function<void(Spool&)>& fill) {
  struct Held {
    std::optional<ScratchFolder> folder;  // on the root
    std::optional<Spool> spool;
  };
  Communicator& comm = context.comm;
  const auto held = std::make_shared<Held>();
  const std::string parent =
      options.scratch_folder.empty() ? std::filesystem::temp_directory_path().string() : options.scratch_folder;
  std::string folder;
  const auto open = [&] { held->spool.emplace(folder, parent, 2 * context.batch_bytes()); };
  comm.agree([&] {
    if (!comm.is_root()) return;
    folder = held->folder.emplace(parent).path();
    open();
  });
  comm.broadcast(folder);
  const auto open_on_the_others = [&] {
    comm.agree([&] {
      if (!comm.is_root()) open();
    });
  };
  const bool one_machine = comm.ranks_on_node() == comm.size();
  if (one_machine) {
    open_on_the_others();
    held->folder.reset();
  }
  comm.agree([&] {
    if (!comm.is_root()) return;
    fill(*held->spool);
    if (!one_machine) held->spool->sync();
  });
  if (!one_machine) open_on_the_others();
  return {held, &*held->spool};
}

/// Collective. The root's contents and count of non-zeros, for all.
void broadcast_contents(Communicator& comm, Contents& contents, int64_t& nonzeros) {
  const auto lists = {&contents.bin_names.names, &contents.bin_names.descriptions, &contents.warnings};
  Message message;
  message.put(SpoolShape{contents.bins, contents.sparse, nonzeros});
  message.put(contents.index_base);
  for (const std::vector<std::string>* list : lists) {
    message.put(list->size());
    for (const std::string& text : *list) message.put_array(text);
  }
  comm.broadcast(message);
  const auto shape = message.take<SpoolShape>();
  contents.bins = shape.bins;
  contents.sparse = shape.sparse;
  nonzeros = shape.nonzeros;
  contents.index_base = message.take<int>();
  for (std::vector<std::string>* list : lists) {
    list->resize(message.take<size_t>());
    for (std::string& text : *list) text = message.take_text();
  }
}

ReadOptions reading_of(const DatasetOptions& options, const std::string& path) {
  ReadOptions reading{path, options.transpose, options.labels, options.header, {}, options.setting_prefix};
  for (std::string_view list : options.skip_columns) {
    for (size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
      comma = list.find(',');
      reading.skip_columns.emplace_back(trimmed(list.substr(0, comma)));
    }
  }
  return reading;
}

void refuse_idle_options(const DatasetOptions& options, Format format) {
  const auto refuse = [&](const char* option, const char* cause) {
    throw InputError(
        fmt::format("`{}{}` does not apply to {}, {}", options.setting_prefix, option, options.path, cause));
  };
  if (format != Format::hdf5 && !options.matrix.empty()) refuse("dataset", "which is not an HDF5 file; leave it out");
  if (format == Format::table) return;
  if (!options.skip_columns.empty()) refuse("skip_columns", "which is not a text table; leave it out");
  if (options.header != "auto") refuse("header", "which is not a text table; leave it out");
  if (!options.labels.empty() && format != Format::hdf5 && format != Format::biom_json) {
    refuse("labels", "which has no named columns; leave it out, or give a labels file too");
  }
}

/// Collective.
InputTable open_through_spool(const Context& context, const DatasetOptions& options, Format format,
                              const ReadOptions& reading) {
  Contents contents;
  int64_t nonzeros = 0;
  const auto spool = share_spool(context, options, [&](Spool& filling) {
    contents = read_into(filling, format, reading);
    nonzeros = filling.nonzeros();
  });
  broadcast_contents(context.comm, contents, nonzeros);
  for (const std::string& warning : contents.warnings) context.monitor.warn(warning);
  InputTable table;
  context.comm.agree([&] {
    table = {spooled_rows(spool, {contents.bins, contents.sparse, nonzeros}, options.path),
             {options.path, contents.bins, std::move(contents.bin_names.names), contents.index_base,
              std::move(contents.bin_names.descriptions)},
             contents.index_base >= 0,
             spooled_names(spool),
             {spooled_labels(spool), options.path}};
  });
  return table;
}

/// Collective. The columns of `source` as rows.
std::unique_ptr<RowSource> transposed(const Context& context, const DatasetOptions& options, const RowSource& source) {
  int64_t nonzeros = 0;
  const auto spool = share_spool(context, options, [&](Spool& filling) {
    const size_t step = divide_up(size_t{1} << 17, source.entries() / (source.rows() + 1) + 1);
    for (size_t first = 0; first < source.rows(); first += step) {
      const Counts block = source.read(batch_at(first, step, source.rows()));
      for (size_t i = 0; i < block.size(); ++i) filling.add_column(first + i, block[i]);
    }
    filling.finish(static_cast<int64_t>(source.bins()));
    nonzeros = filling.nonzeros();
  });
  return spooled_rows(spool, {static_cast<size_t>(source.rows()), true, context.comm.max(nonzeros)}, source.name(),
                      source.advice_on_negatives());
}

/// Collective.
void attach_bin_names(const Context& context, const DatasetOptions& options, Format format, InputTable& table) {
  BinNames names{std::move(table.bins.names), std::move(table.bins.descriptions)};
  if (table.raw_indices) {  // the file states no width, so its vocabulary does
    ExpectedBins listed{options.bin_names_file, 0, {}, table.bins.index_base};
    context.comm.agree([&] { listed.count = read_bin_names(options.bin_names_file).names.size(); });
    fit_bins(context, table, &listed, options);
  }
  std::vector<std::string> warnings;
  context.comm.agree(
      [&] { apply_bin_names(options.bin_names_file, table.bins.count, names, warnings, format == Format::docword); });
  for (const std::string& warning : warnings) context.monitor.warn(warning);
  table.bins.names = std::move(names.names);
  table.bins.descriptions = std::move(names.descriptions);
}

std::string first_few(const Column& names) { return shown(names.read({0, std::min<int64_t>(names.size(), 3)})); }

}  // namespace

InputTable open_table(const Context& context, const DatasetOptions& all_options) {
  DatasetOptions options = all_options;
  if (!options.labels_file.empty()) options.labels.clear();  // it names a column of that file
  InputTable table;
  Format format{};
  ReadOptions reading;
  bool by_columns = false;
  context.comm.agree([&] {
    reading = reading_of(options, matrix_file_of(options.path));
    format = detect_format(reading.path);
    refuse_idle_options(options, format);
    if (format == Format::hdf5)
      table = open_hdf5_table(options, {context.memory_bytes, static_cast<size_t>(context.comm.ranks_in_process())},
                              by_columns);
    if (format == Format::array) table.source = open_array_in_place(reading);
  });
  if (by_columns) table.source = transposed(context, options, *table.source);
  if (!table.source) table = open_through_spool(context, options, format, reading);
  table.bins.owner = options.path;
  table.bins.count = table.source->bins();
  if (!options.bin_names_file.empty()) attach_bin_names(context, options, format, table);
  return table;
}

void attach_labels_file(const Context& context, const DatasetOptions& options, InputTable& table) {
  const std::string& path = options.labels_file;
  if (path.empty()) return;
  Format format{};
  std::shared_ptr<const Column> keys;
  context.comm.agree([&] {
    format = detect_format(path);
    if (format == Format::hdf5) table.labels = open_hdf5_labels(options, keys);
  });
  std::shared_ptr<const Spool> spool;
  if (format != Format::hdf5) {
    spool = share_spool(context, options, [&](Spool& filling) {
      if (format == Format::array) {
        read_label_array(filling, path);
      } else {
        read_label_table(filling, reading_of(options, path), {table.source->rows(), table.sample_names != nullptr});
      }
      filling.finish(0);
    });
  }
  context.comm.agree([&] {
    LabelColumn& labels = table.labels;
    if (spool) {
      labels = {spooled_labels(spool), path};
      keys = spooled_names(spool);
    }
    if (!labels.values) throw InputError(fmt::format("{} holds no labels; give one for each row", path));
    if (!keys || !table.sample_names) {
      return require_length(path, labels.values->size(), true, table.source->rows(), table.source->bins(), options);
    }
    const std::vector<std::string> first_keys = keys->read({0, std::min<int64_t>(keys->size(), 3)});
    const bool names_bins = std::ranges::find_first_of(table.bins.names, first_keys) != table.bins.names.end();
    labels.unmatched =
        fmt::format("{} has no label for any sample of {}: its names are like {}, and the samples' like {}; {}", path,
                    table.source->name(), shown(first_keys), first_few(*table.sample_names),
                    names_bins ? fmt::format("it names the bins, so {} `{}transpose`",
                                             options.transpose ? "leave out" : "use", options.setting_prefix)
                               : "make the names agree, or give the labels alone, one a line");
    labels.values = joined_by_name(table.sample_names, keys, labels.values, context.batch_bytes() / 16, path);
  });
}

void warn_if_logged(const Context& context, const RowSource& source) {
  bool logged = false;
  context.comm.agree([&] {
    if (!context.comm.is_root() || source.rows() == 0) return;
    const int64_t rows = std::clamp<int64_t>((1 << 18) / (source.entries() / source.rows() + 1), 3, 32);
    logged = looks_logged(source.read({0, std::min(rows, source.rows())}));
  });
  if (!context.comm.any(logged)) return;
  context.monitor.warn(
      fmt::format("{}: the values do not look like counts, but like log(1 + x) of them; give the raw counts, or undo "
                  "the logarithm with aitch convert --expm1",
                  source.name()));
}

}  // namespace aitch
