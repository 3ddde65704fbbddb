#include "index/index_writer.hpp"

#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "index/index_format.hpp"
#include "index/posting_blocks.hpp"
#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "store/metric_file.hpp"

namespace aitch {
namespace {

/// Collective. The copies of each of this rank's distinct rows, with their labels.
std::vector<Entry> make_entries(Communicator& comm, Input& input, const Copies& copies, size_t count,
                                std::span<const EntryFacts> facts) {
  std::vector<Entry> entries(count);
  std::vector<int64_t> rows;
  for (size_t i = 0; i < count; ++i) {
    if (!facts.empty()) entries[i].facts = facts[i];
    for (const int64_t row : copies.rows_of(comm, i)) entries[i].rows.push_back({rows.emplace_back(row), -1});
  }
  if (!input.dataset().has_labels()) return entries;
  std::vector<int32_t> labels(rows.size());
  fetch<int32_t>(comm, input.corpus().row_owners(), input.dataset().labels(), rows, labels);
  auto label = labels.begin();
  for (Entry& entry : entries) {
    for (SavedRow& row : entry.rows) row.label = *label++;
  }
  return entries;
}

/// An entry's number, the byte at which it ends, its record, and that of its sketch.
using EntryRecords = Records<int64_t, int64_t, std::span<const std::byte>, std::span<const std::byte>>;

/// Writes the records of the entries `run`, which have all arrived.
void write_run(BundleWriter& writer, Range run, EntryRecords& arrived) {
  if (run.size() == 0) return;
  std::vector<int64_t> ends(run.size());
  std::vector<std::span<const std::byte>> entries(run.size()), sketches(run.size());
  arrived.for_each([&](int, int64_t number, int64_t end, auto entry, auto sketch) {
    ends[number - run.first] = end;
    entries[number - run.first] = entry;
    sketches[number - run.first] = sketch;
  });
  const auto write_joined = [&](const char* name, int64_t first_byte, int64_t end_byte, const auto& records) {
    Buffer<uint8_t> bytes(end_byte - first_byte);
    auto* next = reinterpret_cast<std::byte*>(bytes.data());
    for (const std::span<const std::byte> record : records) next = std::copy_n(record.data(), record.size(), next);
    if (!bytes.empty()) writer.write<uint8_t>(name, first_byte, bytes);
  };
  write_joined("entries", ends[0] - std::ssize(entries[0]), ends.back(), entries);
  write_joined("sketches", run.first * std::ssize(sketches[0]), run.end * std::ssize(sketches[0]), sketches);
  writer.write<int64_t>("entry_ends", run.first, ends);
}

/// One rank's entries. In each cell they follow those of the lower ranks.
class EntryWriter {
 public:
  /// Collective.
  EntryWriter(Communicator& comm, IndexHead& head, Shard distinct, std::vector<Entry> entries)
      : head_(head), rows_(encode_rows(std::move(distinct.points), distinct.mine)), entries_(std::move(entries)) {
    std::vector<uint32_t> cells(entries_.size());
    if (head.plan) {
      head.plan->encoder.encode(rows_);
      cells = rows_.route(CellRouter(head.plan->centres), rows_.order);
    }
    const size_t cell_count = head.plan ? head.plan->centres.cells.size() : 1;
    InvertedLists lists = make_inverted_lists(comm, cells, cell_count);
    head.cell_starts = std::move(lists.starts);
    numbers_ = std::move(lists.ids);

    std::vector<int64_t> next_bytes(cell_count);
    for (size_t row = 0; row < entries_.size(); ++row) next_bytes[cells[row]] += bytes_of(row);
    std::vector<int64_t> cell_bytes = next_bytes;
    comm.sum_in_place(cell_bytes);
    comm.sum_lower_ranks(next_bytes);
    for (size_t cell = 0; cell < cell_count; ++cell)
      next_bytes[cell] += std::exchange(total_bytes_, total_bytes_ + cell_bytes[cell]);
    for (size_t row = 0; row < entries_.size(); ++row) ends_.push_back(next_bytes[cells[row]] += bytes_of(row));
  }

