
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/settings.hpp"
#include "store/matrix_stream.hpp"
#include "table/bins.hpp"
#include "table/corpus_steps.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/formats/value_type.hpp"
#include "table/input.hpp"

namespace aitch {
namespace {

/// Some rows that passed the filters.
struct Batch {
  Counts counts;
  std::vector<int64_t> source_rows;
  std::vector<std::string> names;
};

template <class T>
std::vector<T> values_at(const std::vector<T>& values, std::span<const int64_t> rows, int64_t first_row) {
  std::vector<T> kept;
  for (const int64_t row : values.empty() ? std::span<const int64_t>() : rows) kept.push_back(values[row - first_row]);
  return kept;
}

/// Streams a table through the filters: once to choose the bins, if need be, once to size the corpus, and once to
/// write it. Everything is collective.
class Conversion {
 public:
  Conversion(const Context& context, Input& input, ConvertSettings filters)
      : context_(context), input_(input), table_(input.dataset()), filters_(filters), corpus_(input.corpus()) {
    choose_bins();
    measure();
  }

  Identity identity() {
    return Identity()
        .set("the command", "convert")
        .set("the data", fmt::format("{:016x}", corpus_.survey().fingerprint))
        .set("the names and labels", fmt::format("{:016x}", names_fingerprint_))
        .set("--expm1", filters_.expm1)
        .set("--min-total", filters_.min_total)
        .set("--min-rows-per-bin", filters_.min_rows_per_bin);
  }

  void write(BundleWriter& writer) {
    with_value_type(value_type_, [&]<class T>(T) { write_as<T>(writer); });
  }

  Json summary() const {
    return {{"rows", kept_rows_.total()},
            {"bins", bins_.count},
            {"sparse", table_.source->sparse()},
            {"classes", labels_.categories.size()},
            {"rows_dropped", table_.source->rows() - kept_rows_.total()},
            {"bins_dropped", table_.bins.count - bins_.count}};
  }

 private:
  /// The rows of a block that meet --where and reach --min-total, with all their bins.
  Batch filter_rows(const Counts& block, int64_t first_row) const {
    Batch batch{Counts(block.bins, block.sparse)};
    batch.counts.reserve(block.values.size());
    std::vector<double> undone;
    for (size_t i = 0; i < block.size(); ++i) {
      if (!input_.is_chosen(first_row + static_cast<int64_t>(i))) continue;
      RowView<double> row = block[i];
      if (filters_.expm1) {
        undone.resize(row.size());
        std::ranges::transform(row.values, undone.begin(), [](double value) { return std::expm1(value); });
        row.values = undone;
        if (std::ranges::any_of(undone, [](double value) { return value > 1e18; })) {
          throw InputError(fmt::format("{}: row {} holds values too large to be logarithms; leave out `expm1`",
                                       table_.source->name(), first_row + i));
        }
      }
      if (filters_.min_total > 0 && std::accumulate(row.values.begin(), row.values.end(), 0.0) < filters_.min_total) {
        continue;
      }
      batch.counts.append(row);
      batch.source_rows.push_back(first_row + static_cast<int64_t>(i));
    }
    return batch;
  }

  void for_each_batch(const std::function<void(Batch&)>& visit) {
    ColumnCursor names(table_.names.get(), table_.my_rows);
    corpus_.for_each_block([&](const Counts& block, int64_t first_row) {
      Batch batch = filter_rows(block, first_row);
      std::vector<std::string> all(block.size());
      std::ranges::generate(all, [&] { return names.next(); });
      batch.names = values_at(all, batch.source_rows, first_row);
      if (bins_.count < block.bins) batch.counts = bin_map_.apply(batch.counts);
      visit(batch);
    });
  }

