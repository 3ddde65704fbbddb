#pragma once

#include "core/rows.hpp"

/// Counted work, in multiply-adds of the similarity kernel (about 70 a nanosecond). The constants were measured once;
/// no clock decides a search, or its result would vary from run to run.
namespace aitch {

struct WorkModel {
  static constexpr double shortlisting = 5000;  // keeping one more row on a shortlist
  static constexpr double screening = 24;       // comparing one gap with its query's limit
  static constexpr double fetch = 5000;         // reaching a row or a bucket that is not in the cache
  static constexpr double measured_bin = 14;    // a dense row's bin, in floating point
  static constexpr double shared_bin = 60;      // a bin that two sparse rows share, through an inverted index
  static constexpr double probed_entry = 700, measured_entry = 500;  // a sparse row's non-zero

  double pair = 0;     // one gap, and its screening
  double probe = 0;    // bringing one query to one bucket
  double measure = 0;  // one distance in floating point, with its row fetched from memory

  /// For gaps between dense codes of `code_bins`, and distances between dense points of `bins`.
  static WorkModel dense(size_t code_bins, size_t bins) {
    return {static_cast<double>(code_bins) + screening, fetch, measured_bin * static_cast<double>(bins) + fetch};
  }

  /// For gaps between whole rows like these.
  static WorkModel like(const Points& sample) {
    if (!sample.sparse) return dense(sample.bins, sample.bins);
    const auto rows = static_cast<double>(sample.size());
    std::vector<int32_t> users(sample.bins);
    for (const int32_t bin : sample.indices) ++users[bin];
    double pair = screening;
    for (const int32_t count : users) pair += std::min(1.0, shared_bin * (count / rows) * ((count - 1) / rows));
    const double entries = static_cast<double>(sample.values.size()) / rows;
    return {pair, fetch + probed_entry * entries, fetch + measured_entry * entries};
  }
};

}  // namespace aitch
