#include "neighbors/index.hpp"

#include <numeric>

#include <fmt/core.h>

#include "neighbors/charikar.hpp"
#include "search/hashed/hashed.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

/// Null if the queries can be searched as they are.
std::unique_ptr<Shard> in_layout_of(const Shard& corpus, const Shard* queries) {
  if (queries == nullptr || queries->points.sparse == corpus.points.sparse) return nullptr;
  auto alike = std::make_unique<Shard>(*queries);
  alike->points = alike->points.with_layout(corpus.points.sparse);
  return alike;
}

}  // namespace

Index::Index(const Context& context, Shard corpus, SearchSettings settings)
    : corpus_(std::move(corpus)), settings_(std::move(settings)), positions_(corpus_.mine.size()) {
  check_search(settings_, corpus_.distance);
  const auto phase = context.monitor.phase("knn");
  duplicates_ = find_duplicates(context, corpus_, settings_.k + 1);
  std::iota(positions_.begin(), positions_.end(), corpus_.mine.first);
}

Index::Index(Index&&) noexcept = default;
Index& Index::operator=(Index&&) noexcept = default;
Index::~Index() = default;

Workload Index::workload(const Context& context, const Shard* queries) const {
  if (alike_ && expected_ == queries) queries = alike_.get();
  return {context,
          settings_,
          corpus_,
          queries == nullptr ? corpus_ : *queries,
          queries == nullptr,
          duplicates_.surplus,
          duplicates_.candidates};
}

void Index::fall_back_on_exact_search(const Context& context, std::string reason) {
  if (hashed_) corpus_.points = std::move(hashed_->rows().points);
  hashed_.reset();
  why_exact_ = std::move(reason);
  if (settings_.search == "auto") return;
  context.monitor.warn(fmt::format("using exact search in place of {}: {}", settings_.search, why_exact_));
}

void Index::consider_all_pairs(const Context& context) {
  if (settings_.search != "auto" && settings_.search != "exact") return;
  if (!corpus_.points.sparse || !follows_chord(corpus_.distance) || settings_.k > most_neighbors_by_pairs) return;
  const PairProspects pairs = prospects_of_all_pairs(context, corpus_, screened_for(settings_.k));
  if (pairs.screened) pairs_ = pairs;
}

void Index::train(const Context& context, const Shard* queries) {
  check_neighbor_count(settings_.k, corpus_.total(), queries == nullptr);
  const auto phase = context.monitor.phase("knn");
  expected_ = queries;
  alike_ = in_layout_of(corpus_, queries);
  if (settings_.search == "charikar" || settings_.search == "exact" || !is_angular(corpus_.distance)) return;
  if (pairs_.beats_hash && !settings_.probes) return fall_back_on_exact_search(context, "it is less work than a hash");
  std::string objection;
  hashed_ = HashedIndex::train(workload(context, queries), corpus_.points, objection);
  if (!hashed_) fall_back_on_exact_search(context, objection);
}

void Index::fill(const Context& context) {
  const auto phase = context.monitor.phase("knn");
  if (hashed_) hashed_->fill(context);
}

void Index::tune(const Context& context) {
  const auto phase = context.monitor.phase("knn");
  if (!hashed_) return;
  const std::string objection = hashed_->tune(workload(context, expected_.value_or(nullptr)));
  if (!objection.empty()) return fall_back_on_exact_search(context, objection);
  if (!settings_.probes && pairs_.beats(work())) fall_back_on_exact_search(context, "hashing would be more work");
}

void Index::build(const Context& context, const Shard* queries) {
  train(context, queries);
  fill(context);
  tune(context);
}

SearchResult Index::search(const Context& context, const Shard* queries) {
  check_neighbor_count(settings_.k, corpus_.total(), queries == nullptr);
  const auto phase = context.monitor.phase("knn");
  const bool as_trained = expected_ == queries;
  const std::unique_ptr<Shard> alike = as_trained ? nullptr : in_layout_of(corpus_, queries);
  SearchTask task(workload(context, alike ? alike.get() : queries), duplicates_);
  const bool resumed = task.resume();

  SearchReport report{"exact", why_exact_};
  if (hashed_) {
    report = hashed_->search(task, as_trained);
  } else if (settings_.search == "charikar") {
    report = search_by_bit_orders(task);
  } else {
    if (resumed) task.forget_inexact_answers();
    if (pairs_.screened && task.is_graph && !resumed) answer_by_all_pairs(task);
    fill_short_lists(task, corpus_.points, positions_, task.surplus);
  }
  if (as_trained && queries != nullptr) expected_.reset();
  const Spread work = spread_over_ranks(context.comm, task.work);
  report.balance = work.mean > 0 ? work.most / work.mean : 1;
  return {std::move(task.answers), std::move(report)};
}

Shard Index::release(const Context& context) {
  const auto phase = context.monitor.phase("knn");
  if (hashed_) corpus_.points = return_home(context, std::move(hashed_->rows()), corpus_.positions);
  hashed_.reset();
  return std::move(corpus_);
}

Shard Index::discard() {
  hashed_.reset();
  corpus_.points = Points(corpus_.points.bins, corpus_.points.sparse);
  return std::move(corpus_);
}

std::optional<CellPlan> Index::cell_plan() const { return hashed_ ? hashed_->cell_plan() : std::nullopt; }

double Index::work() const { return hashed_ ? hashed_->work() : std::numeric_limits<double>::max(); }

const Points& Index::stored_points() const { return hashed_ ? hashed_->rows().points : corpus_.points; }

std::span<const int64_t> Index::stored_positions() const { return hashed_ ? hashed_->rows().positions : positions_; }

SearchResult find_neighbors(const Context& context, Shard corpus, const Shard* queries,
                            const SearchSettings& settings) {
  Index index(context, std::move(corpus), settings);
  index.build(context, queries);
  return index.search(context, queries);
}

}  // namespace aitch
