#include "io/open_table.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "formats/archive.hpp"
#include "formats/companions.hpp"
#include "formats/derived_rows.hpp"
#include "formats/input_file.hpp"
#include "formats/known_layouts.hpp"
#include "formats/text.hpp"
#include "io/bin_choice.hpp"
#include "io/bins.hpp"
#include "io/content_checks.hpp"
#include "io/hdf5_table.hpp"
#include "io/write_lock.hpp"

namespace aitch {
namespace {

std::string scratch_parent(const DatasetOptions& options) {
  return options.scratch_folder.empty() ? std::filesystem::temp_directory_path().string() : options.scratch_folder;
}

/// Calls `read` with a folder in which to unpack the archive at `path`; its messages then name the archive.
void with_unpacking_folder(const DatasetOptions& options, const std::string& path,
                           const std::function<void(const std::string&)>& read) {
  const ScratchFolder folder(scratch_parent(options));
  try {
    read(folder.path());
  } catch (const InputError& error) {
    throw InputError(naming_archive(error.what(), folder.path(), path));
  }
}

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
  const std::string parent = scratch_parent(options);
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
  const auto lists = {&contents.bin_names.names, &contents.bin_names.descriptions,
                      &contents.bin_names.kinds, &contents.warnings,
                      &contents.notes,           &contents.other_columns};
  const auto flags = {&contents.samples_in_columns, &contents.fixed_sides, &contents.known_by_header};
  Message message;
  message.put(SpoolShape{contents.bins, contents.sparse, nonzeros});
  message.put(contents.index_base);
  message.put<int64_t>(contents.layout == nullptr ? -1 : contents.layout - known_layouts().data());
  for (const bool* flag : flags) message.put(*flag);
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
  if (const auto layout = message.take<int64_t>(); layout >= 0) contents.layout = &known_layouts()[layout];
  for (bool* flag : flags) *flag = message.take<bool>();
  for (std::vector<std::string>* list : lists) {
    list->resize(message.take<size_t>());
    for (std::string& text : *list) text = message.take_text();
  }
}

ReadOptions reading_of(const DatasetOptions& options, const std::string& path) {
  ReadOptions reading{path,
                      options.transpose,
                      options.labels,
                      options.header,
                      {},
                      options.setting_prefix,
                      options.as_is,
                      !options.bin_names_file.empty(),
                      options.matrix};
  reading.are_points = options.are_points;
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
  if (format != Format::hdf5 && format != Format::npz && !options.matrix.empty())
    refuse("dataset", "which is not an HDF5 file; leave it out");
  if (format == Format::table) return;
  if (!options.skip_columns.empty()) refuse("skip_columns", "which is not a text table; leave it out");
  if (options.header != "auto") refuse("header", "which is not a text table; leave it out");
  if (!options.labels.empty() && format != Format::hdf5 && format != Format::biom_json && format != Format::qza) {
    refuse("labels", "which has no named columns; leave it out, or give a labels file too");
  }
}

void copy_column(const Column* column, RecordFile& file) {
  if (column == nullptr) return;
  ColumnCursor cursor(column, {0, column->size()});
  for (int64_t row = 0; row < column->size(); ++row) file.append(cursor.next());
}

/// Copies the BIOM table of a QIIME 2 artifact, so that the unpacked file need not outlive this call.
Contents read_artifact(const Context& context, Spool& spool, DatasetOptions options, const std::string& folder) {
  options.path = Archive(options.path).unpack_artifact(folder);
  if (detect_format(options.path) != Format::hdf5) {
    throw InputError(options.path + " holds no BIOM table; give a FeatureTable artifact");
  }
  bool by_columns = false;
  InputTable table = open_hdf5_table(options, {context.memory_bytes}, by_columns);
  if (!table.fixed_sides || by_columns)
    throw InputError(options.path + " holds no BIOM table; give a FeatureTable artifact");
  const RowSource& source = *table.source;
  const size_t step = divide_up(size_t{1} << 17, source.entries() / (source.rows() + 1) + 1);
  for (size_t first = 0; first < source.rows(); first += step) {
    const Counts block = source.read(batch_at(first, step, source.rows()));
    for (size_t i = 0; i < block.size(); ++i) spool.add_row(block[i]);
  }
  copy_column(table.sample_names.get(), spool.names);
  copy_column(table.labels.values.get(), spool.labels);
  spool.finish(source.rows());
  return {.rows = source.rows(),
          .bins = source.bins(),
          .sparse = true,
          .bin_names = {std::move(table.bins.names), std::move(table.bins.descriptions)},
          .samples_in_columns = true,
          .fixed_sides = true};
}

/// Collective.
InputTable open_through_spool(const Context& context, const DatasetOptions& options, Format format,
                              ReadOptions reading) {
  Contents contents;
  int64_t nonzeros = 0;
  const auto spool = share_spool(context, options, [&](Spool& filling) {
    if (format == Format::qza || format == Format::npz) {
      with_unpacking_folder(options, reading.path, [&](const std::string& folder) {
        reading.unpacking_folder = folder;
        contents = format == Format::qza ? read_artifact(context, filling, options, folder)
                                         : read_into(filling, format, reading);
      });
    } else {
      contents = read_into(filling, format, reading);
    }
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
             {spooled_labels(spool), options.path},
             {contents.samples_in_columns, std::move(contents.notes)},
             false,
             contents.fixed_sides,
             contents.layout,
             contents.known_by_header,
             std::move(contents.other_columns),
             std::move(contents.bin_names.kinds)};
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
  BinNames names{std::move(table.bins.names), std::move(table.bins.descriptions), std::move(table.bin_kinds)};
  if (table.raw_indices) {  // the file states no width, so its vocabulary does
    ExpectedBins listed{options.bin_names_file, 0, {}, table.bins.index_base};
    context.comm.agree([&] { listed.count = read_bin_names(options.bin_names_file).names.size(); });
    fit_bins(context, table, &listed, options);
  }
  std::vector<std::string> warnings;
  context.comm.agree([&] {
    const std::string& path = options.bin_names_file;
    const auto apply = [&](const std::string& file) {
      apply_bin_names(file, table.bins.count, names, warnings, format == Format::docword);
    };
    if (!InputFile(path).peek(4).starts_with("PK\3\4")) return apply(path);
    with_unpacking_folder(options, path, [&](const std::string& folder) {
      apply(Archive(path).unpack_artifact(folder));
      for (std::string& warning : warnings) warning = naming_archive(warning, folder, path);
    });
  });
  for (const std::string& warning : warnings) context.monitor.warn(warning);
  table.bins.names = std::move(names.names);
  table.bins.descriptions = std::move(names.descriptions);
  table.bin_kinds = std::move(names.kinds);
}

/// One rule for every format.
void drop_missing_labels(const DatasetOptions& options, LabelColumn& labels) {
  if (options.as_is) return;
  labels.values = without_missing(labels.values);
  std::erase_if(labels.order, is_missing_label);
}

bool is_empty(const Column& labels) {
  ColumnCursor cursor(&labels, {0, labels.size()});
  for (int64_t row = 0; row < labels.size(); ++row) {
    if (!cursor.next().empty()) return false;
  }
  return true;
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
    if (format == Format::array) table.reading.samples_in_columns = options.transpose;
  });
  if (by_columns) table.source = transposed(context, options, *table.source);
  if (!table.source) table = open_through_spool(context, options, format, reading);
  table.bins.owner = options.path;
  table.bins.count = table.source->bins();
  if (!options.bin_names_file.empty()) attach_bin_names(context, options, format, table);
  drop_missing_labels(options, table.labels);
  context.comm.agree([&] { choose_bins(context, options, table); });
  for (const std::string& note : table.reading.notes) context.monitor.note(note);
  warn_of_doubts(context, options, table);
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
    if (format == Format::npz || format == Format::qza) throw InputError(path + " is a zip archive; unzip the labels");
  });
  bool has_names = keys != nullptr;
  std::shared_ptr<const Spool> spool;
  if (format != Format::hdf5) {
    spool = share_spool(context, options, [&](Spool& filling) {
      if (format == Format::array) {
        read_label_array(filling, path);
      } else {
        has_names =
            read_label_table(filling, reading_of(options, path), {table.source->rows(), table.sample_names != nullptr});
      }
      filling.finish(0);
    });
  }
  has_names = context.comm.any(has_names);
  context.comm.agree([&] {
    LabelColumn& labels = table.labels;
    if (spool) {
      labels = {spooled_labels(spool), path};
      keys = spooled_names(spool);
    }
    if (!labels.values) throw InputError(fmt::format("{} holds no labels; give one for each row", path));
    drop_missing_labels(options, labels);
    if (!keys || !table.sample_names) {
      require_length(path, labels.values->size(), true, table.source->rows(), table.source->bins(), options);
      if (!has_names) return;
      return context.monitor.warn(fmt::format(
          "{} names its samples, but {} does not, so labels are matched by position; check that both have one order",
          path, table.source->name()));
    }
    const std::vector<std::string> first_keys = keys->read({0, std::min<int64_t>(keys->size(), 3)});
    const bool names_bins = std::ranges::find_first_of(table.bins.names, first_keys) != table.bins.names.end();
    labels.unmatched =
        fmt::format("{} has no label for any sample of {}: its names are like {}, and the samples' like {}; {}", path,
                    table.source->name(), shown(first_keys), first_few(*table.sample_names),
                    names_bins ? fmt::format("it names the bins, so {} `{}transpose`",
                                             options.transpose ? "leave out" : "use", options.setting_prefix)
                               : "make the names agree, or give the labels alone, one a line");
    if (is_empty(*labels.values)) {
      labels.unmatched = fmt::format("{}: the column of labels is empty; fill it, or choose another with `{}labels`",
                                     path, options.setting_prefix);
    }
    labels.values = joined_by_name(table.sample_names, keys, labels.values, context.batch_bytes() / 16, path);
  });
}

}  // namespace aitch
