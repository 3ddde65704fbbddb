#pragma once

#include <functional>
#include <memory>

#include "table/formats/scratch_file.hpp"

namespace aitch {

/// The most rows that a corpus may have.
inline constexpr int64_t max_rows = int64_t{1} << 36;

/// Turns a matrix's entries, in any order, into rows, in bounded memory: sorted runs go to disk and are merged. This
/// is how every table with samples in its columns is transposed. Repeated entries are added in the order given.
class EntrySorter {
 public:
  EntrySorter(const std::string& folder, size_t memory_bytes);

  /// `row` is below max_rows, and `bin` below max_bins.
  void add(int64_t row, size_t bin, double value) {
    if (entries_.size() == capacity_) spill();
    entries_.push_back({static_cast<uint64_t>(row) * max_bins + bin, value});
  }

  /// Visits the `rows`, which cover all entries, as sparse rows. Call it once.
  void for_each_row(Range rows, const std::function<void(RowView<double>)>& visit);

 private:
  struct Entry {
    uint64_t key;
    double value;
  };
  class Run;

  void sort();
  void spill();
  void merge(const std::function<void(const Entry&)>& visit);

  size_t capacity_;
  Buffer<Entry> entries_;
  ScratchFile file_;
  std::vector<Range> runs_;  // counted in entries
};

}  // namespace aitch