  void choose_bins() {
    bins_ = table_.bins;
    if (filters_.min_rows_per_bin == 0) return;
    std::vector<int64_t> rows_using(bins_.count);
    corpus_.for_each_block([&](const Counts& block, int64_t first_row) {
      const Counts kept = filter_rows(block, first_row).counts;
      for (size_t i = 0; i < kept.size(); ++i) {
        const RowView<double> row = kept[i];
        for (size_t entry = 0; entry < row.size(); ++entry) rows_using[row.bin(entry)] += row.values[entry] > 0;
      }
    });
    context_.comm.sum_in_place(rows_using);
    bins_ = {};
    for (size_t bin = 0; bin < rows_using.size(); ++bin) {
      const bool kept = rows_using[bin] >= filters_.min_rows_per_bin;
      bin_map_.targets.push_back(kept ? static_cast<int32_t>(source_bins_.size()) : -1);
      if (!kept) continue;
      source_bins_.push_back(static_cast<int64_t>(bin));
      if (!table_.bins.names.empty()) bins_.names.push_back(table_.bins.names[bin]);
      if (!table_.bins.descriptions.empty()) bins_.descriptions.push_back(table_.bins.descriptions[bin]);
      if (!table_.bins.ids.empty()) bins_.ids.push_back(table_.bins.ids[bin]);
    }
    bins_.count = bin_map_.bins = source_bins_.size();
    if (bins_.count == table_.bins.count) bins_.index_base = table_.bins.index_base;
  }

  void measure() {
    Communicator& comm = context_.comm;
    ValueRange range;
    size_t my_rows = 0;
    for_each_batch([&](const Batch& batch) {
      my_rows += batch.source_rows.size();
      my_entries_ += batch.counts.values.size();
      range.add(batch.counts.values);
      for (size_t i = 0; i < batch.names.size(); ++i) {
        const int64_t row = batch.source_rows[i];
        const int32_t label = table_.has_labels() ? table_.labels()[row - table_.my_rows.first] : -1;
        names_fingerprint_ += mix(mix(row, label), digest(batch.names[i]).low);
        longest_name_ = std::max(longest_name_, std::ssize(batch.names[i]));
        if (filters_.min_total > 0) source_rows_.push_back(row);
      }
    });
    kept_rows_ = comm.partition(my_rows);
    if (kept_rows_.total() == 0 || bins_.count < 2) {
      throw InputError(
          fmt::format("the filters leave {} of {} rows and {} of {} bins; lower `min_total` or "
                      "`min_rows_per_bin`",
                      kept_rows_.total(), table_.source->rows(), bins_.count, table_.bins.count));
    }
    value_type_ = ValueRange{!comm.any(!range.fits_uint8), !comm.any(!range.fits_int32), !comm.any(!range.fits_float32)}
                      .narrowest();
    longest_name_ = comm.max(longest_name_);
    if (rows_dropped()) filter_columns();
    if (table_.has_labels()) take_labels();
    names_fingerprint_ = comm.wrapping_sum(names_fingerprint_);
    for (const auto* list : {&bins_.names, &bins_.descriptions, &labels_.categories}) {
      for (const std::string& name : *list) names_fingerprint_ = mix(names_fingerprint_, digest(name).low);
    }
  }

  bool rows_dropped() const { return kept_rows_.total() < table_.source->rows(); }

  void filter_columns() {
    const auto keep = [&](auto& values) { values = values_at(values, source_rows_, table_.my_rows.first); };
    for (RowColumn& column : table_.columns) keep(column.codes), keep(column.numbers), keep(column.texts);
  }

  /// A class may have lost all its rows. Labels that have a name of their own stay a column too.
  void take_labels() {
    labels_ = table_.columns[0];
    if (labels_.name == "labels") table_.columns.erase(table_.columns.begin());
    std::vector<int64_t> sizes(labels_.categories.size()), codes;
    for (const int32_t code : labels_.codes) {
      if (code >= 0) ++sizes[code];
    }
    context_.comm.sum_in_place(sizes);
    std::vector<std::string> used;
    for (size_t code = 0; code < sizes.size(); ++code) {
      codes.push_back(std::ssize(used));
      if (sizes[code] > 0) used.push_back(labels_.categories[code]);
    }
    for (int32_t& code : labels_.codes) code = code < 0 ? -1 : static_cast<int32_t>(codes[code]);
    labels_.categories = std::move(used);
  }

