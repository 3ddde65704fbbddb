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

  bool has_more() const { return taken_ < size_; }
  std::span<std::byte> bytes() { return {room_.data(), size_}; }

  /// Bytes that are added are not set.
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }

  void reserve(size_t size) {
    if (size <= room_.size()) return;
    Buffer<std::byte> larger(size);  // grown by hand, as a vector with its own allocator is moved byte by byte
    std::ranges::copy(bytes(), larger.begin());
    room_.swap(larger);
  }

 private:
  template <class T>
  void put_raw(std::span<T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    if (values.empty()) return;
    const size_t first = round_up(size_, alignof(T)), end = first + values.size_bytes();
    if (end > room_.size()) [[unlikely]] {
      reserve(2 * end);
    }
    std::memcpy(room_.data() + first, values.data(), values.size_bytes());
    size_ = end;
  }

  template <class T>
  std::span<const T> take_raw(size_t count) {
    if (count == 0) return {};
    const size_t first = round_up(taken_, alignof(T));
    taken_ = first + count * sizeof(T);
    return {reinterpret_cast<const T*>(room_.data() + first), count};
  }

  Buffer<std::byte> room_;
  size_t size_ = 0;
  size_t taken_ = 0;
};

}  // namespace aitch
