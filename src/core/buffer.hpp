#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace aitch {

using std::size_t;

/// Has the heap keep what is freed. Stages allocate the same batch buffers in every round, and fresh pages from the
/// system can cost more than the work done on them.
void keep_freed_memory();
/// Gives it back after all, before a stage whose large arrays would not fit its gaps.
void return_freed_memory();

/// Cache-line aligned. Large blocks get huge pages, and the largest go straight back to the system.
void* allocate_bulk(size_t bytes);
void free_bulk(void* block) noexcept;

/// Hands the whole pages within these bytes back to the system; their contents are lost.
void release_pages(void* first, size_t bytes) noexcept;

template <class T>
struct BulkAllocator {
  using value_type = T;
  BulkAllocator() = default;
  template <class U>
  BulkAllocator(const BulkAllocator<U>&) {}
  T* allocate(size_t count) { return static_cast<T*>(allocate_bulk(count * sizeof(T))); }
  void deallocate(T* block, size_t /*count*/) noexcept { free_bulk(block); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const BulkAllocator&) const = default;
};

/// A vector for bulk data. Unlike std::vector, it leaves new elements UNINITIALISED unless given a value.
template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

constexpr size_t divide_up(size_t count, size_t step) { return (count + step - 1) / step; }
constexpr size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

}  // namespace aitch
