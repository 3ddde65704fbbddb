#include "core/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <climits>
#include <memory>

namespace aitch {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr size_t huge_page = size_t{2} << 20;
constexpr int largest_heap_block = 32 << 20;

void advise_whole_pages(void* first, size_t bytes, int advice) {
  if (std::align(huge_page, huge_page, first, bytes) != nullptr) madvise(first, bytes / huge_page * huge_page, advice);
}

}  // namespace

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, largest_heap_block);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void* allocate_bulk(size_t bytes) {
  void* block = ::operator new(bytes, cache_line);
  if (bytes >= 2 * huge_page) advise_whole_pages(block, bytes, MADV_HUGEPAGE);
  return block;
}

void release_pages(void* first, size_t bytes) noexcept { advise_whole_pages(first, bytes, MADV_DONTNEED); }

void free_bulk(void* block) noexcept { ::operator delete(block, cache_line); }

}  // namespace aitch
