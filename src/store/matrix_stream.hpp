#pragma once

#include "store/bundle_writer.hpp"

namespace aitch {

/// Streams each rank's consecutive rows into /X of a result: dense, or as an AnnData CSR group.
template <class T>
class MatrixStream {
 public:
  /// Collective; call it before BundleWriter::open(). The ranks' rows join in rank order. `my_entries` counts this
  /// rank's stored values if the matrix is sparse.
  MatrixStream(Communicator& comm, BundleWriter& writer, size_t my_rows, size_t bins, std::optional<size_t> my_entries)
      : writer_(writer) {
    const Partition rows = comm.partition(my_rows);
    next_row_ = rows.of(comm.rank()).first;
    if (!my_entries) {
      writer.reserve<T>("X", rows.total(), bins);
      return;
    }
    const Partition entries = comm.partition(*my_entries);
    next_entry_ = entries.of(comm.rank()).first;
    writer.reserve<T>("X/data", entries.total());
    writer.reserve<int32_t>("X/indices", entries.total());
    writer.reserve<int64_t>("X/indptr", rows.total() + 1);
    writer.attribute("encoding-type", "csr_matrix", "X");
    writer.attribute("encoding-version", "0.1.0", "X");
    writer.attribute("shape", std::vector{rows.total(), static_cast<int64_t>(bins)}, "X");
  }

  /// Not collective; throws as BundleWriter::write does.
  void append(const Rows<T>& block) {
    if (block.sparse) {
      std::vector<int64_t> offsets(block.offsets.begin(), block.offsets.end());
      for (int64_t& offset : offsets) offset += next_entry_;
      const size_t written = next_row_ == 0 ? 0 : 1;  // as the end of the row before
      writer_.write<int64_t>("X/indptr", next_row_ + written, std::span(offsets).subspan(written));
      writer_.write<T>("X/data", next_entry_, block.values);
      writer_.write<int32_t>("X/indices", next_entry_, block.indices);
      next_entry_ = offsets.back();
    } else {
      writer_.write<T>("X", next_row_, block.values);
    }
    next_row_ += static_cast<int64_t>(block.size());
  }

 private:
  BundleWriter& writer_;
  int64_t next_row_ = 0;
  int64_t next_entry_ = 0;
};

}  // namespace aitch
