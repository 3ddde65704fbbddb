#include "api/index_writer.hpp"

#include <cstring>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/index_format.hpp"
#include "io/metric_file.hpp"
#include "kernels/random.hpp"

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
  fetch<int32_t>(comm, input.corpus().row_owners(), input.dataset().labels, rows, labels);
  auto label = labels.begin();
  for (Entry& entry : entries) {
    for (SavedRow& row : entry.rows) row.label = *label++;
  }
  return entries;
}

/// Records on their way to a dataset of bytes.
class RecordRun {
 public:
  template <class... Parts>
  void add(int64_t entry, Parts... parts) {
    const size_t first = bytes_.size();
    bytes_.resize(first + (parts.size_bytes() + ...));
    std::byte* next = &bytes_[first];
    ((next = std::copy_n(std::as_bytes(parts).data(), parts.size_bytes(), next)), ...);
    const uint64_t checksum = index_format::checksum_of(std::span(bytes_).subspan(first), entry);
    std::memcpy(&bytes_[first], &checksum, sizeof checksum);
  }

  int64_t size() const { return std::ssize(bytes_); }

  void write(ResultWriter& writer, const std::string& name, int64_t first_byte) {
    if (!bytes_.empty())
      writer.write<uint8_t>(name, first_byte, {reinterpret_cast<const uint8_t*>(bytes_.data()), bytes_.size()});
    bytes_.clear();
  }

 private:
  Buffer<std::byte> bytes_;
};

/// One rank's entries. In each cell they follow those of the lower ranks, so they are written from where they are.
class EntryWriter {
 public:
  /// Collective.
  EntryWriter(Communicator& comm, IndexHead& head, Shard distinct, std::vector<Entry> entries)
      : head_(head),
        rows_(encode_rows(std::move(distinct.points), distinct.mine)),
        entries_(std::move(entries)),
        cells_(entries_.size()) {
    if (head.plan) {
      head.plan->encoder.encode(rows_);
      cells_ = rows_.route(CellRouter(head.plan->centres), rows_.order);
    }
    const size_t cell_count = head.plan ? head.plan->centres.cells.size() : 1;
    InvertedLists lists = make_inverted_lists(comm, cells_, cell_count);
    head.cell_starts = std::move(lists.starts);
    numbers_ = std::move(lists.ids);

    next_bytes_.resize(cell_count);
    for (size_t row = 0; row < entries_.size(); ++row) next_bytes_[cells_[row]] += bytes_of(row);
    std::vector<int64_t> cell_bytes = next_bytes_;
    comm.sum_in_place(cell_bytes);
    comm.sum_lower_ranks(next_bytes_);
    for (size_t cell = 0; cell < cell_count; ++cell)
      next_bytes_[cell] += std::exchange(total_bytes_, total_bytes_ + cell_bytes[cell]);
  }

  void reserve(ResultWriter& writer) const {
    writer.reserve<uint8_t>("entries", total_bytes_);
    writer.reserve<int64_t>("entry_ends", head_.entries);
    if (with_sketches()) writer.reserve<uint8_t>("sketches", head_.entries * sketch_bytes());
  }

