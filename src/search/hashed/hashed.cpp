#include "search/hashed/hashed.hpp"

#include <bit>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "search/hashed/cell_training.hpp"
#include "search/hashed/centroid_training.hpp"
#include "search/hashed/sign_router.hpp"
#include "search/hashed/table_search.hpp"

namespace aitch {
namespace {

constexpr size_t usual_sign_tables = 4;
constexpr double fewest_tuning_queries = 30;  // with fewer, a standard error says little
constexpr double routing_passes = 300;  // building costs each row about as much as this many gaps with their overhead
constexpr double routing_overhead = 1000;  // of each of those, in counted work
constexpr double least_hashing_gain = 3;   // exact search must cost this many times the building, or no gain is likely
constexpr double most_centroid_share = 0.6;  // with more, the exact answer costs hardly more
constexpr double useless_share = 0.9;        // of the corpus, compared by a hash that separates nothing

/// Buckets big enough for efficient tiles, and growing slowly, so that the centres stay a small thing to replicate.
size_t usual_bucket_count(const Workload& workload) {
  constexpr double dense_rows = 128, sparse_rows = 512;  // of a bucket; a sparse one has an inverted index to repay
  constexpr double growth_from = 100000, growth_power = 0.2;
  constexpr double fewest_buckets = 16, fewest_rows = 8;  // so that a small corpus still has buckets to pass over
  const auto rows = static_cast<double>(workload.candidates);
  const double size = (workload.corpus.points.sparse ? sparse_rows : dense_rows) *
                      std::pow(std::max(1.0, rows / growth_from), growth_power);
  const double fewer_for_few_queries = std::sqrt(std::min(1.0, static_cast<double>(workload.queries.total()) / rows));
  const double count = std::max(rows / size * fewer_for_few_queries, std::min(fewest_buckets, rows / fewest_rows));
  return std::clamp<size_t>(static_cast<size_t>(count), 2, max_cells);
}

Points corpus_sample(const Workload& workload) {
  // Every rank holds it, so it is bounded in values; but principal axes need some hundreds of rows.
  constexpr size_t usual_values = size_t{1} << 21, fewest_rows = 256, most_rows = 2000;
  const auto entries = workload.context.comm.sum(static_cast<int64_t>(workload.corpus.points.values.size()));
  const size_t count =
      std::clamp<size_t>(usual_values / (entries / workload.corpus.total() + 1), fewest_rows, most_rows);
  return replicate_rows(
      workload.context.comm, workload.corpus,
      sample_without_replacement(workload.corpus.total(), count, random_key(workload.context.seed, "knn.sample")));
}

std::vector<float> mean_routing_code(const Workload& workload, const EncodedRows& stored) {
  std::vector<int64_t> sums(stored.routing_codes({}).rows.bins);
  for (const uint32_t row : stored.order) {
    const Codes code = stored.routing_codes({&row, 1});
    for (size_t bin = 0; bin < sums.size(); ++bin) sums[bin] += code.rows.values[bin];
  }
  workload.context.comm.sum_in_place(sums);
  std::vector<float> mean(sums.begin(), sums.end());
  for (float& value : mean) value /= static_cast<float>(workload.candidates);
  return mean;
}

void enter_rows(Communicator& comm, Table& table, const EncodedRows& rows) {
  table.lists = make_inverted_lists(comm, rows.route(*table.router, rows.order), table.router->buckets());
}

}  // namespace

std::unique_ptr<HashedIndex> HashedIndex::train(const Workload& workload, Points& points, std::string& objection) {
  const SearchSettings& settings = workload.settings;
  const auto rows = static_cast<double>(workload.candidates), asked = static_cast<double>(workload.queries.total());
  if (asked < fewest_tuning_queries || settings.recall == 1) {
    objection = settings.recall == 1 ? "a recall of 1 was asked for" : "there are too few queries to tune on";
    return nullptr;
  }
  const Points sample = corpus_sample(workload);
  const WorkModel whole = WorkModel::like(sample);
  const double exact_work =
      rows * (whole.pair + whole.probe / static_cast<double>(Panel::ideal_columns(sample.sparse)));
  const double preparation = static_cast<double>(Calibration::size(workload)) * exact_work +
                             rows * routing_passes * (whole.pair + routing_overhead);
  if (settings.search == "auto" && asked * exact_work < least_hashing_gain * preparation) {
    objection = "it is less work than building and tuning a hash";
    return nullptr;
  }

  auto index = std::make_unique<HashedIndex>();
  index->exact_work_ = exact_work;
  Sketching sketching(workload, sample);
  index->calibration_ = calibrate(workload, true, sketching.quick_exact_search());
  index->rows_ =
      encode_rows(std::exchange(points, Points(points.bins, points.sparse)), workload.corpus.mine, workload.surplus);
  if (!workload.is_graph) index->queries_ = encode_rows(workload.queries.points, workload.queries.mine, {});
  index->encoder_ = sketching.choose_encoder(index->calibration_.rivals, index->rows_,
                                             workload.is_graph ? index->rows_ : index->queries_);
  if (!workload.is_graph) index->encoder_.encode(index->queries_);
  workload.context.checkpoint.stop_if_signalled();
  index->train_routers(workload);
  return index;
}

void HashedIndex::train_routers(const Workload& workload) {
  const auto phase = workload.context.monitor.phase("hash");
  const SearchSettings& settings = workload.settings;
  // At equal recall, sign hashes compare several times the rows that cells do, so `auto` spends no work on them.
  if (settings.search == "lsh") {
    const size_t bits = settings.bits.value_or(std::bit_width(usual_bucket_count(workload)));
    const std::vector<float> centre = mean_routing_code(workload, rows_);
    for (size_t table = 0; table < settings.tables.value_or(usual_sign_tables); ++table) {
      tables_.push_back(
          {std::make_unique<SignRouter>(centre, bits, random_key(workload.context.seed, "knn.planes", table))});
    }
    report_ = {"lsh", "", {{"bits", bits}, {"tables", tables_.size()}}};
  } else {
    const size_t cells = std::min<size_t>(settings.cells.value_or(usual_bucket_count(workload)), workload.candidates);
    const bool by_centroids = rows_.points.sparse && routes_by_centroids(workload);
    tables_.push_back({(by_centroids ? train_centroids : train_cells)(workload.context, rows_, cells)});
    report_ = {by_centroids ? "centroids" : "cells", "", {{"cells", tables_[0].router->buckets()}}};
  }
}

void HashedIndex::fill(const Context& context) {
  const auto phase = context.monitor.phase("hash");
  for (Table& table : tables_) enter_rows(context.comm, table, rows_);
  context.checkpoint.stop_if_signalled();
}

std::string HashedIndex::tune(const Workload& workload) {
  const SearchSettings& settings = workload.settings;
  const std::optional<Plan> plan = cheapest_plan(workload, calibration_.tuning, rows_,
                                                 workload.is_graph ? rows_ : queries_, tables_, encoder_.costs);
  if (!plan) return fmt::format("no hashed search reached a recall of {}", settings.recall);
  if (!settings.probes) {
    const double share = plan->rows_scanned / static_cast<double>(tables_.size() * workload.candidates);
    if (share > useless_share) return "no hash separates these rows";
    if (settings.search == "auto" && plan->work >= exact_work_) return "hashing would be more work";
    if (settings.search == "auto" && report_.method == "centroids" && share > most_centroid_share)
      return "hashing would save little work";
  }
  plan_ = *plan;
  report_.parameters.insert(report_.parameters.end(),
                            {{"probes", plan_.probes},
                             {"shortlist", plan_.shortlist},
                             {"sketch", rows_.scans == Scanned::sketches ? rows_.sketches.rows.bins : 0}});
  report_.compared_share = plan_.rows_scanned / static_cast<double>(workload.corpus.total());
  return {};
}

std::optional<CellPlan> HashedIndex::cell_plan() const {
  const auto* cells = dynamic_cast<const CellRouter*>(tables_[0].router.get());
  if (cells == nullptr) return {};
  return CellPlan{encoder_, cells->centres(), plan_.probes, plan_.shortlist};
}

SearchReport HashedIndex::search(SearchTask& task, bool as_trained) {
  EncodedRows others = as_trained ? std::move(queries_) : EncodedRows();
  if (!task.is_graph && !as_trained) {
    others = encode_rows(task.queries.points, task.queries.mine, {});
    encoder_.encode(others);
  }
  const EncodedRows& queries = task.is_graph ? rows_ : others;
  for (size_t number = 0; number < tables_.size(); ++number) {
    Table& table = tables_[number];
    if (placed_for_ != number) {
      if (placed_for_) enter_rows(task.context.comm, table, rows_);  // they have moved since fill()
      place_rows(task, table, plan_, encoder_.costs, rows_, queries);
      placed_for_ = number;
    }
    search_table(task, table, static_cast<int64_t>(number) + 1, plan_, encoder_.costs, rows_, queries);
  }
  std::vector<bool> left_out(rows_.points.size(), true);
  for (const uint32_t row : rows_.order) left_out[row] = false;
  fill_short_lists(task, rows_.points, rows_.positions, left_out);
  if (as_trained) measure_recall(task, calibration_.checking, report_);
  return report_;
}

}  // namespace aitch
