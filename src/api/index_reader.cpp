#include "api/index_reader.hpp"

#include <cstring>

#include <nlohmann/json.hpp>

#include "api/index_format.hpp"
#include "api/index_writer.hpp"
#include "io/bins.hpp"
#include "io/metric_file.hpp"

namespace aitch {
namespace {

/// Copies the front of a record, and drops it.
template <class T>
void take_front(std::span<const std::byte>& record, std::span<T> out) {
  if (!out.empty()) std::memcpy(out.data(), record.data(), out.size_bytes());
  record = record.subspan(out.size_bytes());
}

template <class T>
std::span<T> grow(Buffer<T>& values, size_t count) {
  values.resize(values.size() + count);
  return std::span(values).last(count);
}

}  // namespace

void IndexReader::require(bool whole) const {
  if (!whole) throw InputError(fmt::format("{} is damaged; copy it or make it again", path_));
}

IndexReader::IndexReader(const std::string& path) : path_(path) {
  const ResultReader reader(path, "index");
  if (!reader.has("head"))
    throw InputError(fmt::format("{} is not an index, or is damaged; make one with aitch index", path));
  const Json contents = Json::parse(reader.text_attribute("contents", "head"), nullptr, false);
  const auto names_of = [&](const char* type) {
    require(contents.contains(type) && std::ranges::all_of(contents[type], &Json::is_string) &&
            contents[type].is_array());
    return contents[type].get<std::vector<std::string>>();
  };
  NamedArrays arrays;
  for (const std::string& name : names_of("floats")) arrays.put_floats(name, reader.read<float>("head/" + name));
  for (const std::string& name : names_of("reals")) arrays.reals[name] = reader.read<double>("head/" + name);
  for (const std::string& name : names_of("integers")) arrays.integers[name] = reader.read<int64_t>("head/" + name);
  require(arrays.integers["shape"].size() > 1);
  metric = read_metric(reader, path);
  bins = read_bins(reader, path, arrays.integers["shape"].back());
  class_names = reader.read_names("class_names");
  require(reader.text_attribute("checksum", "head") ==
          index_format::checksum_of(arrays, fingerprint_of(metric, bins, class_names)));

  head = IndexHead(arrays);
  identity = reader.text_attribute("identity");
  entries_.emplace(reader, path, "entries");
  entry_ends_.emplace(reader, path, "entry_ends");
  if (head.plan && head.plan->encoder.scans == Scanned::sketches) sketches_.emplace(reader, path, "sketches");
  if (reader.has("sample_names")) sample_names.emplace(reader, path, "sample_names");
}

void IndexReader::read(Range range, Points& points, std::vector<Entry>& entries) const {
  std::vector<int64_t> ends(range.size() + 1);
  const size_t known = range.first == 0 ? 1 : 0;
  entry_ends_->read(range.first + static_cast<int64_t>(known) - 1, std::span(ends).subspan(known));
  require(ends[0] >= 0 && std::ranges::is_sorted(ends) && ends.back() <= entries_->rows());
  bytes_.resize(ends.back() - ends[0]);
  entries_->read(ends[0], std::span(bytes_));
  points.reserve(points.values.size() + bytes_.size() / (points.sparse ? 8 : 4));
  for (size_t i = 0; i < range.size(); ++i) {
    std::span<const std::byte> record = std::span(bytes_).subspan(ends[i] - ends[0], ends[i + 1] - ends[i]);
    index_format::EntryStart start{};
    require(record.size() >= sizeof start);
    const uint64_t checksum = index_format::checksum_of(record, range.first + static_cast<int64_t>(i));
    take_front(record, std::span(&start, 1));
    require(start.checksum == checksum);
    take_front(record, std::span(entries.emplace_back(Entry{start.facts, std::vector<SavedRow>(start.rows)}).rows));
    take_front(record, grow(points.values, start.values));
    if (!points.sparse) continue;
    take_front(record, grow(points.indices, start.values));
    points.offsets.push_back(std::ssize(points.values));
  }
}

ScreenedCodes IndexReader::read_sketches(Range range) const {
  ScreenedCodes screened{Codes(head.plan->encoder.axes, false)};
  Codes& codes = screened.codes;
  const size_t size = sizeof(index_format::SketchStart) + codes.rows.bins * sizeof(int16_t);
  bytes_.resize(range.size() * size);
  sketches_->read(range.first * static_cast<int64_t>(size), std::span(bytes_));
  codes.rows.reserve(range.size() * codes.rows.bins);
  codes.offsets.reserve(range.size());
  for (size_t i = 0; i < range.size(); ++i) {
    std::span<const std::byte> record = std::span(bytes_).subspan(i * size, size);
    const uint64_t checksum = index_format::checksum_of(record, range.first + static_cast<int64_t>(i));
    index_format::SketchStart start{};
    take_front(record, std::span(&start, 1));
    require(start.checksum == checksum);
    take_front(record, grow(codes.rows.values, codes.rows.bins));
    codes.offsets.push_back(start.offset);
    screened.penalties.push_back(start.penalty);
  }
  return screened;
}

}  // namespace aitch