  void reserve(BundleWriter& writer) const {
    writer.reserve<uint8_t>("entries", total_bytes_);
    writer.reserve<int64_t>("entry_ends", head_.entries);
    if (with_sketches()) writer.reserve<uint8_t>("sketches", head_.entries * sketch_bytes());
  }

  /// Collective. A rank's entries lie in slivers all over the file, so they go to ranks that each write long runs.
  void write(Communicator& comm, BundleWriter& writer, size_t run_bytes) {
    const Partition writers = Partition::even(head_.entries, comm.size());
    const size_t run = divide_up(run_bytes, total_bytes_ / head_.entries);
    std::vector<std::vector<uint32_t>> rounds(divide_up(writers.largest(), run));
    for (const uint32_t row : rows_.order) {
      rounds[(numbers_[row] - writers.of(writers.owner(numbers_[row])).first) / run].push_back(row);
    }
    const Range mine = writers.of(comm.rank());
    for (size_t round = 0; round < rounds.size(); ++round) {
      EntryRecords records(comm);
      for (const uint32_t row : rounds[round]) {
        make_records(row);
        records.post(writers.owner(numbers_[row]), numbers_[row], ends_[row], entry_, sketch_);
      }
      records = records.deliver();
      comm.agree([&] { write_run(writer, batch_at(mine.first + round * run, run, mine.end), records); });
    }
  }

 private:
  bool with_sketches() const { return rows_.scans == Scanned::sketches; }
  int64_t sketch_bytes() const {
    return static_cast<int64_t>(sizeof(index_format::SketchStart) + 2 * rows_.sketches.rows.bins);
  }
  int64_t bytes_of(size_t row) const {
    const PointView point = rows_.points[row];
    return static_cast<int64_t>(sizeof(index_format::EntryStart) + entries_[row].rows.size() * sizeof(SavedRow) +
                                point.indices.size_bytes() +
                                round_up(point.size() * (head_.points_are_rounded() ? 2 : 4), 4));
  }

  void make_records(uint32_t row) {
    const auto& [facts, copies] = entries_[row];
    const PointView point = rows_.points[row];
    const index_format::EntryStart start{0, facts, static_cast<uint32_t>(copies.size()),
                                         static_cast<uint32_t>(point.size())};
    std::span<const std::byte> values = std::as_bytes(point.values);
    if (head_.points_are_rounded()) {
      code_.clear();
      code_.append(point);
      code_.rows.values.resize(round_up(point.size(), 2), 0);
      values = std::as_bytes(std::span(code_.rows.values));
    }
    index_format::make_record(entry_, numbers_[row], std::span(&start, 1), std::span(copies), point.indices, values);
    if (!with_sketches()) return;
    const index_format::SketchStart sketch{0, rows_.sketches.offsets[row], head_.penalty(facts.hubness, true)};
    index_format::make_record(sketch_, numbers_[row], std::span(&sketch, 1), rows_.sketches.rows[row].values);
  }

