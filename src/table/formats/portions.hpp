#pragma once

#include "table/formats/readers.hpp"

/// A large file is read in portions, each into a spool of its own, and they are then joined. A portion cannot know its
/// line numbers or what stands above it. So whatever is unusual, faults included, is left to a reading of the whole.
namespace aitch {

inline bool has_portions(Format format) {
  return format == Format::table || format == Format::matrix_market || format == Format::docword;
}

/// Throws InputError, unless the `portion` is the whole file.
void require_whole_file(Portion portion);

/// What reading the whole file would find, if the portions fit together.
std::optional<Contents> join_portions(std::span<const Contents> portions);

/// Fills `joined` with some `rows` of portions that do not hold whole ones. Throws InputError if two have the same
/// entry.
void join_rows(const Spools& spools, std::span<const Contents> portions, Range rows, size_t batch_bytes, Spool& joined);

}  // namespace aitch
