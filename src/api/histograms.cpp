#include <filesystem>

#include "api/session_state.hpp"

namespace aitch {
namespace {

/// Rows in the caller's memory, of which the first has the number `first_row`.
class CallersRows : public RowSource {
 public:
  CallersRows(const Histograms::State& rows, int64_t first_row, int64_t total, int64_t entries,
              std::vector<int64_t> cuts)
      : rows_(rows), first_row_(first_row), total_(total), entries_(entries), cuts_(std::move(cuts)) {}

  int64_t rows() const override { return total_; }
  size_t bins() const override { return rows_.bins; }
  bool sparse() const override { return !rows_.offsets.empty(); }
  int64_t entries() const override { return entries_; }
  std::string name() const override { return "the table in memory"; }
  std::vector<int64_t> rank_cuts() const override { return cuts_; }

  Counts read(Range range) const override {
    Counts counts(bins(), sparse());
    for (int64_t row = range.first - first_row_; row < range.end - first_row_; ++row) {
      const size_t first = sparse() ? rows_.offsets[row] : row * bins();
      const size_t size = sparse() ? rows_.offsets[row + 1] - first : bins();
      counts.append(
          {rows_.values.subspan(first, size), sparse() ? rows_.indices.subspan(first, size) : rows_.indices, sparse()});
    }
    return sparse() ? canonical(counts) : counts;
  }

 private:
  const Histograms::State& rows_;
  int64_t first_row_, total_, entries_;
  std::vector<int64_t> cuts_;
};

size_t count_rows(const Histograms::State& rows) {
  if (rows.offsets.empty() && rows.indices.empty()) {
    if (rows.bins > 0 && rows.values.size() % rows.bins == 0) return rows.values.size() / rows.bins;
    throw InputError(fmt::format("{} values do not make whole rows of {} bins", rows.values.size(), rows.bins));
  }
  if (rows.offsets.empty() || rows.indices.size() != rows.values.size() || rows.offsets[0] != 0 ||
      rows.offsets.back() != std::ssize(rows.values) || !std::ranges::is_sorted(rows.offsets)) {
    throw InputError("the offsets of sparse rows must rise from 0 to the number of values, and of indices");
  }
  for (const int32_t bin : rows.indices) {
    if (static_cast<size_t>(bin) >= rows.bins)
      throw InputError(fmt::format("a row names bin {}, of {} bins", bin, rows.bins));
  }
  return rows.offsets.size() - 1;
}

}  // namespace

Histograms Histograms::dense(std::span<const double> values, size_t bins) { return sparse(values, {}, {}, bins); }

Histograms Histograms::sparse(std::span<const double> values, std::span<const int32_t> indices,
                              std::span<const int64_t> offsets, size_t bins) {
  Histograms rows;
  rows.state_ = std::make_shared<const State>(State{{}, values, indices, offsets, bins});
  return rows;
}

Histograms Histograms::file(std::string path, std::string dataset, bool transpose) {
  if (path.empty()) throw InputError("the name of the file is empty");
  Histograms rows;
  rows.state_ = std::make_shared<const State>(State{{std::move(path), std::move(dataset), transpose}});
  return rows;
}

Input Histograms::State::open(Job& job, const ExpectedBins* expected) const {
  Communicator& comm = job.comm();
  const bool shared = comm.ranks_in_process() == comm.size();
  // A temporary copy goes where all ranks see it.
  if (!file.path.empty()) return {job, {file}, shared ? std::filesystem::temp_directory_path() / "" : "", expected};

  size_t count = 0;
  comm.agree([&] { count = count_rows(*this); });
  const auto shape = static_cast<int64_t>(2 * bins + (offsets.empty() ? 0 : 1));
  if (comm.min(shape) != comm.max(shape)) throw InputError("the ranks' rows differ in their bins, or in being sparse");
  if (expected != nullptr && expected->count != bins) {
    throw InputError(fmt::format("the rows have {} bins, and {} has {}", bins, expected->owner, expected->count));
  }
  Dataset dataset{nullptr, {"the table in memory", bins}};
  if (shared) {
    dataset.source = std::make_unique<CallersRows>(*this, 0, count, values.size(), std::vector<int64_t>());
  } else {
    const Partition owners = comm.partition(count);
    dataset.source = std::make_unique<CallersRows>(*this, owners.of(comm.rank()).first, owners.total(),
                                                   comm.sum(std::ssize(values)), owners.cuts());
  }
  return {job, std::move(dataset)};
}

}  // namespace aitch
