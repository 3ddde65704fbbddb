#include "table/open_table.hpp"

#include <filesystem>

#include <fmt/core.h>

#include <deque>
#include "store/leftovers.hpp"
#include "table/bin_choice.hpp"
#include "table/bins.hpp"
#include "table/content_checks.hpp"
#include "table/formats/archive.hpp"
#include "table/formats/companions.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/formats/input_file.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/portions.hpp"
#include "table/formats/text.hpp"
#include "table/hdf5_table.hpp"
#include "table/spooling.hpp"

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

ReadOptions reading_of(const DatasetOptions& options, const std::string& path) {
  ReadOptions reading{
      path,          options.transpose,          options.labels, options.header, {}, options.setting_prefix,
      options.as_is, !options.bin_names.empty(), options.dataset};
  reading.are_points = options.are_points;
  for (const std::string& list : options.skip_columns) {
    std::ranges::move(split_at_commas(list), std::back_inserter(reading.skip_columns));
  }
  return reading;
}

void refuse_idle_options(const DatasetOptions& options, Format format) {
  const auto refuse = [&](const char* option, const char* cause) {
    throw InputError(
        fmt::format("`{}{}` does not apply to {}, {}", options.setting_prefix, option, options.path, cause));
  };
  if (format != Format::hdf5 && format != Format::npz && !options.dataset.empty())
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
  source.scan({0, source.rows()}, [&](const Counts& block, int64_t) {
    for (size_t i = 0; i < block.size(); ++i) spool.add_row(block[i]);
  });
  copy_column(table.sample_names.get(), spool.names);
  copy_column(table.labels.values.get(), spool.labels);
  const Sheet facts = sheet_of_columns(options.path, nullptr, table.columns);
  facts.for_each_entry([&](int64_t, std::span<const std::string_view> cells) {
    spool.add_facts(std::vector<std::string>(cells.begin(), cells.end()));
  });
  std::vector<std::string> headings;
  for (const Heading& heading : facts.headings) headings.push_back(heading.name);
  spool.finish(source.rows());
  return {.rows = source.rows(),
          .bins = source.bins(),
          .sparse = true,
          .bin_names = {std::move(table.bins.names), std::move(table.bins.descriptions)},
          .samples_in_columns = true,
          .fixed_sides = true,
          .facts = std::move(headings),
          .nonzeros = spool.nonzeros()};
}

InputTable spooled_table(const DatasetOptions& options, Format format, Spooling::Spooled spooled) {
  const Spools& columns = spooled.columns;
  Contents contents = std::move(spooled.contents);
  InputTable table = {spooled_rows(spooled.rows, {contents.bins, contents.sparse, contents.nonzeros}, options.path),
                      {options.path, contents.bins, std::move(contents.bin_names.names), contents.index_base,
                       std::move(contents.bin_names.descriptions)},
                      contents.index_base >= 0,
                      spooled_names(columns),
                      {{}, spooled_labels(columns), options.path},
                      {},
                      {contents.samples_in_columns, std::move(contents.notes)},
                      false,
                      contents.fixed_sides,
                      contents.layout,
                      contents.known_by_header,
                      std::move(contents.other_columns),
                      std::move(contents.bin_names.kinds)};
  table.warnings = std::move(contents.warnings);
  for (const std::string& name : contents.facts) {
    const Heading heading{.name = name, .separator = format == Format::table ? '\t' : '\0'};
    table.columns.push_back({heading, spooled_facts(columns, table.columns.size()), options.path});
    if (format == Format::biom_json && name == options.labels) table.labels = table.columns.back();
  }
  return table;
}

