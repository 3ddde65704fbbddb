#include "atlas/neighbors.hpp"

#include <fmt/core.h>

#include "core/prefetch.hpp"
#include "kernels/panel.hpp"
#include "kernels/random.hpp"
#include "neighbors/index.hpp"
#include "parallel/records.hpp"
#include "scores/scoring.hpp"
#include "search/all_pairs.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr size_t spare_candidates = 20;
// Hubness varies most among sparse rows, and a search that compares all pairs hardly pays for longer lists.
constexpr size_t generous_spares = 3;
constexpr size_t recall_queries = 256;
constexpr double recall_slack = 0.005;
constexpr int most_searches = 3;

/// Collective. Calls `visit(row, candidates, what the table holds of each)` for this rank's rows, and `after_batch` on
/// all ranks alike.
template <class T, class Visit>
void with_candidates(
    const Context& context, const Partition& owners, NeighborLists& candidates, std::span<const T> table, Visit visit,
    const std::function<void()>& after_batch = [] {}) {
  const size_t k = candidates.k(), step = divide_up(context.batch_bytes(), 64 * k);
  const bool whole = context.comm.size() > 1 && is_cheaper_whole(owners.total() * sizeof(T), owners.largest() * k);
  const std::vector<T> copy = whole ? context.comm.concatenate(table, owners) : std::vector<T>();
  for (size_t first = 0; first < owners.largest(); first += step) {
    const Range batch = batch_at(first, step, candidates.size());
    const std::span<Neighbor> entries = candidates.entries().subspan(batch.first * k, batch.size() * k);
    std::vector<int64_t> positions(entries.size());
    std::ranges::transform(entries, positions.begin(), &Neighbor::position);
    std::vector<T> theirs(entries.size());
    if (whole) {
      std::ranges::transform(positions, theirs.begin(), [&](int64_t position) { return copy[position]; });
    } else {
      fetch<T>(context.comm, owners, table, positions, theirs);
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      visit(first + i, entries.subspan(i * k, k), std::span(theirs).subspan(i * k, k));
    }
    after_batch();
  }
}

/// Collective. Turns the candidates' squared chords into dissimilarity, and returns each row's hubness.
std::vector<float> measure_candidates(const Context& context, const SimilarRows& rows, NeighborLists& candidates) {
  std::vector<float> hubness, nearest;
  const auto measure = [&](size_t row, std::span<Neighbor> list, std::span<const PointTerms> terms) {
    nearest.resize(list.size());
    for (size_t i = 0; i < list.size(); ++i) {
      nearest[i] = list[i].distance = rows.similarity.dissimilarity(list[i].distance, rows.terms[row], terms[i]);
    }
    const size_t count = std::min(hubness_neighbors, list.size());
    std::ranges::partial_sort(nearest, nearest.begin() + static_cast<int64_t>(count));
    nearest.resize(count);
    float sum = 0;
    for (const float dissimilarity : nearest) sum += 1 - dissimilarity;
    hubness.push_back(sum / static_cast<float>(nearest.size()));
  };
  with_candidates<PointTerms>(context, rows.points.positions, candidates, rows.terms, measure);
  return hubness;
}

