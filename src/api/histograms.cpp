#include <filesystem>

#include "api/session_state.hpp"
#include "core/borrowed_matrix.hpp"

namespace aitch {
namespace {

/// Rows in the caller's memory, of which the first has the number `first_row`.
class CallersRows : public RowSource {
 public:
  CallersRows(const BorrowedMatrix& rows, int64_t first_row, int64_t total, int64_t entries, std::vector<int64_t> cuts)
      : rows_(rows), first_row_(first_row), total_(total), entries_(entries), cuts_(std::move(cuts)) {}

  int64_t rows() const override { return total_; }
  size_t bins() const override { return rows_.bins; }
  bool sparse() const override { return rows_.sparse(); }
  int64_t entries() const override { return entries_; }
  std::string name() const override { return "the table in memory"; }
  std::vector<int64_t> rank_cuts() const override { return cuts_; }

  Counts read(Range range) const override { return rows_.read({range.first - first_row_, range.end - first_row_}); }

 private:
  BorrowedMatrix rows_;
  int64_t first_row_, total_, entries_;
  std::vector<int64_t> cuts_;
};

BorrowedMatrix borrow(const Histograms::State& rows) {
  if (!rows.offsets.empty() || !rows.indices.empty()) {
    return BorrowedMatrix::compressed(rows.values.data(), rows.values.size(), rows.indices, rows.offsets, rows.bins);
  }
  if (rows.bins == 0 || rows.values.size() % rows.bins != 0) {
    throw InputError(fmt::format("{} values do not make whole rows of {} bins", rows.values.size(), rows.bins));
  }
  return BorrowedMatrix::dense(rows.values.data(), rows.values.size() / rows.bins, rows.bins, rows.bins, 1);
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

Input Histograms::State::open(Job& job, const ExpectedBins* expected, bool are_points) const {
  Communicator& comm = job.comm();
  const bool shared = comm.ranks_in_process() == comm.size();
  DatasetOptions options = file;
  options.are_points = are_points;
  // A temporary copy goes where all ranks see it.
  if (!file.path.empty()) return {job, {options}, shared ? std::filesystem::temp_directory_path() / "" : "", expected};

  BorrowedMatrix rows;
  comm.agree([&] { rows = borrow(*this); });
  const auto shape = static_cast<int64_t>(2 * bins + (offsets.empty() ? 0 : 1));
  if (comm.min(shape) != comm.max(shape)) throw InputError("the ranks' rows differ in their bins, or in being sparse");
  if (expected != nullptr && expected->count != bins) {
    throw InputError(fmt::format("the rows have {} bins, and {} has {}", bins, expected->owner, expected->count));
  }
  Dataset dataset{nullptr, {"the table in memory", bins}};
  dataset.are_points = are_points;
  if (shared) {
    dataset.source = std::make_unique<CallersRows>(rows, 0, rows.rows, values.size(), std::vector<int64_t>());
  } else {
    const Partition owners = comm.partition(rows.rows);
    dataset.source = std::make_unique<CallersRows>(rows, owners.of(comm.rank()).first, owners.total(),
                                                   comm.sum(std::ssize(values)), owners.cuts());
  }
  return {job, std::move(dataset)};
}

}  // namespace aitch
