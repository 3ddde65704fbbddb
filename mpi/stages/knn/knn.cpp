#include <numeric>

#include <fmt/core.h>

#include "search/sign_router.hpp"
#include "stages/knn/methods.hpp"

namespace aitch {

void check_search(const SearchSettings& settings, Distance distance) {
  const std::string& method = settings.method;
  if (method != "auto" && method != "exact" && !is_angular(distance)) {
    throw InputError(fmt::format(
        "--search {} needs a metric that is an angle; use --search exact, a model or --metric fisher", method));
  }
  const auto refuse_unless = [&](bool given, const char* option, bool fits, const char* methods) {
    if (given && !fits)
      throw InputError(fmt::format("{} belongs to --search {}; give that, or leave it out", option, methods));
  };
  const bool hashed = method == "cells" || method == "lsh";
  refuse_unless(settings.cells.has_value(), "--cells", method == "cells", "cells");
  refuse_unless(settings.bits.has_value(), "--bits", method == "lsh" || method == "charikar", "lsh or charikar");
  refuse_unless(settings.tables.has_value(), "--tables", method == "lsh", "lsh");
  refuse_unless(settings.epsilon.has_value(), "--epsilon", method == "charikar", "charikar");
  refuse_unless(settings.probes.has_value(), "--probes", hashed, "cells or lsh");
  refuse_unless(settings.shortlist.has_value(), "--shortlist", hashed, "cells or lsh");
  refuse_unless(settings.sketch.has_value(), "--sketch", hashed, "cells or lsh");
  if (method == "lsh" && settings.bits > static_cast<int64_t>(SignRouter::max_bits)) {
    throw InputError(fmt::format("--search lsh takes at most {} --bits a table", SignRouter::max_bits));
  }
}

void check_neighbor_count(size_t k, int64_t rows, bool is_graph) {
  const int64_t most = rows - (is_graph ? 1 : 0);
  if (static_cast<int64_t>(k) <= most) return;
  throw InputError(
      fmt::format("-k {} asks for more neighbours than there are: {} non-empty rows give at most {}", k, rows, most));
}

void fill_short_lists(SearchTask& task, const Points& points, std::span<const int64_t> positions,
                      const std::vector<bool>& left_out) {
  Communicator& comm = task.context.comm;
  std::vector<int64_t> is_short(task.answers.size());
  for (size_t query = 0; query < is_short.size(); ++query) is_short[query] = task.answers.full(query) ? 0 : 1;
  if (!comm.any(std::ranges::count(is_short, 1) > 0)) return;

  const auto phase = task.context.monitor.phase("exact");
  std::vector<int64_t> query_positions(task.queries.mine.size());
  std::iota(query_positions.begin(), query_positions.end(), task.queries.mine.first);
  const std::span<const int64_t> asked = task.is_graph ? positions : query_positions;
  is_short = look_up(comm, task.queries.positions, is_short, asked);
  std::vector<uint32_t> which;
  for (uint32_t query = 0; query < is_short.size(); ++query) {
    if (is_short[query] != 0) which.push_back(query);
  }
  ExactIndex index(task.corpus.distance, points, positions, left_out);
  if (comm.sum(static_cast<int64_t>(which.size())) > 2000) index.keep_panels();
  answer_exactly(task, index, task.is_graph ? points : task.queries.points, asked, which);
}

SearchResult find_neighbors(const Context& context, Shard& corpus, const Shard* queries,
                            const SearchSettings& settings) {
  check_search(settings, corpus.distance);
  check_neighbor_count(settings.k, corpus.total(), queries == nullptr);
  if (queries != nullptr && queries->points.sparse != corpus.points.sparse) {
    Shard alike = *queries;
    alike.points = alike.points.with_layout(corpus.points.sparse);
    return find_neighbors(context, corpus, &alike, settings);
  }
  const auto phase = context.monitor.phase("knn");
  SearchTask task(context, corpus, queries, settings);
  set_duplicates_aside(task);
  task.resume();

  SearchReport report;
  if (settings.method == "charikar") {
    search_by_bit_orders(task, report);
  } else if (settings.method == "exact" || !is_angular(corpus.distance) || !search_by_hashing(task, report)) {
    report = {"exact", report.reason};
    if (settings.method == "cells" || settings.method == "lsh") {
      context.monitor.warn(fmt::format("using exact search in place of {}: {}", settings.method, report.reason));
    }
    std::vector<int64_t> positions(corpus.mine.size());
    std::iota(positions.begin(), positions.end(), corpus.mine.first);
    fill_short_lists(task, corpus.points, positions, task.surplus);
  }
  corpus.points = Points(corpus.points.bins, corpus.points.sparse);
  const Spread work = spread_over_ranks(context.comm, task.work);
  report.balance = work.mean > 0 ? work.most / work.mean : 1;
  return {std::move(task.answers), std::move(report)};
}

}  // namespace aitch
