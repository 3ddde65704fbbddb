#include "index/index_reader.hpp"

#include <cstring>

#include <nlohmann/json.hpp>

#include "index/index_format.hpp"
#include "index/index_writer.hpp"
#include "store/metric_file.hpp"
#include "table/bins.hpp"

namespace aitch {
namespace {

/// The front of a record, which is dropped. Every part of a record is aligned to 4 bytes.
template <class T>
std::span<const T> take_front(std::span<const std::byte>& record, size_t count) {
  const std::span<const T> front(reinterpret_cast<const T*>(record.data()), count);
  record = record.subspan(front.size_bytes());
  return front;
}

template <class Start>
Start take_start(std::span<const std::byte>& record) {
  Start start{};
  std::memcpy(&start, take_front<std::byte>(record, sizeof start).data(), sizeof start);
  return start;
}

}  // namespace

void IndexReader::require(bool whole) const {
  if (!whole) throw InputError(fmt::format("{} is damaged; copy it or make it again", path_));
}

IndexReader::IndexReader(const Bundle& reader) : path_(reader.name()) {
  if (!reader.of_kind("index").has("head"))
    throw InputError(fmt::format("{} is not an index, or is damaged; make one with aitch index", path_));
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
  metric = read_metric(reader);
  bins = read_bins(reader, path_, arrays.integers["shape"].back());
  class_names = reader.read_names("class_names");
  require(reader.text_attribute("checksum", "head") ==
          index_format::checksum_of(arrays, fingerprint_of(metric, bins, class_names)));

  head = IndexHead(arrays);
  identity = reader.text_attribute("identity");
  entries_.emplace(reader, "entries", true);
  entry_ends_.emplace(reader, "entry_ends", true);
  if (head.plan && head.plan->encoder.scans == Scanned::sketches) sketches_.emplace(reader, "sketches", true);
  if (reader.has("blocks")) {
    blocks_.emplace(reader, "blocks", true);
    block_ends_ = reader.read<int64_t>("block_ends");
    require(block_ends_.size() == divide_up(head.entries, PostingBlock::entries));
  }
  if (reader.has("sample_names")) sample_names.emplace(reader, "sample_names");
}

template <class Visit>
void IndexReader::for_each_entry(Range range, Visit visit) const {
  std::vector<int64_t> ends(range.size() + 1);
  const size_t known = range.first == 0 ? 1 : 0;
  entry_ends_->read(range.first + static_cast<int64_t>(known) - 1, std::span(ends).subspan(known));
  require(ends[0] >= 0 && std::ranges::is_sorted(ends) && ends.back() <= entries_->rows());
  bytes_.resize(ends.back() - ends[0]);
  entries_->read(ends[0], std::span(bytes_));
  Points unrounded(head.point_bins, head.sparse);
  for (size_t i = 0; i < range.size(); ++i) {
    std::span<const std::byte> record = std::span(bytes_).subspan(ends[i] - ends[0], ends[i + 1] - ends[i]);
    require(record.size() >= sizeof(index_format::EntryStart));
    const uint64_t checksum = index_format::checksum_of(record, range.first + static_cast<int64_t>(i));
    const auto start = take_start<index_format::EntryStart>(record);
    require(start.checksum == checksum);
    const std::span<const std::byte> copies = take_front<std::byte>(record, start.rows * sizeof(SavedRow));
    const std::span<const int32_t> bins = take_front<int32_t>(record, head.sparse ? start.values : 0);
    if (!head.points_are_rounded()) {
      visit(start.facts, copies, PointView{take_front<float>(record, start.values), bins, head.sparse});
      continue;
    }
    unrounded.clear();
    append_unrounded({take_front<int16_t>(record, start.values), bins, head.sparse}, unrounded);
    visit(start.facts, copies, unrounded[0]);
  }
}

void IndexReader::read(Range range, Points& points, std::vector<Entry>& entries) const {
  for_each_entry(range, [&](const EntryFacts& facts, std::span<const std::byte> copies, PointView point) {
    entries.push_back({facts, std::vector<SavedRow>(copies.size() / sizeof(SavedRow))});
    std::memcpy(entries.back().rows.data(), copies.data(), copies.size());
    points.append(point);
  });
}

void IndexReader::read_codes(Range range, bool sketches, ScreenedCodes& screened) const {
  screened.codes.clear();
  screened.penalties.clear();
  if (!sketches) {
    return for_each_entry(range, [&](const EntryFacts& facts, std::span<const std::byte>, PointView point) {
      screened.codes.append(point);
      screened.penalties.push_back(head.penalty(facts.hubness, false));
    });
  }
  const size_t axes = screened.codes.rows.bins, size = sizeof(index_format::SketchStart) + axes * sizeof(int16_t);
  bytes_.resize(range.size() * size);
  sketches_->read(range.first * static_cast<int64_t>(size), std::span(bytes_));
  for (size_t i = 0; i < range.size(); ++i) {
    std::span<const std::byte> record = std::span(bytes_).subspan(i * size, size);
    const uint64_t checksum = index_format::checksum_of(record, range.first + static_cast<int64_t>(i));
    const auto start = take_start<index_format::SketchStart>(record);
    require(start.checksum == checksum);
    screened.codes.append({take_front<int16_t>(record, axes)}, start.offset);
    screened.penalties.push_back(start.penalty);
  }
}

PostingBlock IndexReader::read_block(size_t number) const {
  const int64_t first = number == 0 ? 0 : block_ends_[number - 1], end = block_ends_[number];
  require(first >= 0 && end - first >= int64_t{sizeof(index_format::BlockStart)} && end <= blocks_->rows());
  bytes_.resize(end - first);
  blocks_->read(first, std::span(bytes_));
  std::span<const std::byte> record = bytes_;
  const uint64_t checksum = index_format::checksum_of(record, static_cast<int64_t>(number));
  const auto start = take_start<index_format::BlockStart>(record);
  require(start.checksum == checksum);
  PostingBlock block;
  block.codes.offsets = take_front<int32_t>(record, start.entries);
  block.penalties = take_front<int32_t>(record, start.entries);
  block.codes.bins = take_front<int32_t>(record, start.bins);
  block.codes.ends = take_front<uint32_t>(record, start.bins);
  block.codes.postings = take_front<SparseScreen::Posting>(record, record.size() / sizeof(SparseScreen::Posting));
  return block;
}

}  // namespace aitch
