#pragma once

#include "core/rows.hpp"

/// Counted work, in multiply-adds of the similarity kernel (about 70 a nanosecond). The constants were measured once;
/// no clock decides a search, or its result would vary from run to run.
namespace aitch {

struct WorkModel {
  static constexpr double shortlisting = 5000;  // keeping one more row on a shortlist

  double pair = 0;     // one gap, and its screening
  double probe = 0;    // bringing one query to one bucket
  double measure = 0;  // one distance in floating point, with its row fetched from memory

  /// For gaps between dense codes of `code_bins`, and distances between dense points of `bins`.
  static WorkModel dense(size_t code_bins, size_t bins) {
    return {static_cast<double>(code_bins) + 24, 5000, 14 * static_cast<double>(bins) + 5000};
  }

  /// For gaps between whole rows like these.
  static WorkModel like(const Points& sample) {
    if (!sample.sparse) return dense(sample.bins, sample.bins);
    const auto rows = static_cast<double>(sample.size());
    std::vector<int32_t> users(sample.bins);
    for (const int32_t bin : sample.indices) ++users[bin];
    double pair = 24;
    for (const int32_t count : users) pair += std::min(1.0, 60 * (count / rows) * ((count - 1) / rows));
    const double entries = static_cast<double>(sample.values.size()) / rows;
    return {pair, 5000 + 700 * entries, 5000 + 500 * entries};
  }
};

}  // namespace aitch
