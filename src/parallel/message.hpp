#pragma once

#include <cstring>
#include <span>
#include <string>
#include <type_traits>

#include "core/rows.hpp"

namespace aitch {

/// Bytes for another rank. The receiver takes things in the order in which the sender put them.
class Message {
 public:
  template <class T>
  void put(const T& value) {
    put_raw(std::span<const T>(&value, 1));
  }

  /// Any contiguous range, with its length.
  template <class Values>
  void put_array(const Values& values) {
    put(uint64_t{values.size()});
    put_raw(std::span(values.data(), values.size()));
  }

  template <class T>
  void put_row(RowView<T> row) {
    put(uint64_t{2 * row.size() + (row.sparse ? 1 : 0)});
    put_raw(row.values);
    if (row.sparse) put_raw(row.indices);
  }

  template <class T>
  T take() {
    return take_raw<T>(1)[0];
  }

  /// The view lasts as long as the message.
  template <class T>
  std::span<const T> take_array() {
    return take_raw<T>(take<uint64_t>());
  }

  std::string take_text() {
    const std::span<const char> text = take_array<char>();
    return {text.begin(), text.end()};
  }

  template <class T>
  RowView<T> take_row() {
    const auto header = take<uint64_t>();
    const bool sparse = header % 2 == 1;
    const std::span<const T> values = take_raw<T>(header / 2);
    return {values, sparse ? take_raw<int32_t>(values.size()) : std::span<const int32_t>(), sparse};
  }

  bool has_more() const { return taken_ < bytes_.size(); }
  Buffer<std::byte>& bytes() { return bytes_; }

 private:
  template <class T>
  void put_raw(std::span<T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (values.empty()) return;
    const size_t first = round_up(bytes_.size(), alignof(T)), end = first + values.size_bytes();
    if (end > bytes_.capacity()) {
      Buffer<std::byte> larger;  // grown by hand, as a vector with its own allocator is moved byte by byte
      larger.reserve(2 * end);
      larger.resize(bytes_.size());
      std::copy(bytes_.begin(), bytes_.end(), larger.begin());
      bytes_.swap(larger);
    }
    bytes_.resize(end);
    std::memcpy(bytes_.data() + first, values.data(), values.size_bytes());
  }

  template <class T>
  std::span<const T> take_raw(size_t count) {
    if (count == 0) return {};
    const size_t first = round_up(taken_, alignof(T));
    taken_ = first + count * sizeof(T);
    return {reinterpret_cast<const T*>(bytes_.data() + first), count};
  }

  Buffer<std::byte> bytes_;
  size_t taken_ = 0;
};

}  // namespace aitch
