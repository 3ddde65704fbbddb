#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/rows.hpp"

struct gzFile_s;

namespace aitch {

inline constexpr size_t max_line_bytes = size_t{256} << 20;
inline constexpr size_t max_fields = max_bins + 1024;  // with room for names and labels
inline constexpr size_t max_name_bytes = 4096;

/// Throws InputError unless `path` is a file that can be read, and read again.
void require_file(const std::string& path);

/// One of `count` stretches of a file. Between them they have each line once.
struct Portion {
  int index = 0, count = 1;
};

/// A user's file, gzipped or not, read from its start as bytes or as lines. Everything throws InputError.
class InputFile {
 public:
  /// The numbers of lines mean nothing past the first portion. A gzipped file is unpacked up to the portion's start.
  explicit InputFile(std::string path, Portion portion = {});

  const std::string& path() const { return path_; }
  bool gzipped() const;

  /// The next `count` bytes, or fewer at the end of the file. Views last until the next call.
  std::string_view peek(size_t count);
  std::string_view take(size_t count);

  /// Lines end in LF, CRLF or CR. A byte-order mark is dropped.
  bool next_line(std::string_view& line);
  int64_t line_number() const { return line_number_; }
  bool line_was_ended() const { return line_was_ended_; }

  /// Refuses the file at the line last read.
  [[noreturn]] void fail(std::string_view cause) const;
  /// `text`, once it is known to be fit for a name: UTF-8, and not too long.
  std::string_view name(std::string_view text) const;
  void require_utf8(std::string_view text) const;

 private:
  void skip_to(Portion portion);
  bool fill();
  std::string_view unread() const { return {buffer_.data() + first_, end_ - first_}; }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  size_t first_ = 0, end_ = 0;
  int64_t filled_ = 0;  // bytes of text, up to the buffer's end
  // No line of the portion starts after this byte of the text. In a gzipped file it is found on reaching the stored
  // one.
  int64_t last_start_ = INT64_MAX, stored_end_ = INT64_MAX;
  int64_t line_number_ = 0;
  bool line_was_ended_ = true;
};

}  // namespace aitch
