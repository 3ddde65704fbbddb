// NumPy's .npy and IDX: a header, then packed numbers.
#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <boost/locale/encoding_utf.hpp>

#include "core/error.hpp"
#include "table/formats/array_values.hpp"
#include "table/formats/input_file.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/text.hpp"

namespace aitch {

struct ArrayHeader {
  char kind = 'u';  // as NumPy: u, i, f, b, or S and U for text
  size_t item_bytes = 1;
  bool big_endian = false;
  bool column_major = false;
  std::vector<int64_t> shape;
  size_t bytes = 0;  // of the header itself

  bool is_text() const { return kind == 'S' || kind == 'U'; }
  int64_t rows() const { return shape[0]; }
  /// Further axes, as of images, are flattened. Saturates.
  int64_t columns() const {
    double product = 1;
    for (size_t axis = 1; axis < shape.size(); ++axis) product = std::min(product * shape[axis], 1e18);
    return static_cast<int64_t>(product);
  }
};

namespace {

[[noreturn]] void refuse_truncated(const std::string& path, const ArrayHeader& header) {
  throw InputError(fmt::format("{} is truncated: its header claims {} values; fetch or copy it again", path,
                               fmt::join(header.shape, " x ")));
}

std::string_view take_exactly(InputFile& file, size_t count) {
  const std::string_view bytes = file.take(count);
  if (bytes.size() < count) file.fail("the header is truncated; fetch or copy the file again");
  return bytes;
}

template <class T>
T load(const char* place, bool big_endian) {
  std::array<char, sizeof(T)> bytes;
  std::memcpy(bytes.data(), place, sizeof(T));
  if (big_endian != (std::endian::native == std::endian::big)) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

struct Half {
  uint16_t bits;
  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }
};

using Decoder = void (*)(const char* bytes, bool big_endian, std::span<double> values);

template <class T>
void decode(const char* bytes, bool big_endian, std::span<double> values) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(load<T>(bytes + i * sizeof(T), big_endian));
}

/// Null if the items are not numbers.
Decoder decoder_of(const ArrayHeader& header) {
  static constexpr std::tuple<char, size_t, Decoder> decoders[] = {
      {'b', 1, decode<uint8_t>},  {'u', 1, decode<uint8_t>}, {'u', 2, decode<uint16_t>}, {'u', 4, decode<uint32_t>},
      {'u', 8, decode<uint64_t>}, {'i', 1, decode<int8_t>},  {'i', 2, decode<int16_t>},  {'i', 4, decode<int32_t>},
      {'i', 8, decode<int64_t>},  {'f', 2, decode<Half>},    {'f', 4, decode<float>},    {'f', 8, decode<double>}};
  for (const auto& [kind, bytes, decoder] : decoders) {
    if (kind == header.kind && bytes == header.item_bytes) return decoder;
  }
  return nullptr;
}

ArrayHeader read_idx_header(InputFile& file) {
  const std::string magic(take_exactly(file, 4));
  const size_t type = std::string_view("\x08\x09\x0B\x0C\x0D\x0E").find(magic[2]);
  if (type == std::string_view::npos) file.fail("this is binary data in no format that aitch reads");
  ArrayHeader header{"uiiiff" [type], std::array<size_t, 6> { 1, 1, 2, 4, 4, 8 }[type], true};
  header.shape.resize(static_cast<unsigned char>(magic[3]));
  for (int64_t& extent : header.shape) extent = load<uint32_t>(take_exactly(file, 4).data(), true);
  header.bytes = 4 + 4 * header.shape.size();
  return header;
}

ArrayHeader read_npy_header(InputFile& file) {
  const bool first_version = take_exactly(file, 8)[6] == 1;
  const size_t length = first_version ? load<uint16_t>(take_exactly(file, 2).data(), false)
                                      : load<uint32_t>(take_exactly(file, 4).data(), false);
  const auto require = [&](bool holds) {
    if (!holds) file.fail("the .npy header is damaged; save the array again with numpy.save");
  };
  require(length < (1 << 20));
  const std::string_view dictionary = take_exactly(file, length);
  const auto value_of = [&](std::string_view key) {
    const size_t colon = dictionary.find(':', dictionary.find(key));
    require(colon != std::string_view::npos);
    return trimmed(dictionary.substr(colon + 1));
  };

  ArrayHeader header;
  header.bytes = (first_version ? 10 : 12) + length;
  header.column_major = value_of("fortran_order").starts_with("True");
  const std::string_view type = value_of("descr");  // such as '<f8'
  require(type.size() > 3);
  header.big_endian = type[1] == '>';
  header.kind = type[2];
  header.item_bytes = parse_index(type.substr(3, type.find(type[0], 3) - 3)).value_or(0) * (header.kind == 'U' ? 4 : 1);
  if (header.is_text() ? header.item_bytes == 0 || header.item_bytes > max_name_bytes : decoder_of(header) == nullptr) {
    file.fail("the array holds objects, records or complex numbers; save it with a plain type, as by astype(float)");
  }
  std::string_view shape = value_of("shape");  // such as (3, 4)
  require(shape.starts_with('(') && shape.find(')') != std::string_view::npos);
  for (shape = shape.substr(1, shape.find(')') - 1); !trimmed(shape).empty();) {
    const size_t comma = std::min(shape.find(','), shape.size());
    const auto extent = parse_index(trimmed(shape.substr(0, std::min(comma, shape.find('L')))));
    require(extent.has_value());
    header.shape.push_back(*extent);
    shape.remove_prefix(std::min(comma + 1, shape.size()));
  }
  return header;
}

ArrayHeader read_header(InputFile& file) {
  ArrayHeader header = file.peek(1) == "\x93" ? read_npy_header(file) : read_idx_header(file);
  if (header.shape.empty()) file.fail("the array is a single value; give a table with one histogram a row");
  return header;
}

ArrayHeader read_matrix_header(InputFile& file, const ReadOptions& options) {
  ArrayHeader header = read_header(file);
  if (header.shape.size() == 1 || header.is_text()) {
    file.fail(fmt::format("this is text or a vector, not a table of histograms; labels go to `{}labels_file`",
                          options.setting_prefix));
  }
  if (header.column_major && header.shape.size() > 2) {
    file.fail("the array has more than two axes in Fortran order; save numpy.ascontiguousarray of it");
  }
  if (header.rows() == 0 || header.columns() == 0) {
    file.fail(fmt::format("the array is empty, with shape {}", fmt::join(header.shape, " x ")));
  }
  options.transpose ? check_shape(options.path, header.columns(), header.rows())
                    : check_shape(options.path, header.rows(), header.columns());
  return header;
}

void require_end(InputFile& file) {
  if (!file.peek(1).empty()) file.fail("there is more data than the header claims; save one array to a file");
}

class ArrayInPlace : public RowSource {
 public:
  ArrayInPlace(std::string path, ArrayHeader header, bool transpose)
      : path_(std::move(path)), header_(std::move(header)), transpose_(transpose), stream_(path_, std::ios::binary) {}

