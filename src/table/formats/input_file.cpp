#include "table/formats/input_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "core/error.hpp"
#include "kernels/text_scan.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t read_bytes = size_t{1} << 15;
constexpr size_t long_line_bytes = size_t{4} << 20;

/// Counts a long line's separators as it arrives, so that one with too many is refused before it is all in memory.
class SeparatorTally {
 public:
  /// `line` is all that has come so far. Returns the count of the commonest separator.
  size_t add(std::string_view line) {
    for (; counted_ < line.size(); ++counted_) {
      const char letter = line[counted_];
      commas_ += letter == ',';
      semicolons_ += letter == ';';
      tabs_ += letter == '\t';
      gaps_ += letter == ' ' && line[counted_ - 1] != ' ';
    }
    return std::max({commas_, semicolons_, tabs_, gaps_});
  }

 private:
  size_t counted_ = 1, commas_ = 0, semicolons_ = 0, tabs_ = 0, gaps_ = 0;
};

}  // namespace

void require_file(const std::string& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) throw InputError(fmt::format("cannot open {}: {}; check the path", path, error.message()));
  if (!std::filesystem::is_regular_file(status)) {
    throw InputError(fmt::format("{} is a folder, a pipe or a device; give an ordinary file", path));
  }
}

InputFile::InputFile(std::string path, Portion portion) : path_(std::move(path)), file_(nullptr, gzclose) {
  require_file(path_);
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) throw InputError(fmt::format("cannot open {}: {}", path_, std::strerror(errno)));
  if (portion.count > 1) skip_to(portion);
}

void InputFile::skip_to(Portion portion) {
  const auto share = static_cast<int64_t>(std::filesystem::file_size(path_)) / portion.count;
  const int64_t start = share * portion.index;
  if (portion.index + 1 < portion.count) (gzipped() ? stored_end_ : last_start_) = start + share;
  if (portion.index == 0) return;
  if (gzipped()) {  // all portions unpack in the same steps, so they agree on where one ends
    while (fill() && gzoffset(file_.get()) < start) first_ = end_;
    first_ = end_;
  } else if (filled_ = gzseek(file_.get(), start, SEEK_SET); filled_ != start) {
    fail("the file changed while it was read");
  }
  line_number_ = INT32_MAX;  // below any header
  std::string_view of_the_portion_before;
  next_line(of_the_portion_before);
}

bool InputFile::gzipped() const { return gzdirect(file_.get()) == 0; }

bool InputFile::fill() {
  if (first_ > 0) std::memmove(buffer_.data(), buffer_.data() + first_, end_ - first_);
  end_ -= std::exchange(first_, 0);
  // Untouched room costs nothing, while each doubling would leave a copy behind.
  if (end_ > long_line_bytes) buffer_.reserve(max_line_bytes + 2 * read_bytes);
  if (buffer_.size() < end_ + read_bytes) buffer_.resize(end_ + read_bytes);
  const int count = gzread(file_.get(), buffer_.data() + end_, read_bytes);
  int code = Z_OK;
  const char* cause = gzerror(file_.get(), &code);
  if (count < 0 || code != Z_OK) {
    throw InputError(fmt::format("{}; the file is truncated or damaged, so fetch or copy it again", cause));
  }
  end_ += count;
  filled_ += count;
  if (stored_end_ < INT64_MAX && gzoffset(file_.get()) >= stored_end_) last_start_ = std::min(last_start_, filled_);
  return count > 0;
}

std::string_view InputFile::peek(size_t count) {
  while (end_ - first_ < count && fill()) {
  }
  return unread().substr(0, count);
}

std::string_view InputFile::take(size_t count) {
  const std::string_view bytes = peek(count);
  first_ += bytes.size();
  return bytes;
}

bool InputFile::next_line(std::string_view& line) {
  if (line_number_ == 0 && peek(3) == byte_order_mark) take(3);
  if (peek(1).empty() || filled_ - std::ssize(unread()) > last_start_) return false;
  ++line_number_;
  size_t length = 0;
  SeparatorTally separators;
  do {
    const std::string_view text = unread();
    length += kernels::find_line_end(text.substr(length));
    if (length > max_fields && separators.add(text.substr(0, length)) >= max_fields) {
      fail(fmt::format("there are more columns than the limit, {}", max_bins));
    }
    if (length > max_line_bytes) {
      fail(fmt::format("the line is longer than the limit of {} MiB; use HDF5 or Matrix Market", max_line_bytes >> 20));
    }
  } while (length == end_ - first_ && fill());
  const std::string_view ending = peek(length + 2).substr(length);
  if (ending.starts_with('\0')) fail("this is binary data or UTF-16, not UTF-8 text; save the table as CSV in UTF-8");
  line_was_ended_ = !ending.empty();
  line = take(length + (ending == "\r\n" ? 2 : ending.empty() ? 0 : 1)).substr(0, length);
  return true;
}

void InputFile::fail(std::string_view cause) const {
  if (line_number_ == 0) throw InputError(fmt::format("{}: {}", path_, cause));
  throw InputError(fmt::format("{}, line {}: {}", path_, line_number_, cause));
}

std::string_view InputFile::name(std::string_view text) const {
  if (text.size() > max_name_bytes) {
    fail(fmt::format("{} is longer than the limit for a name, {} bytes; shorten it", shown(text), max_name_bytes));
  }
  require_utf8(text);
  return text;
}

void InputFile::require_utf8(std::string_view text) const {
  if (!is_utf8(text)) fail("the text is not UTF-8; save the file with that encoding (in Excel, as CSV UTF-8)");
}

}  // namespace aitch
