#include "core/buffer.hpp"

#include <sys/mman.h>

#include <memory>

namespace aitch {
namespace {

constexpr std::align_val_t cache_line{64};
#ifdef __SANITIZE_ADDRESS__
constexpr size_t mapped_from_bytes = SIZE_MAX;  // the sanitizer guards only the heap
#else
constexpr size_t mapped_from_bytes = size_t{4} << 20;
#endif

}  // namespace

void* allocate_bulk(size_t bytes) {
  if (bytes < mapped_from_bytes) return ::operator new(bytes, cache_line);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void release_pages(void* first, size_t bytes) noexcept {
  constexpr size_t page = size_t{2} << 20;
  if (std::align(page, page, first, bytes) != nullptr) madvise(first, bytes / page * page, MADV_DONTNEED);
}

void free_bulk(void* block, size_t bytes) noexcept {
  if (bytes < mapped_from_bytes) {
    ::operator delete(block, cache_line);
  } else {
    munmap(block, bytes);
  }
}

}  // namespace aitch