  void write(ResultWriter& writer, int64_t most_bytes) {
    std::vector<uint32_t> order = rows_.order;
    std::ranges::sort(order, {}, [&](uint32_t row) { return numbers_[row]; });
    RecordRun entries, sketches;
    std::vector<int64_t> ends;
    for (size_t i = 0; i < order.size(); ++i) {
      const uint32_t row = order[i], cell = cells_[row];
      add_records(row, entries, sketches);
      ends.push_back(next_bytes_[cell] += bytes_of(row));
      if (i + 1 < order.size() && numbers_[order[i + 1]] == numbers_[row] + 1 && entries.size() < most_bytes) continue;
      const int64_t first = numbers_[row] + 1 - std::ssize(ends);
      entries.write(writer, "entries", ends.back() - entries.size());
      sketches.write(writer, "sketches", first * sketch_bytes());
      writer.write<int64_t>("entry_ends", first, ends);
      ends.clear();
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

  void add_records(uint32_t row, RecordRun& entries, RecordRun& sketches) {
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
    entries.add(numbers_[row], std::span(&start, 1), std::span(copies), point.indices, values);
    if (!with_sketches()) return;
    const index_format::SketchStart sketch{0, rows_.sketches.offsets[row], head_.penalty(facts.crowding, true)};
    sketches.add(numbers_[row], std::span(&sketch, 1), rows_.sketches.rows[row].values);
  }

  const IndexHead& head_;
  EncodedRows rows_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> cells_;
  Codes code_{rows_.points.bins, rows_.points.sparse};
  std::vector<int64_t> numbers_;
  std::vector<int64_t> next_bytes_;  // where this rank's next record of each cell goes
  int64_t total_bytes_ = 0;
};

/// Returns the names of the arrays.
template <class T, class Arrays>
std::vector<std::string> add_arrays(ResultWriter& writer, const Arrays& arrays) {
  std::vector<std::string> names;
  for (const auto& [name, values] : arrays) writer.add_replicated<T>("head/" + names.emplace_back(name), values);
  return names;
}

}  // namespace

std::string fingerprint_of(const Metric& metric, const ExpectedBins& bins, std::span<const std::string> class_names) {
  return fmt::format("{} {}\n{}\n{}", metric_fingerprint(metric), bins.index_base, fmt::join(bins.names, "\t"),
                     fmt::join(class_names, "\t"));
}

std::vector<float> sample_misfits(const Context& context, const Partition& positions, std::span<const float> values) {
  constexpr size_t sampled = 10000;
  const std::vector<int64_t> chosen =
      sample_without_replacement(positions.total(), sampled, random_key(context.seed, "index.misfits"));
  const Range mine = positions.of(context.comm.rank());
  std::vector<float> misfits;
  for (const int64_t position : chosen) {
    if (mine.contains(position)) misfits.push_back(values[position - mine.first]);
  }
  misfits = context.comm.concatenate(misfits);
  std::ranges::sort(misfits);
  return misfits;
}

void write_index(Job& job, Input& input, const Metric& metric, const Copies& copies, Shard distinct,
                 std::span<const EntryFacts> facts, IndexHead head, const Identity& identity, const std::string& path) {
  const auto phase = job.monitor().phase("index");
  Communicator& comm = job.comm();
  const CorpusStatistics& statistics = input.corpus().survey().statistics;
  head.distance = distinct.distance;
  head.point_bins = distinct.points.bins;
  head.sparse = distinct.points.sparse;
  head.entries = distinct.total();
  head.rows = statistics.filled_rows;
  for (const int64_t users : statistics.rows_using_bin) head.used_bins.push_back(users > 0);
  std::vector<Entry> entries = make_entries(comm, input, copies, distinct.mine.size(), facts);
  EntryWriter entry_writer(comm, head, std::move(distinct), std::move(entries));

  const Dataset& dataset = input.dataset();
  const NamedArrays arrays = head.stored();
  ResultWriter writer(comm, path, job.provenance("index", identity));
  const Json contents{{"floats", add_arrays<float>(writer, arrays.floats)},
                      {"reals", add_arrays<double>(writer, arrays.reals)},
                      {"integers", add_arrays<int64_t>(writer, arrays.integers)}};
  writer.attribute("contents", contents.dump(), "head");
  writer.attribute(
      "checksum", index_format::checksum_of(arrays, fingerprint_of(metric, dataset.bins, dataset.class_names)), "head");
  add_metric(writer, metric);
  if (dataset.has_labels()) writer.add_replicated_names("class_names", dataset.class_names);
  input.describe_rows(writer);
  entry_writer.reserve(writer);
  writer.open();
  comm.agree([&] { entry_writer.write(writer, static_cast<int64_t>(job.context().batch_bytes() / 16)); });
  job.commit(writer, {{"data", input.summary()},
                      {"metric", metric.name},
                      {"labels", input.labels_fingerprint()},
                      {"k", head.k},
                      {"distinct_rows", head.entries},
                      {"cells", head.plan ? head.cell_starts.size() - 1 : 0}});
}

}  // namespace aitch