  int64_t rows() const override { return transpose_ ? header_.columns() : header_.rows(); }
  size_t bins() const override { return transpose_ ? header_.rows() : header_.columns(); }
  bool sparse() const override { return false; }
  std::string name() const override { return path_; }

  Counts read(Range range) const override {
    Counts counts(bins(), false);
    counts.values.resize(range.size() * bins());
    Buffer<char> bytes(counts.values.size() * header_.item_bytes);
    stream_.seekg(static_cast<std::streamoff>(header_.bytes + range.first * bins() * header_.item_bytes));
    if (!stream_.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) refuse_truncated(path_, header_);
    decoder_of(header_)(bytes.data(), header_.big_endian, counts.values);
    return counts;
  }

 private:
  std::string path_;
  ArrayHeader header_;
  bool transpose_;
  mutable std::ifstream stream_;
};

std::string text_item(std::string_view bytes, const ArrayHeader& header) {
  if (header.kind == 'S') return std::string(bytes.substr(0, bytes.find('\0')));
  std::u32string text;
  for (size_t i = 0; i < bytes.size(); i += 4) text += load<char32_t>(bytes.data() + i, header.big_endian);
  return boost::locale::conv::utf_to_utf<char>(text.c_str());
}

}  // namespace

std::unique_ptr<RowSource> open_array_in_place(const ReadOptions& options) {
  InputFile file(options.path);
  const ArrayHeader header = read_matrix_header(file, options);
  if (file.gzipped()) return nullptr;
  const size_t claimed = header.bytes + header.rows() * header.columns() * header.item_bytes;
  const size_t size = std::filesystem::file_size(options.path);
  if (size < claimed) refuse_truncated(options.path, header);
  if (size > claimed) require_end(file);
  if (header.column_major != options.transpose) return nullptr;
  return std::make_unique<ArrayInPlace>(options.path, header, options.transpose);
}

