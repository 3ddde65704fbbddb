#include "core/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <bit>
#include <climits>
#include <cstring>
#include <memory>

namespace aitch {
namespace {

constexpr size_t cache_line = 64;
constexpr size_t huge_page = size_t{2} << 20;
constexpr int largest_heap_block = 32 << 20;

void advise_whole_pages(void* first, size_t bytes, int advice) {
  if (std::align(huge_page, huge_page, first, bytes) != nullptr) madvise(first, bytes / huge_page * huge_page, advice);
}

/// Small blocks come in four sizes to an octave, so that a freed one fits the next request of its kind.
[[maybe_unused]] size_t size_class(size_t bytes) {
  return bytes >= huge_page ? bytes : round_up(bytes, std::max(cache_line, std::bit_floor(bytes) / 4));
}

}  // namespace

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, largest_heap_block);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void return_freed_memory() { malloc_trim(0); }

#ifdef __SANITIZE_ADDRESS__  // which must know where a block ends
void* allocate_bulk(size_t bytes) { return ::operator new (bytes, std::align_val_t{cache_line}); }

void free_bulk(void* block) noexcept { ::operator delete (block, std::align_val_t{cache_line}); }
#else
// glibc's own aligned blocks leave slivers behind that it cannot use again, and must search past in every later call.
void* allocate_bulk(size_t bytes) {
  auto* whole = static_cast<std::byte*>(::operator new(size_class(bytes) + cache_line));
  std::byte* block = whole + cache_line - reinterpret_cast<uintptr_t>(whole) % cache_line;
  std::memcpy(block - sizeof whole, &whole, sizeof whole);
  if (bytes >= 2 * huge_page) advise_whole_pages(block, bytes, MADV_HUGEPAGE);
  return block;
}

void free_bulk(void* block) noexcept {
  void* whole = nullptr;
  std::memcpy(&whole, static_cast<std::byte*>(block) - sizeof whole, sizeof whole);
  ::operator delete(whole);
}
#endif

void release_pages(void* first, size_t bytes) noexcept { advise_whole_pages(first, bytes, MADV_DONTNEED); }

}  // namespace aitch
