#include <bit>
#include <numeric>

#include <fmt/core.h>

#include "kernels/random.hpp"
#include "search/sign_router.hpp"
#include "stages/knn/cell_training.hpp"
#include "stages/knn/methods.hpp"
#include "stages/knn/sketching.hpp"
#include "stages/knn/table_search.hpp"

namespace aitch {
namespace {

constexpr size_t usual_sign_tables = 4;

/// Buckets big enough for efficient tiles, and growing slowly, so that the centres stay a small thing to replicate.
size_t usual_bucket_count(const SearchTask& task) {
  const auto rows = static_cast<double>(task.candidates);
  const double size = (task.corpus.points.sparse ? 512 : 128) * std::pow(std::max(1.0, rows / 100000), 0.2);
  const double fewer_for_few_queries = std::sqrt(std::min(1.0, static_cast<double>(task.queries.total()) / rows));
  const double count = std::max(rows / size * fewer_for_few_queries, std::min(16.0, rows / 8));
  return std::clamp<size_t>(static_cast<size_t>(count), 2, max_cells);
}

Points corpus_sample(const SearchTask& task) {
  const auto entries = task.context.comm.sum(static_cast<int64_t>(task.corpus.points.values.size()));
  const size_t count = std::clamp<size_t>((size_t{1} << 21) / (entries / task.corpus.total() + 1), 256, 2000);
  return replicate_rows(
      task.context.comm, task.corpus,
      sample_without_replacement(task.corpus.total(), count, random_key(task.context.seed, "knn.sample")));
}

Cargo make_cargo(Points points, Range mine, const std::vector<bool>& left_out) {
  Cargo cargo{std::move(points), std::vector<int64_t>(mine.size())};
  std::iota(cargo.positions.begin(), cargo.positions.end(), mine.first);
  for (uint32_t row = 0; row < mine.size(); ++row) {
    if (left_out.empty() || !left_out[row]) cargo.order.push_back(row);
  }
  return cargo;
}

std::vector<float> mean_routing_code(const SearchTask& task, const Cargo& cargo) {
  std::vector<int64_t> sums(cargo.routing_codes({}).rows.bins);
  for (const uint32_t row : cargo.order) {
    const Codes code = cargo.routing_codes({&row, 1});
    for (size_t bin = 0; bin < sums.size(); ++bin) sums[bin] += code.rows.values[bin];
  }
  task.context.comm.sum_in_place(sums);
  std::vector<float> mean(sums.begin(), sums.end());
  for (float& value : mean) value /= static_cast<float>(task.candidates);
  return mean;
}

Lineup line_up_for(const SearchTask& task, const Router& router, const Cargo& corpus) {
  return line_up(task.context.comm, corpus.route(router, corpus.order), router.buckets());
}

std::vector<Table> make_tables(const SearchTask& task, const Cargo& corpus, SearchReport& report) {
  const auto phase = task.context.monitor.phase("hash");
  const SearchSettings& settings = task.settings;
  std::vector<Table> tables;
  if (report.method == "lsh") {
    const size_t bits = settings.bits.value_or(std::bit_width(usual_bucket_count(task)));
    const std::vector<float> centre = mean_routing_code(task, corpus);
    for (size_t table = 0; table < settings.tables.value_or(usual_sign_tables); ++table) {
      tables.push_back(
          {std::make_unique<SignRouter>(centre, bits, random_key(task.context.seed, "knn.planes", table))});
    }
    report.parameters = {{"bits", bits}, {"tables", tables.size()}};
  } else {
    const size_t cells = std::min<size_t>(settings.cells.value_or(usual_bucket_count(task)), task.candidates);
    tables.push_back({train_cells(task.context, corpus, cells)});
    report.parameters = {{"cells", tables[0].router->buckets()}};
  }
  for (Table& table : tables) table.lineup = line_up_for(task, *table.router, corpus);
  return tables;
}

/// Why exact search is better than this plan, if it is.
std::string objection_to(const std::optional<Plan>& plan, const SearchTask& task, size_t tables, double exact_work) {
  const SearchSettings& settings = task.settings;
  if (!plan) return fmt::format("no hashed search reached a recall of {}", settings.recall);
  if (settings.probes) return {};
  const double share = plan->rows_scanned / static_cast<double>(tables * task.candidates);
  if (share > 0.9) return "no hash separates these rows";
  return settings.method == "auto" && plan->work >= exact_work ? "hashing would be more work" : "";
}

}  // namespace

bool search_by_hashing(SearchTask& task, SearchReport& report) {
  const SearchSettings& settings = task.settings;
  const auto rows = static_cast<double>(task.candidates), asked = static_cast<double>(task.queries.total());
  const auto calibration_size = static_cast<double>(Calibration::size(task));
  if (asked < 30 || settings.recall == 1) {
    report.reason = settings.recall == 1 ? "a recall of 1 was asked for" : "there are too few queries to tune on";
    return false;
  }
  const Points sample = corpus_sample(task);
  const WorkModel whole = WorkModel::like(sample);
  const double exact_work =
      rows * (whole.pair + whole.probe / static_cast<double>(Panel::ideal_columns(sample.sparse)));
  const double preparation = calibration_size * exact_work + rows * 300 * (whole.pair + 1000);
  if (settings.method == "auto" && asked * exact_work < 3 * preparation) {
    report.reason = "it is less work than building and tuning a hash";
    return false;
  }

  Sketching sketching(task, sample);
  const Calibration calibration = calibrate(task, true, sketching.quick_exact_search());
  Cargo corpus = make_cargo(std::move(task.corpus.points), task.corpus.mine, task.surplus);
  task.corpus.points = Points(corpus.points.bins, corpus.points.sparse);
  Cargo other_queries = task.is_graph ? Cargo() : make_cargo(task.queries.points, task.queries.mine, {});
  Cargo& queries = task.is_graph ? corpus : other_queries;
  const WorkModel costs = sketching.equip(calibration.rivals, corpus, queries);
  task.context.checkpoint.stop_if_signalled();

  // At equal recall, sign hashes compare several times the rows that cells do, so `auto` spends no work on them.
  report.method = settings.method == "lsh" ? "lsh" : "cells";
  std::vector<Table> tables = make_tables(task, corpus, report);
  task.context.checkpoint.stop_if_signalled();
  const std::optional<Plan> plan = tune(task, calibration.tuning, corpus, queries, tables, costs);
  report.reason = objection_to(plan, task, tables.size(), exact_work);
  if (!plan || !report.reason.empty()) {
    task.corpus.points = std::move(corpus.points);
    return false;
  }
  report.parameters.insert(report.parameters.end(),
                           {{"probes", plan->probes},
                            {"shortlist", plan->shortlist},
                            {"sketch", corpus.scans == Scanned::sketches ? corpus.sketches.rows.bins : 0}});
  report.compared_share = plan->rows_scanned / static_cast<double>(task.corpus.total());

  for (size_t number = 0; number < tables.size(); ++number) {
    Table& table = tables[number];
    if (number > 0) table.lineup = line_up_for(task, *table.router, corpus);  // the rows have moved since
    search_table(task, table, static_cast<int64_t>(number) + 1, *plan, costs, corpus, queries);
    table = {};
  }
  std::vector<bool> left_out(corpus.points.size(), true);
  for (const uint32_t row : corpus.order) left_out[row] = false;
  fill_short_lists(task, corpus.points, corpus.positions, left_out);
  measure_recall(task, calibration.checking, report);
  return true;
}

}  // namespace aitch
