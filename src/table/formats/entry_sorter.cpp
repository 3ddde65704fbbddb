#include "table/formats/entry_sorter.hpp"

#include <queue>

namespace aitch {

/// Reads one sorted run back, a window at a time.
class EntrySorter::Run {
 public:
  Run(const ScratchFile& file, Range place, size_t window) : file_(file), left_(place), window_(window) { refill(); }

  bool done() const { return next_ == entries_.size(); }
  const Entry& front() const { return entries_[next_]; }
  void pop() {
    if (++next_ == entries_.size()) refill();
  }

 private:
  void refill() {
    entries_.resize(std::min(window_, left_.size()));
    file_.read(left_.first * sizeof(Entry), std::as_writable_bytes(std::span(entries_)));
    left_.first += static_cast<int64_t>(entries_.size());
    next_ = 0;
  }

  const ScratchFile& file_;
  Range left_;
  size_t window_, next_ = 0;
  std::vector<Entry> entries_;
};

EntrySorter::EntrySorter(const std::string& folder, size_t memory_bytes)
    : capacity_(std::max<size_t>(memory_bytes / sizeof(Entry), 2)), file_(ScratchFile::nameless(folder)) {
  entries_.reserve(capacity_);
}

void EntrySorter::sort() {
  if (!std::ranges::is_sorted(entries_, {}, &Entry::key)) std::ranges::stable_sort(entries_, {}, &Entry::key);
}

void EntrySorter::spill() {
  sort();
  file_.append(std::as_bytes(std::span(entries_)));
  const int64_t first = runs_.empty() ? 0 : runs_.back().end;
  runs_.push_back({first, first + static_cast<int64_t>(entries_.size())});
  entries_.clear();
}

void EntrySorter::merge(const std::function<void(const Entry&)>& visit) {
  if (runs_.empty()) {
    sort();
    for (const Entry& entry : entries_) visit(entry);
    return;
  }
  spill();
  file_.flush();
  Buffer<Entry>().swap(entries_);

  std::vector<Run> runs;
  using Head = std::pair<uint64_t, size_t>;  // a run's next key, and the run
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (const Range place : runs_) {
    runs.emplace_back(file_, place, std::max<size_t>(capacity_ / runs_.size(), 16));
    heads.emplace(runs.back().front().key, runs.size() - 1);
  }
  while (!heads.empty()) {
    const size_t number = heads.top().second;
    heads.pop();
    Run& run = runs[number];
    do {
      visit(run.front());
      run.pop();
    } while (!run.done() && (heads.empty() || Head(run.front().key, number) < heads.top()));
    if (!run.done()) heads.emplace(run.front().key, number);
  }
}

void EntrySorter::for_each_row(Range rows, const std::function<void(RowView<double>)>& visit) {
  std::vector<double> values;
  std::vector<int32_t> bins;
  int64_t row = rows.first;
  const auto advance_to = [&](int64_t next) {
    for (; row < next; ++row) {
      visit({values, bins, true});
      values.clear();
      bins.clear();
    }
  };
  merge([&](const Entry& entry) {
    advance_to(static_cast<int64_t>(entry.key / max_bins));
    const auto bin = static_cast<int32_t>(entry.key % max_bins);
    if (!bins.empty() && bins.back() == bin) {
      values.back() += entry.value;
    } else {
      bins.push_back(bin);
      values.push_back(entry.value);
    }
  });
  advance_to(rows.end);
}

}  // namespace aitch
