#include "metric/learn/trials.hpp"

#include <numeric>

#include "kernels/random.hpp"
#include "parallel/exact_sums.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

/// Where one metric's sums lie: a sum and a weight for each row and then each trial, and last its prediction and its
/// tracking of totals.
struct CardLayout {
  size_t rows;
  size_t trials;

  size_t size() const { return diagnostics() + 2; }
  size_t diagnostics() const { return 2 * (rows + trials); }

  Scorecard read(std::span<const double> totals) const {
    Scorecard card;
    for (size_t group = 0; group < rows + trials; ++group) {
      Tally& tally = group < rows ? card.by_row : card.by_trial;
      tally.sums.push_back(totals[2 * group]);
      tally.weights.push_back(totals[2 * group + 1]);
    }
    card.prediction = totals[diagnostics()] / static_cast<double>(trials);
    card.total_tracking = totals[diagnostics() + 1] / static_cast<double>(trials);
    return card;
  }
};

/// Collective. Calls `search(task, slice)` for each slice of each task on some rank, and then `finish(task, members)`
/// on the rank of its first slice. Only where ranks outnumber tasks is a task cut up, since each slice sets it up anew.
template <class Search, class Finish>
void share_tasks(Communicator& comm, size_t tasks, Search search, Finish finish) {
  constexpr size_t most_slices = 16;  // by then the search is the smaller part
  const WorkScope own(comm, Work::own);
  const size_t slices = std::min(comm.size() / std::max<size_t>(tasks, 1), most_slices);
  if (slices < 2) {
    return comm.agree([&] {
      for (const uint32_t task : numbers_in(comm.share(static_cast<int64_t>(tasks)))) finish(task, search(task, {}));
    });
  }
  const size_t task = comm.rank() / slices, slice = comm.rank() % slices;
  Records<std::span<const int32_t>> parts(comm);
  comm.agree([&] {
    if (task < tasks) parts.post(static_cast<int>(task * slices), search(task, {slice, slices}));
  });
  std::vector<int32_t> members;
  parts.deliver().for_each([&](int, auto part) { members.insert(members.end(), part.begin(), part.end()); });
  comm.agree([&] {
    if (task < tasks && slice == 0) finish(task, members);
  });
}

}  // namespace

std::vector<int64_t> TrialPlan::rows_of(size_t trial) const {
  std::vector<int64_t> chosen(judged.size());
  std::iota(chosen.begin(), chosen.end(), judged.first);
  const size_t wanted = rows - std::min(rows, judged.size());
  const uint64_t draw = mix(key, 2 * (skipped + trial));
  for (const int64_t place : sample_without_replacement(pool.end - pool.first, wanted, draw)) {
    chosen.push_back(pool.first + place);
  }
  return chosen;
}

uint64_t TrialPlan::key_of(size_t trial) const { return mix(key, 2 * (skipped + trial) + 1); }

TrialMaker split_trials(const Counts& sample) {
  return [&sample](const std::vector<int64_t>& rows, uint64_t key) {
    return std::make_unique<SplitTrial>(sample.take(rows), key);
  };
}

std::vector<Scorecard> hold_trials(Communicator& comm, const TrialPlan& plan, const TrialMaker& make_trial,
                                   std::span<const TrialMetric> trial_metrics) {
  const CardLayout layout{static_cast<size_t>(std::max(plan.pool.end, plan.judged.end)), plan.trials};
  ExactSums sums(trial_metrics.size() * layout.size());
  std::vector<int64_t> rows;
  std::unique_ptr<Trial> trial;
  const auto search = [&](size_t task, Slice slice) {
    const size_t number = task / trial_metrics.size(), tried = task % trial_metrics.size();
    if (!trial || tried == 0) {
      trial.reset();  // before the next takes its memory
      rows = plan.rows_of(number);
      trial = make_trial(rows, plan.key_of(number));
    }
    return trial->search(trial_metrics[tried], slice);
  };
  share_tasks(comm, plan.trials * trial_metrics.size(), search, [&](size_t task, std::span<const int32_t> members) {
    const size_t number = task / trial_metrics.size(), tried = task % trial_metrics.size();
    const TrialScores scores = trial->tally(trial_metrics[tried], members);
    const size_t card = tried * layout.size(), counted = plan.judged.size() > 0 ? plan.judged.size() : rows.size();
    for (size_t i = 0; i < counted; ++i) {
      const std::array terms{scores.weights[i] * scores.values[i], scores.weights[i]};
      sums.add(terms, card + 2 * rows[i]);
      sums.add(terms, card + 2 * (layout.rows + number));
    }
    sums.add(std::array{scores.prediction, scores.total_tracking}, card + layout.diagnostics());
  });
  const std::vector<double> totals = sums.totals(comm);
  std::vector<Scorecard> cards;
  for (size_t first = 0; first < totals.size(); first += layout.size()) {
    cards.push_back(layout.read(std::span(totals).subspan(first)));
  }
  return cards;
}

BinMoments measure_bins(Communicator& comm, const TrialPlan& plan, const Counts& sample, const TrialMetric& tried) {
  ExactSums variance(sample.bins), covariance(sample.bins);
  std::optional<SplitTrial> trial;
  const auto search = [&](size_t number, Slice slice) {
    return trial.emplace(sample.take(plan.rows_of(number)), plan.key_of(number)).search_widely(tried, slice);
  };
  share_tasks(comm, plan.trials, search, [&](size_t /*number*/, std::span<const int32_t> members) {
    const BinMoments moments = trial->moments(members);
    variance.add(moments.variance);
    covariance.add(moments.covariance);
  });
  return {variance.totals(comm), covariance.totals(comm)};
}

std::vector<Scorecard> split_bin_agreement(const Context& context, const Counts& sample,
                                           std::span<const TrialMetric> trial_metrics, size_t splits,
                                           size_t rows_per_split) {
  const auto phase = context.monitor.phase("agreement");
  const TrialPlan plan{random_key(context.seed, "agreement"), splits, rows_per_split,
                       Range{0, static_cast<int64_t>(sample.size())}};
  return hold_trials(context.comm, plan, split_trials(sample), trial_metrics);
}

}  // namespace aitch