Contents read_array(Spool& spool, const ReadOptions& options) {
  InputFile file(options.path);
  const ArrayHeader header = read_matrix_header(file, options);
  Contents contents{options.transpose ? header.columns() : header.rows(),
                    static_cast<size_t>(options.transpose ? header.rows() : header.columns())};
  contents.samples_in_columns = options.transpose;
  std::vector<double> values;
  const auto take_values = [&](size_t count) {
    const std::string_view bytes = file.take(count * header.item_bytes);
    if (bytes.size() < count * header.item_bytes) refuse_truncated(options.path, header);
    values.resize(count);
    decoder_of(header)(bytes.data(), header.big_endian, values);
    return RowView<double>{values};
  };
  if (header.column_major == options.transpose) {
    for (int64_t row = 0; row < contents.rows; ++row) spool.add_row(take_values(contents.bins));
  } else {
    constexpr int64_t piece = 1 << 14;
    for (size_t bin = 0; bin < contents.bins; ++bin) {
      for (int64_t row = 0; row < contents.rows; row += piece) {
        spool.add_column(bin, take_values(std::min(piece, contents.rows - row)), row);
      }
    }
  }
  require_end(file);
  return contents;
}

struct ArrayValues::State {
  explicit State(const std::string& path) : file(path), header(read_npy_header(file)), decoder(decoder_of(header)) {}

  std::string_view take(bool text) {
    if (text != header.is_text()) file.fail("an array holds the wrong type of values; save it again");
    const std::string_view bytes = file.take(header.item_bytes);
    if (bytes.size() < header.item_bytes) refuse_truncated(file.path(), header);
    return bytes;
  }

  InputFile file;
  ArrayHeader header;
  Decoder decoder;
};

ArrayValues::ArrayValues(const std::string& path) : state_(std::make_shared<State>(path)) {
  if (state_->header.shape.size() > 1) state_->file.fail("an array that should be a list is not; save it again");
}

int64_t ArrayValues::size() const { return state_->header.shape.empty() ? 1 : state_->header.rows(); }

double ArrayValues::next() {
  const std::string_view bytes = state_->take(false);
  double value = 0;
  state_->decoder(bytes.data(), state_->header.big_endian, {&value, 1});
  return value;
}

std::string ArrayValues::next_text() { return text_item(state_->take(true), state_->header); }

void for_each_array_label(const std::string& path, const std::function<void(std::string_view)>& visit) {
  InputFile file(path);
  const ArrayHeader header = read_header(file);
  if (header.columns() != 1) {
    file.fail(fmt::format("this is a {} array; give one label for each row", fmt::join(header.shape, " x ")));
  }
  for (int64_t row = 0; row < header.rows(); ++row) {
    const std::string_view bytes = file.take(header.item_bytes);
    if (bytes.size() < header.item_bytes) refuse_truncated(path, header);
    double value = 0;
    if (!header.is_text()) decoder_of(header)(bytes.data(), header.big_endian, {&value, 1});
    visit(header.is_text() ? text_item(bytes, header) : label_of_number(value));
  }
  require_end(file);
}

}  // namespace aitch