/// Collective. A lonely row gains most by the correction, and is often missing from the candidates of rows that are
/// among its own. So each pair is offered to both of its ends.
NeighborLists correct_for_hubs(const Context& context, const Shard& shard, NeighborLists candidates,
                               std::span<const float> hubness, size_t length) {
  NeighborLists lists(candidates.size(), length);
  std::vector<float> limits(lists.size());
  const auto offer_own = [&](size_t row, std::span<Neighbor> list, std::span<const float> theirs) {
    for (size_t i = 0; i < list.size(); ++i)
      list[i].distance = hub_corrected(list[i].distance, hubness[row], theirs[i]);
    lists.offer(row, list, true);
    limits[row] = lists[row].back().distance;
  };
  with_candidates<float>(context, shard.positions, candidates, hubness, offer_own);

  Records<int64_t, Neighbor> elsewhere(context.comm);
  std::vector<std::pair<size_t, Neighbor>> welcome;
  const auto accept = [&](int /*from*/, int64_t position, Neighbor neighbor) {
    welcome.emplace_back(position - shard.mine.first, neighbor);
  };
  const auto offer_back = [&](size_t row, std::span<Neighbor> list, std::span<const float> their_limits) {
    for (size_t i = 0; i < list.size(); ++i) {
      if (list[i].distance > their_limits[i]) continue;
      const Neighbor reverse(list[i].distance, shard.mine.first + static_cast<int64_t>(row));
      if (shard.mine.contains(list[i].position)) {
        accept(0, list[i].position, reverse);
      } else {
        elsewhere.post(shard.positions.owner(list[i].position), list[i].position, reverse);
      }
    }
  };
  with_candidates<float>(context, shard.positions, candidates, limits, offer_back, [&] {
    constexpr size_t ahead = 8;  // lists on their way from memory
    elsewhere.deliver().for_each(accept);
    for (size_t i = 0; i < welcome.size(); ++i) {
      if (i + ahead < welcome.size()) prefetch(lists[welcome[i + ahead].first]);
      lists.offer(welcome[i].first, welcome[i].second);
    }
    welcome.clear();
  });
  return lists;
}

/// Collective. The `k` truly nearest of this rank's rows to each of the rows at `positions`, to the precision of codes.
NeighborLists scan_for(Communicator& comm, const SimilarRows& rows, std::span<const float> hubness,
                       std::span<const int64_t> positions, size_t k) {
  const Shard& shard = rows.points;
  std::vector<PointTerms> their_terms(positions.size());
  std::vector<float> their_hubness(positions.size());
  fetch<PointTerms>(comm, shard.positions, rows.terms, positions, their_terms);
  fetch<float>(comm, shard.positions, hubness, positions, their_hubness);
  const Panel panel(quantize(replicate_rows(comm, shard, positions)), Range{0, std::ssize(positions)});
  NeighborLists nearest(positions.size(), k);
  Buffer<int32_t> gaps;
  for (size_t first = 0; first < shard.mine.size(); first += Panel::max_queries) {
    const Codes codes = quantize(shard.points, batch_at(first, Panel::max_queries, shard.mine.size()));
    panel.gaps(codes, Range{0, std::ssize(codes)}, gaps);
    for (size_t row = first; row < first + codes.size(); ++row) {
      const int64_t position = shard.mine.first + static_cast<int64_t>(row);
      for (size_t query = 0; query < positions.size(); ++query) {
        const double squared_chord = gaps[(row - first) * panel.stride() + query] * (2 / (code_scale * code_scale));
        const float distance =
            hub_corrected(rows.similarity.dissimilarity(squared_chord, their_terms[query], rows.terms[row]),
                          their_hubness[query], hubness[row]);
        if (position != positions[query]) nearest.offer(query, {distance, position});
      }
    }
  }
  return nearest;
}

/// Collective. The share of some rows' first k answers that are no farther than their true k-th neighbour.
Estimate recall_of(const Context& context, const SimilarRows& rows, const AtlasNeighbors& found, size_t k) {
  const auto phase = context.monitor.phase("recall");
  const Shard& shard = rows.points;
  const std::vector<int64_t> positions =
      sample_without_replacement(shard.total(), recall_queries, random_key(context.seed, "atlas.recall"));
  const NeighborLists mine = scan_for(context.comm, rows, found.hubness, positions, k);
  Records<size_t, std::span<const Neighbor>> homeward(context.comm);
  for (size_t query = 0; query < positions.size(); ++query) {
    homeward.post(shard.positions.owner(positions[query]), query, mine[query]);
  }
  NeighborLists truth(positions.size(), k);
  homeward.deliver().for_each([&](int, size_t query, std::span<const Neighbor> part) { truth.offer(query, part); });

  const double blur = 2 * rows.similarity.chord_scale() / code_scale;
  std::vector<double> recalls;
  for (size_t query = 0; query < positions.size(); ++query) {
    if (!shard.mine.contains(positions[query])) continue;
    const auto is_true = [&](const Neighbor& answer) {
      return answer.distance <= truth[query].back().distance + blur ||
             std::ranges::count(truth[query], answer.position, &Neighbor::position) > 0;
    };
    const auto hits = std::ranges::count_if(found.lists[positions[query] - shard.mine.first].first(k), is_true);
    recalls.push_back(static_cast<double>(hits) / static_cast<double>(k));
  }
  return estimate_mean(context.comm, recalls);
}

