#include "store/gzip_chunks.hpp"

#include <libdeflate.h>

#include <cstring>

#include "kernels/unshuffle.hpp"

namespace aitch::hdf5 {

std::unique_ptr<GzipChunks> GzipChunks::of(hid_t dataset, const std::vector<int64_t>& shape, size_t cache_bytes) {
  const Lock lock;
  const Handle creation(H5Dget_create_plist(dataset));
  std::vector<H5Z_filter_t> filters;
  filters.reserve(H5Z_MAX_NFILTERS);
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    filters.push_back(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  }
  auto reader = std::make_unique<GzipChunks>();
  reader->shuffled_ = filters == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
  if (!reader->shuffled_ && filters != std::vector{H5Z_FILTER_DEFLATE}) return nullptr;
  if (shape.size() > 2 || H5Pget_chunk(creation, 2, reader->chunk_shape_.data()) != std::ssize(shape)) return nullptr;
  reader->dataset_ = dataset;
  std::ranges::copy(shape, reader->shape_.begin());
  reader->value_bytes_ = H5Tget_size(Handle(H5Dget_type(dataset)));
  constexpr size_t upkeep = 256;  // bytes to hold a chunk, beside its values
  const size_t chunk_bytes = reader->chunk_shape_[0] * reader->chunk_shape_[1] * reader->value_bytes_;
  reader->most_chunks_ = divide_up(cache_bytes + 1, chunk_bytes + upkeep);
  reader->inflater_ = {libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
  if (!reader->inflater_) throw std::bad_alloc();
  return chunk_bytes > 0 ? std::move(reader) : nullptr;
}

bool GzipChunks::inflate(Chunk& chunk) {
  Buffer<std::byte> packed;
  const size_t bytes = chunk_shape_[0] * chunk_shape_[1] * value_bytes_;
  {
    const Lock lock;
    hsize_t stored = 0;
    uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(dataset_, chunk.corner.data(), &stored) < 0) return false;
    if (stored == 0 || stored > 2 * bytes + 1024) return false;
    packed.resize(stored);
#if H5_VERS_MAJOR >= 2
    size_t room = stored;
    if (H5Dread_chunk2(dataset_, H5P_DEFAULT, chunk.corner.data(), &skipped_filters, packed.data(), &room) < 0)
#else
    if (H5Dread_chunk(dataset_, H5P_DEFAULT, chunk.corner.data(), &skipped_filters, packed.data()) < 0)
#endif
      return false;
    if (skipped_filters != 0) return false;
  }
  Buffer<std::byte> inflated(bytes);
  if (libdeflate_zlib_decompress(inflater_.get(), packed.data(), packed.size(), inflated.data(), bytes, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    return false;
  }
  if (shuffled_ && value_bytes_ > 1) {
    chunk.values.resize(bytes);
    kernels::unshuffle(inflated, value_bytes_, chunk.values.data());
  } else {
    chunk.values = std::move(inflated);
  }
  return true;
}

const std::byte* GzipChunks::values_at(Place corner) {
  if (const auto found = held_.find(corner); found != held_.end()) {
    chunks_.splice(chunks_.begin(), chunks_, found->second);
    return chunks_.front().values.data();
  }
  if (chunks_.size() == most_chunks_) {
    held_.erase(chunks_.back().corner);
    chunks_.pop_back();
  }
  Chunk chunk{corner};
  if (!inflate(chunk)) return nullptr;
  chunks_.push_front(std::move(chunk));
  held_.emplace(corner, chunks_.begin());
  return chunks_.front().values.data();
}

bool GzipChunks::read(Range range, size_t axis, std::byte* out) {
  Place first{}, end = shape_;
  first[axis] = range.first;
  end[axis] = range.end;
  const auto [height, width] = chunk_shape_;
  const size_t columns = end[1] - first[1];
  for (hsize_t top = first[0] / height * height; top < end[0]; top += height) {
    for (hsize_t left = first[1] / width * width; left < end[1]; left += width) {
      const std::byte* values = values_at({top, left});
      if (values == nullptr) return false;
      const size_t column = std::max(left, first[1]), across = std::min(left + width, end[1]) - column;
      const size_t first_row = std::max(top, first[0]), end_row = std::min(top + height, end[0]);
      const size_t together = across == width && across == columns ? end_row - first_row : 1;
      for (size_t row = first_row; row < end_row; row += together) {
        std::memcpy(out + ((row - first[0]) * columns + column - first[1]) * value_bytes_,
                    values + ((row - top) * width + column - left) * value_bytes_, together * across * value_bytes_);
      }
    }
  }
  return true;
}

}  // namespace aitch::hdf5