/// Collective.
void attach_bin_names(const Context& context, const DatasetOptions& options, Format format, InputTable& table) {
  BinNames names{std::move(table.bins.names), std::move(table.bins.descriptions), std::move(table.bin_kinds)};
  if (table.raw_indices) {  // the file states no width, so its vocabulary does
    Bins listed{options.bin_names, 0, {}, table.bins.index_base};
    context.comm.agree([&] { listed.count = read_bin_names(options.bin_names).names.size(); });
    fit_bins(context, table, &listed, options);
  }
  std::vector<std::string> warnings;
  context.comm.agree([&] {
    const std::string& path = options.bin_names;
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

/// Collective. One name can mean another file on each node.
void require_same_shape(Communicator& comm, const RowSource& source) {
  const auto bins = static_cast<int64_t>(source.bins());
  std::array least{source.rows(), bins, source.entries(), -source.rows(), -bins, -source.entries()};
  comm.min_in_place(least);
  if (least[0] == -least[3] && least[1] == -least[4] && least[2] == -least[5]) return;
  throw InputError(
      fmt::format("{} is not the same table on all ranks; put it where all of them see one file", source.name()));
}

/// The matrix that the options name, as they say that it lies. One that cannot be read by rows goes through a spool,
/// and several of those can be filled at once.
class Opening {
 public:
  /// Collective. Up to `most_fillers` ranks will fill the spool, from `first_filler` on.
  Opening(const Context& context, DatasetOptions given, int first_filler, int most_fillers)
      : options(std::move(given)), context_(context) {
    int64_t bytes = 0;  // that can be read in portions
    context.comm.agree([&] {
      reading_ = reading_of(options, matrix_file_of(options.path));
      format_ = detect_format(reading_.path);
      refuse_idle_options(options, format_);
      if (format_ == Format::hdf5)
        table_ = open_hdf5_table(options, {context.memory_bytes, static_cast<size_t>(context.comm.ranks_in_process())},
                                 by_columns_);
      if (format_ == Format::array) table_.source = open_array_in_place(reading_);
      if (format_ == Format::array) table_.reading.samples_in_columns = options.transpose;
      if (has_portions(format_)) bytes = static_cast<int64_t>(std::filesystem::file_size(reading_.path));
      if (by_columns_) bytes = table_.source->entries();
    });
    if (table_.source) require_same_shape(context.comm, *table_.source);
    if (table_.source && !by_columns_) return;
    // Every rank opens each portion's files.
    constexpr int most_portions = 16;
    const auto portions = context.comm.min(bytes / static_cast<int64_t>(context.batch_bytes() / 4));
    fillers_ = static_cast<int>(std::clamp<int64_t>(portions, 1, std::min(most_fillers, most_portions)));
    spooling_.emplace(context, scratch_parent(options), first_filler, fillers_, [this](Spool& spool, Portion portion) {
      return by_columns_ ? transpose_into(spool, portion) : parse_into(spool, portion);
    });
  }
  Opening(const Opening&) = delete;
  Opening& operator=(const Opening&) = delete;

  const DatasetOptions options;

  int fillers() const { return fillers_; }

  /// Not collective, and all ranks call it.
  void fill() {
    if (spooling_) spooling_->fill();
  }

  /// Collective.
  InputTable finish() {
    Communicator& comm = context_.comm;
    if (spooling_) {
      Spooling::Spooled spooled = spooling_->finish();
      if (spooled.rows.size() > 1)
        context_.monitor.note(fmt::format("{} was read in {} portions at once", options.path, spooled.rows.size()));
      comm.agree([&] {
        if (by_columns_) {
          table_.source = spooled_rows(spooled.rows, {spooled.contents.bins, true, spooled.contents.nonzeros},
                                       table_.source->name(), table_.source->advice_on_negatives());
        } else {
          table_ = spooled_table(options, format_, std::move(spooled));
        }
      });
    }
    table_.bins.owner = options.path;
    table_.bins.count = table_.source->bins();
    if (!options.bin_names.empty()) attach_bin_names(context_, options, format_, table_);
    comm.agree([&] { choose_bins(context_, options, table_); });
    table_.may_turn = format_ == Format::table && !table_.fixed_sides && !options.transpose && !options.as_is &&
                      options.labels.empty() && options.skip_columns.empty() && !options.are_points;
    return std::move(table_);
  }

 private:
  Contents transpose_into(Spool& spool, Portion portion) const {
    const RowSource& source = *table_.source;
    source.scan(Partition::even(source.rows(), portion.count).of(portion.index),
                [&](const Counts& block, int64_t first) {
                  for (size_t i = 0; i < block.size(); ++i) spool.add_column(first + i, block[i]);
                });
    Contents contents{.rows = static_cast<int64_t>(source.bins()), .bins = static_cast<size_t>(source.rows())};
    finish_spool(spool, contents, portion);
    return contents;
  }

  Contents parse_into(Spool& spool, Portion portion) {
    Contents contents;
    reading_.portion = portion;
    const auto parse = [&](const std::string& folder) {
      reading_.unpacking_folder = folder;
      contents = format_ == Format::qza ? read_artifact(context_, spool, options, folder)
                                        : read_into(spool, format_, reading_);
    };
    format_ == Format::qza || format_ == Format::npz ? with_unpacking_folder(options, reading_.path, parse) : parse("");
    return contents;
  }

  const Context& context_;
  InputTable table_;
  Format format_{};
  ReadOptions reading_;
  bool by_columns_ = false;
  int fillers_ = 0;
  std::optional<Spooling> spooling_;
};

/// Collective.
InputTable open_as_given(const Context& context, const DatasetOptions& options) {
  Opening opening(context, options, 0, context.comm.size());
  context.comm.agree([&] { opening.fill(); });
  return opening.finish();
}

/// Collective. Opens the table again if it plainly lies the other way, or has its counts elsewhere.
InputTable settled(const Context& context, DatasetOptions options, InputTable table) {
  if (const std::string sign = table.may_turn ? sign_of_turning(context, table) : ""; !sign.empty()) {
    context.monitor.tell(fmt::format(
        "{} is transposed, to have a sample in each column, since {}; `as_is` switches this off", options.path, sign));
    options.transpose = true;
    table = open_as_given(context, options);
  }
  if (const std::string layer = table.layer_of_counts; !layer.empty() && options.dataset.empty()) {
    if (const std::string fault = fault_of_values(context, options, table); !fault.empty()) {
      context.monitor.tell(fmt::format("{}: X holds {}, so the counts are taken from /{}", options.path, fault, layer));
      options.dataset = layer;
      table = open_as_given(context, options);
    }
  }
  for (const std::string& note : table.reading.notes) context.monitor.note(note);
  for (const std::string& warning : table.warnings) context.monitor.warn(warning);
  for (const std::string& correction : table.corrections) context.monitor.tell(correction);
  restore_counts(context, options, table);
  warn_of_doubts(context, options, table);
  return table;
}

}  // namespace

std::vector<InputTable> open_tables(const Context& context, DatasetOptions options,
                                    std::span<const std::string> paths) {
  if (!options.labels_file.empty()) options.labels.clear();  // it names a column of that file
  std::deque<Opening> openings;
  for (int filler = 0; const std::string& path : paths) {
    if (path.empty()) throw InputError("the name of the file is empty");
    options.path = path;
    const auto share = static_cast<int>(std::max<size_t>(context.comm.size() / paths.size(), 1));
    filler = (filler + openings.emplace_back(context, options, filler, share).fillers()) % context.comm.size();
  }
  context.comm.agree([&] {
    for (Opening& opening : openings) opening.fill();
  });
  std::vector<InputTable> tables;
  for (; !openings.empty(); openings.pop_front())
    tables.push_back(settled(context, openings[0].options, openings[0].finish()));
  return tables;
}

}  // namespace aitch
