#pragma once

#include <array>
#include <list>
#include <map>

#include "store/hdf5.hpp"

struct libdeflate_decompressor;

namespace aitch::hdf5 {

/// Reads a vector or table that is stored in gzipped chunks, as most single-cell files are. HDF5 would inflate them at
/// a third of this speed, and under its lock, so that threads would take turns. For one thread.
class GzipChunks {
 public:
  /// Null if the dataset is stored in another way. It must outlive the result.
  static std::unique_ptr<GzipChunks> of(hid_t dataset, const std::vector<int64_t>& shape, size_t cache_bytes);

  /// Copies the stored values of `range` along `axis`. False if a chunk is unwritten, unfiltered or damaged.
  bool read(Range range, size_t axis, std::byte* out);

 private:
  using Place = std::array<hsize_t, 2>;  // a vector is a table of one column
  struct Chunk {
    Place corner;
    Buffer<std::byte> values;
  };

  const std::byte* values_at(Place corner);
  bool inflate(Chunk& chunk);

  hid_t dataset_ = H5I_INVALID_HID;
  Place shape_{1, 1}, chunk_shape_{1, 1};
  size_t value_bytes_ = 0, most_chunks_ = 0;
  bool shuffled_ = false;
  std::shared_ptr<libdeflate_decompressor> inflater_;
  std::list<Chunk> chunks_;  // the last used first
  std::map<Place, std::list<Chunk>::iterator> held_;
};

}  // namespace aitch::hdf5