/// Collective. Each row's candidates, with their squared chords. `search` counts the searches of one job.
SearchResult propose(const Context& context, SimilarRows& rows, const SearchSettings& settings, PairProspects pairs,
                     int search, std::optional<CellPlan>& plan) {
  Shard& points = rows.points;
  PrefixedCheckpoint checkpoint(context.checkpoint, fmt::format("atlas.{}.", search));
  const Context inner{context.comm, context.monitor, checkpoint, context.seed, context.memory_bytes};
  const auto by_all_pairs = [&] {
    return SearchResult{compare_all_pairs(inner, points, settings.k, pairs.screened), {"exact"}};
  };
  if (pairs.beats_hash) return by_all_pairs();
  Index index(inner, std::move(points), settings);
  if (rows.similarity.is_short()) index.forgo_sketches();
  index.build(inner, nullptr);
  plan = index.cell_plan();
  if (pairs.beats(index.work())) {
    points = index.release(inner);
    return by_all_pairs();
  }
  SearchResult result = index.search(inner, nullptr);
  points = index.release(inner);
  for (Neighbor& neighbor : result.neighbors.entries()) {
    const float chord = 2 * std::sin(neighbor.distance / 2);
    neighbor.distance = chord * chord;
  }
  return result;
}

}  // namespace

AtlasNeighbors find_atlas_neighbors(const Context& context, SimilarRows& rows, const SearchSettings& settings,
                                    size_t length, bool of_texts) {
  const size_t others = rows.points.total() - 1;
  SearchSettings wider = settings;

  const auto candidates = [&](size_t spares) {
    return std::min(others, std::max(length, settings.k + spares * std::max(spare_candidates, settings.k / 2)));
  };
  const bool may_pair = settings.search == "auto" || settings.search == "exact";
  const bool sparse = rows.points.points.sparse || of_texts;
  const size_t generous = generous_spares + (sparse ? further_spares(rows.points.total()) : 0);
  const PairProspects pairs =
      may_pair ? prospects_of_all_pairs(context, rows.points, candidates(generous)) : PairProspects();
  wider.k = candidates(pairs.beats_hash || sparse ? generous : rows.similarity.is_short() ? 2 : 1);
  for (int search = 1;; ++search) {
    wider.k = std::min(wider.k, others);
    std::optional<CellPlan> plan;
    SearchResult result = propose(context, rows, wider, pairs, search, plan);
    AtlasNeighbors found{{}, {}, std::move(plan), wider.k, std::move(result.report)};
    {
      const auto phase = context.monitor.phase("hubs");
      found.hubness = measure_candidates(context, rows, result.neighbors);
      found.lists = correct_for_hubs(context, rows.points, std::move(result.neighbors), found.hubness, length);
    }
    const Estimate recall = recall_of(context, rows, found, settings.k);
    found.report.recall = recall.mean;
    found.report.recall_error = recall.error;
    found.report.recall_sample = recall.count;
    if (recall.mean >= settings.recall - recall_slack || settings.probes || settings.search == "charikar") return found;
    if (search == most_searches) {
      context.monitor.warn(fmt::format("the search found {:.1f}% of the true neighbours, and `recall` asks for {:.1f}%",
                                       100 * recall.mean, 100 * settings.recall));
      return found;
    }
    wider.k = std::min(max_neighbors, 3 * wider.k);
    wider.recall = (1 + wider.recall) / 2;
  }
}

}  // namespace aitch
