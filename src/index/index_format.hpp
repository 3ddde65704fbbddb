#pragma once

#include <cstring>

#include "core/hash.hpp"
#include "index/saved_index.hpp"

/// What the writer and the reader of an index file agree on. /head holds IndexHead's arrays, under one checksum.
/// /entries, /sketches and /blocks are runs of little-endian records, each of which starts with its own checksum, so
/// that damage shows in whatever part is read.
namespace aitch::index_format {

/// Then come its SavedRows, its point's bins if that is sparse, and their values: floats, or codes if the head says
/// that points are rounded. Records are padded to a multiple of 4 bytes.
struct EntryStart {
  uint64_t checksum;
  EntryFacts facts;
  uint32_t rows, values;
};

/// Then comes the code.
struct SketchStart {
  uint64_t checksum;
  int32_t offset, penalty;
};

/// Then come the arrays of a PostingBlock: offsets, penalties, bins, ends and postings.
struct BlockStart {
  uint64_t checksum;
  uint32_t entries, bins;
};

/// Of all the record but its first word, and of its entry's number.
inline uint64_t checksum_of(std::span<const std::byte> record, int64_t entry) {
  return digest_bytes(record.subspan(sizeof(uint64_t)), entry).low;
}

/// The parts of one record, joined in `bytes`, with their checksum over the first.
template <class... Parts>
void make_record(Buffer<std::byte>& bytes, int64_t entry, Parts... parts) {
  bytes.resize((parts.size_bytes() + ...));
  std::byte* next = bytes.data();
  ((next = std::copy_n(std::as_bytes(parts).data(), parts.size_bytes(), next)), ...);
  const uint64_t checksum = checksum_of(bytes, entry);
  std::memcpy(bytes.data(), &checksum, sizeof checksum);
}

/// `rest` stands for what else a query depends on.
inline std::string checksum_of(const NamedArrays& head, const std::string& rest) {
  uint64_t sum = digest(rest).low;
  const auto add = [&](const auto& arrays) {
    for (const auto& [name, values] : arrays)
      sum += digest_bytes(std::as_bytes(std::span(values)), digest(name).low).low;
  };
  add(head.floats);
  add(head.reals);
  add(head.integers);
  return std::to_string(sum);
}

}  // namespace aitch::index_format
