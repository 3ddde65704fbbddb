#pragma once

#include "search/hashed/cell_plan.hpp"
#include "search/hashed/tuning.hpp"

namespace aitch {

/// The steps of an Index whose rows lie in buckets: `cells`, `lsh` or `auto`. Everything is collective.
class HashedIndex {
 public:
  /// Takes `points`, which are the workload's corpus. Where exact search is plainly better, leaves them, and returns
  /// null and the reason.
  static std::unique_ptr<HashedIndex> train(const Workload& workload, Points& points, std::string& objection);

  void fill(const Context& context);
  /// Returns why exact search is better than the best plan, if it is. The rows are then still in shard order.
  std::string tune(const Workload& workload);
  /// `as_trained` says that the task's queries are those of train().
  SearchReport search(SearchTask& task, bool as_trained);

  /// After tune(); none for `lsh`. Not collective.
  std::optional<CellPlan> cell_plan() const;
  double work() const { return plan_.work; }
  EncodedRows& rows() { return rows_; }

 private:
  void train_routers(const Workload& workload);

  EncodedRows rows_, queries_;  // the training queries, unless they are the rows
  Encoder encoder_;
  Calibration calibration_;
  std::vector<Table> tables_;
  std::optional<size_t> placed_for_;  // the table by whose buckets the rows lie
  Plan plan_;
  double exact_work_ = 0;  // of one query
  SearchReport report_;
};

}  // namespace aitch
