#include "search/hashed/tuning.hpp"

#include <numeric>

#include "kernels/select.hpp"
#include "search/shortlists.hpp"

namespace aitch {
namespace {

/// From `first` to `last`, in steps of about a tenth; or the one value that an expert gave.
std::vector<size_t> ladder(size_t first, size_t last, std::optional<int64_t> given) {
  if (given) return {std::clamp<size_t>(*given, first, last)};
  std::vector<size_t> rungs;
  for (size_t rung = first; rung < last; rung += 1 + rung / 10) rungs.push_back(rung);
  rungs.push_back(last);
  return rungs;
}

/// Collective. The codes that `make_codes` gives for the rows at `positions`, on every rank.
template <class MakeCodes>
Codes replicate_codes(Communicator& comm, Range mine, std::span<const int64_t> positions, MakeCodes make_codes) {
  Codes local, all;
  all.rows = replicate_made_rows(comm, mine, positions, [&](const std::vector<uint32_t>& rows) {
    local = make_codes(rows);
    return local.rows;
  });
  all.offsets = replicate_made_rows(comm, mine, positions, [&](const std::vector<uint32_t>&) {
                  Rows<int32_t> column(1, false);
                  column.values = local.offsets;
                  return column;
                }).values;
  all.narrow = local.narrow;
  return all;
}

/// What decides whether each true neighbour of each tuning query is found; k values a query.
struct Targets {
  std::vector<int64_t> ranks;                 // rows of the corpus with a gap as small as its own
  std::vector<std::vector<int64_t>> buckets;  // in each table
};

std::vector<int64_t> rank_gaps(Communicator& comm, const EncodedRows& corpus, const Codes& queries,
                               std::span<const int64_t> gaps, size_t k) {
  std::vector<int32_t> limits(gaps.begin(), gaps.end());
  std::vector<int32_t> largest;
  for (size_t query = 0; query < queries.size(); ++query) {
    std::sort(&limits[query * k], &limits[query * k] + k);
    largest.push_back(limits[query * k + k - 1]);
  }
  std::vector<int64_t> counts(limits.size());
  const size_t step = Panel::ideal_columns(corpus.points.sparse);
  Buffer<int32_t> tile;
  Buffer<kernels::Hit> hits;
  for (size_t first = 0; first < corpus.order.size(); first += step) {
    const Range block = batch_at(first, step, corpus.order.size());
    const Panel panel(corpus.scanning_codes(std::span(corpus.order).subspan(first, block.size())),
                      Range{0, static_cast<int64_t>(block.size())});
    for (size_t start = 0; start < queries.size(); start += Panel::max_queries) {
      const Range some = batch_at(start, Panel::max_queries, queries.size());
      panel.gaps(queries, some, tile);
      for (const auto [line, column] : kernels::collect_in_tile(tile.data(), panel.stride(), panel.size(),
                                                                std::span(largest).subspan(start, some.size()), hits)) {
        const int32_t* own = &limits[(start + line) * k];
        ++counts[std::lower_bound(own, own + k, tile[line * panel.stride() + column]) - limits.data()];
      }
    }
  }
  comm.sum_in_place(counts);
  std::vector<int64_t> ranks(gaps.size());
  for (size_t first = 0; first < gaps.size(); first += k) {
    std::partial_sum(&counts[first], &counts[first] + k, &counts[first]);
    for (size_t i = first; i < first + k; ++i) {
      ranks[i] = counts[std::lower_bound(&limits[first], &limits[first] + k, gaps[i]) - limits.data()];
    }
  }
  return ranks;
}

Targets locate_targets(const Workload& workload, const Truth& tuning, const EncodedRows& corpus,
                       const EncodedRows& queries, std::span<const Table> tables) {
  Communicator& comm = workload.context.comm;
  const size_t k = workload.settings.k, count = tuning.positions.size();
  const Codes codes = replicate_codes(comm, workload.queries.mine, tuning.positions,
                                      [&](const auto& rows) { return queries.scanning_codes(rows); });
  std::vector<int64_t> gaps(count * k);
  std::vector<uint32_t> my_rows;
  std::vector<size_t> my_places;
  for (size_t place = 0; place < count * k; ++place) {
    const int64_t position = tuning.neighbors[place / k][place % k].position;
    if (!workload.corpus.mine.contains(position)) continue;
    my_rows.push_back(static_cast<uint32_t>(position - workload.corpus.mine.first));
    my_places.push_back(place);
    gaps[place] = Shortlists::coarsen(gap_between(codes, place / k, corpus.scanning_codes({&my_rows.back(), 1}), 0));
  }
  comm.sum_in_place(gaps);

  Targets targets{rank_gaps(comm, corpus, codes, gaps, k), {}};
  for (const Table& table : tables) {
    const std::vector<uint32_t> homes = corpus.route(*table.router, my_rows);
    std::vector<int64_t>& buckets = targets.buckets.emplace_back(count * k);
    for (size_t i = 0; i < homes.size(); ++i) buckets[my_places[i]] = homes[i];
    comm.sum_in_place(buckets);
  }
  return targets;
}

/// Totals over the tuning queries, at one number of probes.
struct Outcome {
  int64_t rows_scanned;
  std::vector<int64_t> hits, squared_hits;  // for each shortlist
};

Outcome predict(Communicator& comm, const Targets& targets, const Codes& my_codes, Range mine,
                std::span<const Table> tables, size_t probes, std::span<const size_t> shortlists, size_t k) {
  std::vector<int64_t> totals(2 * shortlists.size() + 1);
  std::vector<bool> probed(mine.size() * k);
  for (size_t table = 0; table < tables.size(); ++table) {
    std::vector<uint32_t> routes = tables[table].router->route(my_codes, probes);
    for (size_t query = 0; query < mine.size(); ++query) {
      const std::span<uint32_t> route(&routes[query * probes], probes);
      std::ranges::sort(route);
      for (const uint32_t bucket : route)
        totals.back() += bucket == Router::no_bucket ? 0 : tables[table].lists.size_of(bucket);
      for (size_t i = query * k; i < (query + 1) * k; ++i) {
        if (std::ranges::binary_search(route, targets.buckets[table][mine.first * k + i])) probed[i] = true;
      }
    }
  }
  for (size_t query = 0; query < mine.size(); ++query) {
    for (size_t rung = 0; rung < shortlists.size(); ++rung) {
      int64_t hits = 0;
      for (size_t i = query * k; i < (query + 1) * k; ++i) {
        hits += probed[i] && targets.ranks[mine.first * k + i] <= shortlists[rung] ? 1 : 0;
      }
      totals[rung] += hits;
      totals[shortlists.size() + rung] += hits * hits;
    }
  }
  comm.sum_in_place(totals);
  const auto middle = totals.begin() + shortlists.size();
  return {totals.back(), {totals.begin(), middle}, {middle, totals.end() - 1}};
}

/// Usually above the recall asked for, and three standard errors clear of 0.01 under it.
bool clears(const Outcome& outcome, size_t rung, size_t queries, const SearchSettings& settings) {
  constexpr double usual_errors = 1.5, sure_errors = 3, tolerated_shortfall = 0.01;
  const auto count = static_cast<double>(queries), k = static_cast<double>(settings.k);
  const double mean = static_cast<double>(outcome.hits[rung]) / (count * k);
  const double square = static_cast<double>(outcome.squared_hits[rung]) / (count * k * k);
  const double error = std::sqrt(std::max(0.0, square - mean * mean) / count);
  return mean - std::max(usual_errors * error, sure_errors * error - tolerated_shortfall) >= settings.recall;
}

}  // namespace

std::optional<Plan> cheapest_plan(const Workload& workload, const Truth& tuning, const EncodedRows& corpus,
                                  const EncodedRows& queries, std::span<const Table> tables, const WorkModel& costs) {
  const auto phase = workload.context.monitor.phase("tune");
  Communicator& comm = workload.context.comm;
  const SearchSettings& settings = workload.settings;
  const size_t count = tuning.positions.size(), shortest = settings.k + (workload.is_graph ? 1 : 0);
  const Targets targets = locate_targets(workload, tuning, corpus, queries, tables);
  const Range mine = comm.share(static_cast<int64_t>(count));
  const Codes my_codes = replicate_codes(comm, workload.queries.mine, tuning.positions, [&](const auto& rows) {
                           return queries.routing_codes(rows);
                         }).take(numbers_in(mine));

  const size_t longest = 16 * shortest + 512;  // a screen that needs more is too coarse to pay
  const std::vector<size_t> shortlists = ladder(shortest, longest, settings.shortlist);
  const Router& router = *tables[0].router;
  const std::vector<size_t> rungs = ladder(1, std::min(router.buckets(), max_probes), settings.probes);
  const auto plan_at = [&](size_t probes) -> std::optional<Plan> {
    const Outcome outcome = predict(comm, targets, my_codes, mine, tables, probes, shortlists, settings.k);
    size_t rung = 0;
    while (rung < shortlists.size() && !clears(outcome, rung, count, settings)) ++rung;
    if (rung == shortlists.size()) {
      if (!settings.probes) return {};
      // An expert's probes stand, whatever their recall; the shortlist then keeps nearly all that they find.
      for (rung = 0; outcome.hits[rung] * 200 < outcome.hits.back() * 199;) ++rung;
    }
    const double scanned = static_cast<double>(outcome.rows_scanned) / static_cast<double>(count);
    const double per_table = router.work(probes) + static_cast<double>(probes) * costs.probe +
                             static_cast<double>(shortlists[rung]) * (costs.measure + WorkModel::shortlisting);
    return Plan{probes, shortlists[rung], scanned,
                scanned * costs.pair + static_cast<double>(tables.size()) * per_table};
  };

  // Stride up the ladder to the first plan that works; then step, since more probes allow a shorter list.
  constexpr size_t stride = 4;
  size_t rung = 0;
  while (rung + stride < rungs.size() && !plan_at(rungs[rung + stride])) rung += stride;
  std::optional<Plan> best;
  for (int worse = 0; rung < rungs.size() && worse < 2; ++rung) {
    const std::optional<Plan> plan = plan_at(rungs[rung]);
    if (plan && (!best || plan->work < best->work)) {
      best = plan;
      worse = 0;
    } else if (best) {
      ++worse;
    }
  }
  return best;
}

}  // namespace aitch
