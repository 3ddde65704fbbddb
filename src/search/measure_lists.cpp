#include "search/measure_lists.hpp"

#include "core/prefetch.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

/// Sets each of the neighbours `held` on this rank to `distance_to(its row here)`.
template <class DistanceTo>
void measure_held(const Shard& corpus, std::span<Neighbor> held, DistanceTo distance_to) {
  constexpr size_t ahead = 4;  // rows on their way from memory
  const Points& points = corpus.points;
  for (const Neighbor& other : held) __builtin_prefetch(&points.offsets[other.position - corpus.mine.first]);
  for (size_t i = 0; i < held.size() + ahead; ++i) {
    if (i < held.size()) {
      prefetch(points[held[i].position - corpus.mine.first].indices);
      prefetch(points[held[i].position - corpus.mine.first].values);
    }
    if (i >= ahead) held[i - ahead].distance = distance_to(held[i - ahead].position - corpus.mine.first);
  }
}

/// Collective. A row travels once to each rank that holds some of its list, which calls `measure(row, that part)`.
template <class Measure>
void visit_holders(const Context& context, const Shard& corpus, NeighborLists& lists, Measure measure) {
  Communicator& comm = context.comm;
  const Points& points = corpus.points;
  const size_t k = lists.k(), row_bytes = comm.max(static_cast<int64_t>(points.bytes() / (points.size() + 1)));
  const size_t step = divide_up(context.batch_bytes(), std::min<size_t>(k, comm.size()) * row_bytes + 32 * k);
  for (size_t first = 0; first < corpus.positions.largest(); first += step) {
    Records<int64_t, PointView, std::span<const Neighbor>> requests(comm);
    for (const size_t row : numbers_in(batch_at(first, step, points.size()))) {
      std::span<Neighbor> rest = lists.entries().subspan(row * k, k);
      if (comm.size() > 1) std::ranges::sort(rest, {}, &Neighbor::position);
      while (!rest.empty()) {
        const int owner = corpus.positions.owner(rest[0].position);
        const int64_t end = corpus.positions.of(owner).end;
        const std::span<Neighbor> held(rest.begin(), std::ranges::lower_bound(rest, end, {}, &Neighbor::position));
        rest = rest.subspan(held.size());
        if (owner == comm.rank()) {
          measure(points[row], held);
        } else {
          requests.post(owner, held.data() - lists.entries().data(), points[row], held);
        }
      }
    }
    Records<int64_t, std::span<const Neighbor>> replies(comm);
    std::vector<Neighbor> measured;
    requests.deliver().for_each([&](int from, int64_t place, PointView point, std::span<const Neighbor> held) {
      measured.assign(held.begin(), held.end());
      measure(point, measured);
      replies.post(from, place, measured);
    });
    replies.deliver().for_each(
        [&](int, int64_t place, std::span<const Neighbor> held) { std::ranges::copy(held, &lists.entries()[place]); });
  }
}

}  // namespace

void measure_distances(const Context& context, const Shard& corpus, NeighborLists& lists) {
  const Points& points = corpus.points;
  visit_holders(context, corpus, lists, [&](PointView point, std::span<Neighbor> held) {
    measure_held(corpus, held, [&](size_t row) { return distance(corpus.distance, point, points[row], points.bins); });
  });
}

void measure_squared_chords(const Context& context, const Shard& corpus, NeighborLists& lists) {
  const Points& points = corpus.points;
  std::vector<float> scattered(points.bins);
  visit_holders(context, corpus, lists, [&](PointView point, std::span<Neighbor> held) {
    for (size_t entry = 0; entry < point.size(); ++entry) scattered[point.indices[entry]] = point.values[entry];
    const float square = kernels::dot(point.values, point.values);
    measure_held(corpus, held, [&](size_t row) {
      const PointView other = points[row];
      return std::max(0.0F,
                      square + kernels::dot(other.values, other.values) - 2 * kernels::sparse_dot(other, scattered));
    });
    for (const int32_t bin : point.indices) scattered[bin] = 0;
  });
}

}  // namespace aitch