  const IndexHead& head_;
  EncodedRows rows_;
  std::vector<Entry> entries_;
  Codes code_{rows_.points.bins, rows_.points.sparse};
  std::vector<int64_t> numbers_;
  std::vector<int64_t> ends_;  // of the records, in bytes
  Buffer<std::byte> entry_, sketch_;
  int64_t total_bytes_ = 0;
};

/// Returns the names of the arrays.
template <class T, class Arrays>
std::vector<std::string> add_arrays(BundleWriter& writer, const Arrays& arrays) {
  std::vector<std::string> names;
  for (const auto& [name, values] : arrays) writer.add_replicated<T>("head/" + names.emplace_back(name), values);
  return names;
}

}  // namespace

std::string fingerprint_of(const Metric& metric, const Bins& bins, std::span<const std::string> class_names) {
  return fmt::format("{} {}\n{}\n{}", metric_fingerprint(metric), bins.index_base, fmt::join(bins.names, "\t"),
                     fmt::join(class_names, "\t"));
}

std::vector<float> sample_outlier_scores(const Context& context, const Partition& positions,
                                         std::span<const float> values) {
  constexpr size_t sampled = 10000;
  const std::vector<int64_t> chosen =
      sample_without_replacement(positions.total(), sampled, random_key(context.seed, "index.misfits"));
  const Range mine = positions.of(context.comm.rank());
  std::vector<float> outlier_scores;
  for (const int64_t position : chosen) {
    if (mine.contains(position)) outlier_scores.push_back(values[position - mine.first]);
  }
  outlier_scores = context.comm.concatenate(outlier_scores);
  std::ranges::sort(outlier_scores);
  return outlier_scores;
}

Bundle make_index(const Context& context, Input& input, const Metric& metric, const Copies& copies, Shard distinct,
                  IndexHead head, const Step& step, const AtlasExtras& extras) {
  const auto phase = context.monitor.phase("index");
  Communicator& comm = context.comm;
  const CorpusStatistics& statistics = input.corpus().survey().statistics;
  head.distance = distinct.distance;
  head.point_bins = distinct.points.bins;
  head.sparse = distinct.points.sparse;
  head.entries = distinct.total();
  head.rows = statistics.filled_rows;
  for (const int64_t users : statistics.rows_using_bin) head.used_bins.push_back(users > 0);
  std::vector<Entry> entries = make_entries(comm, input, copies, distinct.mine.size(), extras.facts);
  const PostingBlocks blocks = make_posting_blocks(comm, head, distinct, extras.facts);
  EntryWriter entry_writer(comm, head, std::move(distinct), std::move(entries));

  const Dataset& dataset = input.dataset();
  const NamedArrays arrays = head.stored();
  BundleWriter writer = step.writer("index");
  const Json contents{{"floats", add_arrays<float>(writer, arrays.floats)},
                      {"reals", add_arrays<double>(writer, arrays.reals)},
                      {"integers", add_arrays<int64_t>(writer, arrays.integers)}};
  writer.attribute("contents", contents.dump(), "head");
  writer.attribute("checksum",
                   index_format::checksum_of(arrays, fingerprint_of(metric, dataset.bins, dataset.class_names())),
                   "head");
  add_metric(writer, metric);
  if (dataset.has_labels()) writer.add_replicated_names("class_names", dataset.class_names());
  std::vector<float> anchor_counts;
  std::vector<int32_t> anchor_labels;
  if (extras.anchors != nullptr) {
    anchor_counts = extras.anchors->add_to(writer);
    anchor_labels.assign(extras.anchors->size(), -1);
    if (dataset.has_labels())
      fetch<int32_t>(comm, input.corpus().row_owners(), dataset.labels(), extras.anchors->rows, anchor_labels);
    writer.add_replicated<int32_t>("anchors/labels", anchor_labels);
  }
  if (!extras.batch_key.empty()) writer.attribute("batch_key", extras.batch_key);
  input.describe_rows(writer);
  if (blocks.wanted) {
    writer.add_sharded<uint8_t>("blocks", blocks.records);
    writer.add_sharded<int64_t>("block_ends", blocks.ends);
  }
  entry_writer.reserve(writer);
  writer.open();
  entry_writer.write(comm, writer, context.batch_bytes() / (comm.size() == 1 ? 16 : 4));
  return step.commit(writer, {{"data", input.summary()},
                              {"metric", metric.name},
                              {"labels", input.labels_fingerprint()},
                              {"k", head.k},
                              {"distinct_rows", head.entries},
                              {"cells", head.plan ? head.cell_starts.size() - 1 : 0}});
}

}  // namespace aitch