  template <class T>
  void write_as(BundleWriter& writer) {
    MatrixStream<T> matrix(context_.comm, writer, kept_rows_.of(context_.comm.rank()).size(), bins_.count,
                           table_.source->sparse() ? std::optional(my_entries_) : std::nullopt);
    add_bins(writer, bins_);
    if (bins_.count < table_.bins.count) writer.add_replicated<int64_t>("source_bins", source_bins_);
    if (rows_dropped()) writer.add_sharded<int64_t>("source_rows", source_rows_);
    if (table_.has_sample_names) writer.reserve_names("sample_names", kept_rows_.total(), longest_name_);
    if (!labels_.categories.empty()) {
      writer.add_sharded<int32_t>("labels", labels_.codes);
      writer.add_replicated_names("class_names", labels_.categories);
    }
    add_columns(writer, table_.columns);
    writer.open();
    int64_t next_row = kept_rows_.of(context_.comm.rank()).first;
    for_each_batch([&](Batch& batch) {
      if (batch.source_rows.empty()) return;
      Rows<T> narrow(bins_.count, batch.counts.sparse);
      narrow.values.resize(batch.counts.values.size());
      std::ranges::transform(batch.counts.values, narrow.values.begin(), [](double value) { return T(value); });
      narrow.indices = std::move(batch.counts.indices);
      narrow.offsets = std::move(batch.counts.offsets);
      matrix.append(narrow);
      if (table_.has_sample_names) writer.write_names("sample_names", next_row, batch.names);
      next_row += std::ssize(batch.names);
    });
  }

  Context context_;
  const Input& input_;
  Dataset& table_;
  ConvertSettings filters_;
  Corpus& corpus_;

  Bins bins_;  // those kept
  BinMap bin_map_;
  std::vector<int64_t> source_bins_;
  Partition kept_rows_;
  size_t my_entries_ = 0;
  ValueType value_type_ = ValueType::float64;
  int64_t longest_name_ = 0;
  uint64_t names_fingerprint_ = 0;
  std::vector<int64_t> source_rows_;  // of this rank's kept rows, if there is a filter on rows
  RowColumn labels_;
};

}  // namespace

Bundle convert_rows(Store& store, Histograms rows, const ConvertSettings& settings) {
  require_between("min_total", settings.min_total, 0, 1e300);
  require_between("min_rows_per_bin", settings.min_rows_per_bin, 0, 9e18);
  store.claim();
  rows.reading.as_counts = rows.reading.as_counts || settings.expm1;
  Input input(store, rows, {.with_columns = true, .streams_names = true});
  Conversion conversion(store.context(), input, settings);
  const Step step = store.plan(conversion.identity());
  BundleWriter writer = step.writer("corpus");
  conversion.write(writer);
  const Json summary = conversion.summary();
  Bundle corpus = step.commit(writer, summary);

  Monitor& monitor = store.context().monitor;
  const auto count = [&](const char* key) { return summary[key].get<int64_t>(); };
  monitor.say(fmt::format("Wrote {}: {} {} rows of {} bins, {}", corpus.name(), count("rows"),
                          summary["sparse"].get<bool>() ? "sparse" : "dense", count("bins"),
                          count("classes") == 0 ? "with no labels" : fmt::format("in {} classes", count("classes"))));
  if (settings.min_total > 0 || settings.min_rows_per_bin > 0) {
    monitor.say(fmt::format("The filters dropped {} rows and {} bins", count("rows_dropped"), count("bins_dropped")));
  }
  return corpus;
}

}  // namespace aitch
