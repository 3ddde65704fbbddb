#include <array>
#include <numeric>

#include "core/decompose.hpp"
#include "graph/layout.hpp"
#include "graph/strips.hpp"
#include "parallel/order.hpp"
#include "scores/cosines.hpp"
#include "search/all_pairs.hpp"
#include "support/all_ranks.hpp"
#include "support/brute_force.hpp"
#include "support/histograms.hpp"
#include "tree/borders.hpp"
#include "tree/merging.hpp"

namespace aitch {
namespace {

using namespace testing_support;

/// A graph of neighbours, sharded and also as a dense matrix.
struct SmallGraph {
  static constexpr size_t nodes = 600, length = 10;

  Communicator comm = all_ranks();
  QuietContext context{comm, 5};
  std::vector<int64_t> lists;
  Rows<double> weights = Rows<double>::zeros(nodes, nodes);
  std::vector<double> degrees = std::vector<double>(nodes);

  SmallGraph() {
    const Points points = random_points({.rows = nodes, .bins = 6, .groups = 5, .depth = 2000});
    const auto nearest = brute_force(Distance::angle, points, points, length, true);
    for (size_t entry = 0; entry < nodes * length; ++entry) {
      lists.push_back(nearest[entry].position);
      for (const auto& [from, to] :
           {std::pair<size_t, size_t>(entry / length, lists.back()), {lists.back(), entry / length}}) {
        weights.values_of(from)[to] += static_cast<double>(length - entry % length);
        degrees[from] += static_cast<double>(length - entry % length);
      }
    }
  }

  Graph on(Communicator& ranks) const {
    const Partition owners = node_owners(nodes, ranks.size());
    const Range mine = owners.of(ranks.rank());
    return {ranks, owners, std::span(lists).subspan(mine.first * length, mine.size() * length), length};
  }
};

COLLECTIVE_TEST_F(SmallGraph, EigenpairsAgreeWithADenseSolve) {
  const Spectrum spectrum = leading_eigenpairs(context, on(comm), 31);
  const Points vectors = comm.concatenate_rows(spectrum.vectors);
  if (!comm.is_root()) return;
  EXPECT_GT(spectrum.products, 0);
  Rows<double> normalised = weights;
  for (size_t at = 0; at < nodes * nodes; ++at)
    normalised.values[at] /= std::sqrt(degrees[at / nodes] * degrees[at % nodes]);
  const Eigensystem truth = symmetric_eigensystem(normalised);
  for (size_t pair = 0; pair < 15; ++pair) {
    const double value = (1 - teleporting) * truth.values[pair + 1];
    EXPECT_NEAR(spectrum.values[pair], value, 0.01 * (1 - value));
    double residual = 0, trivial = 0, square = 0;
    for (size_t node = 0; node < nodes; ++node) {
      const double entry = vectors[node].values[pair];
      double image = 0;
      for (size_t other = 0; other < nodes; ++other)
        image += normalised[node].values[other] * vectors[other].values[pair];
      residual += std::pow(image - truth.values[pair + 1] * entry, 2) / nodes;
      trivial += entry * std::sqrt(degrees[node]) / nodes;
      square += entry * entry / nodes;
    }
    EXPECT_LT(std::sqrt(residual), 0.01);
    EXPECT_NEAR(trivial, 0, 1e-3);
    EXPECT_NEAR(square, 1, 1e-3);
  }
  Communicator alone = Communicator::self();
  EXPECT_EQ(leading_eigenpairs(QuietContext(alone, 5), on(alone), 31).vectors.values, vectors.values);
}

COLLECTIVE_TEST_F(SmallGraph, StripsOfAnyWidthAndTeamGiveThePlainProduct) {
  // Neighbours lie all over this graph, so an even number of ranks form teams if memory allows.
  const Graph graph = on(comm);
  Points whole = Points::zeros(nodes, 64);
  RandomStream(3, 0).fill_normal(whole.values);
  const Points block = whole.slice(graph.mine);
  std::vector<Points> images;
  for (const size_t spare_bytes : {SIZE_MAX, size_t{0}}) {
    Strips strips(comm, graph, graph.weights, whole.bins, spare_bytes);
    EXPECT_EQ(strips.team_size(), spare_bytes > 0 && comm.size() > 2 ? std::gcd(comm.size(), 4) : 1);
    Points same = Points::zeros(block.size(), block.bins), &image = images.emplace_back(same);
    for (size_t column = 0; column < whole.bins; column += strips.columns()) {
      strips.take(block, column);
      strips.advance(1, 0, 0);
      strips.give(column, same, image);
    }
    EXPECT_EQ(same.values, block.values);
  }
  EXPECT_EQ(images[0].values, images[1].values);
  for (size_t at = 0; at < block.values.size(); at += 5) {
    double sum = 0;
    for (size_t other = 0; other < nodes; ++other)
      sum += weights[graph.mine.first + at / whole.bins].values[other] * whole[other].values[at % whole.bins];
    EXPECT_NEAR(images[0].values[at], sum, 1e-3);
  }
}

COLLECTIVE_TEST_F(SmallGraph, ClusteringsAreSmoothedSideBySideAsTheyAreAlone) {
  const Graph graph = on(comm);
  const HeatCoordinates heat = heat_coordinates(context, graph);
  std::vector<Groups> together;
  for (size_t count = 2; count < 50; count += count < 18 ? 1 : 9) {
    Groups& groups = together.emplace_back(Groups{count});
    for (int64_t node = graph.mine.first; node < graph.mine.end; ++node)
      groups.of_node.push_back(static_cast<int32_t>(node % count));
  }
  std::vector<Groups> alone = together;
  std::vector<Groups*> all;
  all.reserve(together.size());
  for (Groups& groups : together) all.push_back(&groups);
  const auto before = within_and_chance(context, graph, all);
  smooth_borders(context, graph, &heat, nullptr, all);
  const auto after = within_and_chance(context, graph, all);
  for (size_t i = 0; i < all.size(); ++i) {
    smooth_borders(context, graph, &heat, nullptr, std::array{&alone[i]});
    EXPECT_EQ(alone[i].of_node, together[i].of_node);
    EXPECT_EQ(GroupGraph(comm, graph, alone[i]).within_and_chance(), after[i]);
    EXPECT_GT(after[i].first, before[i].first);
  }
}

COLLECTIVE_TEST_F(SmallGraph, ForcesAreTheSlopeOfTheObjective) {
  if (!comm.is_root()) return;
  Communicator alone = Communicator::self();
  const Graph graph = on(alone);
  RandomStream random(1, 0);
  std::vector<float> x(100), y(100), both(2 * nodes);
  for (std::vector<float>* values : {&x, &y, &both}) random.fill_normal(*values);
  std::vector<Place> places, forces(nodes);
  std::vector<uint32_t> firsts;
  for (size_t node = 0; node < nodes; ++node) {
    places.push_back({both[2 * node], both[2 * node + 1]});
    firsts.push_back(random.below(x.size() - kernels::repellers_per_node));
  }
  kernels::layout_forces(graph.edges(), places, {x, y, firsts, 3}, forces);

  const auto energy = [&](size_t node, double at_x, double at_y) {
    constexpr double softening = kernels::repulsion_softening;
    const auto square = [&](double to_x, double to_y) { return std::pow(to_x - at_x, 2) + std::pow(to_y - at_y, 2); };
    double sum = 0;
    for (size_t other = 0; other < nodes; ++other) {
      sum += weights[node].values[other] * std::log1p(square(places[other].x, places[other].y)) / 2;
    }
    for (size_t i = firsts[node]; i < firsts[node] + kernels::repellers_per_node; ++i) {
      sum += 3 * std::log((1 + square(x[i], y[i])) / (softening + square(x[i], y[i]))) / (2 - 2 * softening);
    }
    return sum;
  };
  constexpr double step = 1e-5;
  for (size_t node = 0; node < nodes; node += 7) {
    const double at_x = places[node].x, at_y = places[node].y;
    EXPECT_NEAR(forces[node].x, (energy(node, at_x - step, at_y) - energy(node, at_x + step, at_y)) / (2 * step), 1e-3);
    EXPECT_NEAR(forces[node].y, (energy(node, at_x, at_y - step) - energy(node, at_x, at_y + step)) / (2 * step), 1e-3);
  }
}

/// The share of the graph's three nearest that are among the ten nearest on the map.
double kept_neighbors(std::span<const Place> places, std::span<const int64_t> lists, size_t length) {
  double kept = 0;
  for (size_t node = 0; node < places.size(); ++node) {
    const auto apart = [&](Place place) { return std::hypot(place.x - places[node].x, place.y - places[node].y); };
    for (const int64_t neighbor : lists.subspan(node * length, 3)) {
      kept += std::ranges::count_if(places, [&](Place place) { return apart(place) < apart(places[neighbor]); }) <= 10
                  ? 1
                  : 0;
    }
  }
  return kept / static_cast<double>(3 * places.size());
}

/// UMAP as its paper has it: one edge at a time, each with five random repellers.
std::vector<Place> lay_out_slowly(std::vector<Place> places, std::span<const int64_t> lists, size_t length) {
  constexpr int epochs = 200;
  RandomStream random(2, 0);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const auto move = [&](Place& place, Place other, bool attracts) {
      const float dx = other.x - place.x, dy = other.y - place.y, square = dx * dx + dy * dy;
      const float strength = 2 / (1 + square) / (attracts ? 1 : -(0.001F + square));
      const float rate = 1 - static_cast<float>(epoch) / epochs;
      place.x += rate * std::clamp(strength * dx, -4.0F, 4.0F);
      place.y += rate * std::clamp(strength * dy, -4.0F, 4.0F);
    };
    for (size_t entry = 0; entry < lists.size(); ++entry) {
      if (random.below(length) < entry % length) continue;
      Place &place = places[entry / length], &other = places[lists[entry]];
      const Place before = place;
      move(place, other, true);
      move(other, before, true);
      for (int i = 0; i < 5; ++i) move(place, places[random.below(places.size())], false);
    }
  }
  return places;
}

COLLECTIVE_TEST_F(SmallGraph, TheLayoutKeepsNeighboursAsWellAsPlainUmap) {
  const Graph graph = on(comm);
  const std::vector<Place> my_start = starting_places(context, graph, heat_coordinates(context, graph));
  const std::vector<Place> start = comm.concatenate(my_start),
                           places = comm.concatenate(lay_out(context, graph, my_start));
  if (!comm.is_root()) return;
  const double plain = kept_neighbors(lay_out_slowly(start, lists, length), lists, length);
  EXPECT_GT(plain, kept_neighbors(start, lists, length) + 0.1);
  EXPECT_GE(kept_neighbors(places, lists, length), plain);
  Communicator alone = Communicator::self();
  const std::vector<Place> by_one = lay_out(QuietContext(alone, 5), on(alone), start);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(by_one)), std::as_bytes(std::span(places))));
}

COLLECTIVE_TEST_F(SmallGraph, PiecesAndTheirMergesKeepEveryEdge) {
  const Graph graph = on(comm);
  const Pieces pieces = find_pieces(context, graph, 10);
  const std::vector<int32_t> of_node = comm.concatenate(pieces.of_node);
  GroupGraph between(comm, graph, pieces);
  if (!comm.is_root()) return;
  Communicator alone = Communicator::self();
  const Pieces by_one = find_pieces(QuietContext(alone, 5), on(alone), 10);
  EXPECT_EQ(by_one.of_node, of_node);
  EXPECT_EQ(by_one.seams, pieces.seams);
  ASSERT_GT(pieces.count, 10);

  const Merges merges = merge_siblings(between, std::vector<int32_t>(pieces.count), false);
  ASSERT_EQ(merges.size(), pieces.count - 1);
  for (size_t made = 0; made < merges.size(); ++made) {
    const std::vector<int32_t> numbers = after_merges(pieces.count, std::span(merges).first(made));
    double within = 0, tie = 0;
    for (size_t at = 0; at < nodes * nodes; ++at) {
      const int32_t from = numbers[of_node[at / nodes]], to = numbers[of_node[at % nodes]];
      within += from == to ? weights.values[at] : 0;
      tie += from == numbers[merges[made].kept] && to == numbers[merges[made].absorbed] ? weights.values[at] : 0;
    }
    EXPECT_EQ(merges[made].tie, tie);
    EXPECT_NEAR(between.within_and_chance().first, within / between.volume, 1e-12);
    between.merge(merges[made].kept, merges[made].absorbed);
  }
}

COLLECTIVE_TEST(Merging, AverageLinkageTakesTheNearestGroupsEachTime) {
  constexpr size_t count = 30;
  const Points points = random_points({.rows = count, .bins = 400, .sparse = true, .groups = 4, .depth = 100});
  const Points chords = squared_chords(points);
  Distances distances = Distances::zeros(count, count);
  for (size_t at = 0; at < count * count; ++at) {
    distances.values[at] =
        std::pow(distance(Distance::euclidean, points[at / count], points[at % count], points.bins), 2);
    EXPECT_NEAR(chords.values[at], distances.values[at], 1e-4);
  }
  const Merges merges = merge_by_distance(distances);
  ASSERT_EQ(merges.size(), count - 1);
  for (size_t made = 0; made < merges.size(); ++made) {
    const std::vector<int32_t> numbers = after_merges(count, std::span(merges).first(made));
    std::map<std::pair<int32_t, int32_t>, std::pair<double, double>> sums;
    for (size_t at = 0; at < count * count; ++at) {
      if (numbers[at / count] == numbers[at % count]) continue;
      auto& [sum, pairs] = sums[{numbers[at / count], numbers[at % count]}];
      sum += distances.values[at];
      ++pairs;
    }
    double least = INFINITY;
    for (const auto& [groups, sum] : sums) least = std::min(least, sum.first / sum.second);
    EXPECT_NEAR(merges[made].height, least, 1e-12);
  }
}

COLLECTIVE_TEST(Order, IsThatOfAStableSort) {
  Communicator comm = all_ranks();
  std::vector<uint64_t> keys(500);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = mix(i % 170);
  const Range mine = comm.share(std::ssize(keys));
  const std::vector<int64_t> places =
      comm.concatenate(places_in_order(comm, std::span(keys).subspan(mine.first, mine.size())));
  std::vector<uint32_t> order = numbers_in({0, std::ssize(keys)});
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return keys[i]; });
  for (size_t place = 0; place < order.size(); ++place) EXPECT_EQ(places[order[place]], place);
}

COLLECTIVE_TEST(AllPairs, AgreeWithBruteForce) {
  constexpr size_t k = 20;
  Communicator comm = all_ranks();
  for (const auto& [sparse, screened] : {std::pair{false, false}, {true, false}, {true, true}}) {
    const Points points = random_points({.rows = screened ? 9000U
                                                 : sparse ? 2300U
                                                          : 1000U,
                                         .bins = 50,
                                         .sparse = sparse,
                                         .groups = 30,
                                         .depth = 40});
    const Shard shard = make_shard(comm, Distance::angle, points.slice(comm.share(std::ssize(points))));
    std::vector<Neighbor> found = comm.concatenate(compare_all_pairs(QuietContext(comm), shard, k, screened).entries());
    if (!comm.is_root()) continue;
    for (size_t row = 0; row < points.size(); row += points.size() / 50) {
      const auto squared_chord = [&](size_t other) {
        return std::pow(distance(Distance::euclidean, points[row], points[other], 50), 2);
      };
      std::vector<double> truth;
      for (size_t other = 0; other < points.size(); ++other) truth.push_back(other == row ? 9 : squared_chord(other));
      std::ranges::sort(truth);
      const std::span<Neighbor> list(&found[row * k], k);
      std::sort(list.begin(), list.end());
      for (size_t place = 0; place < k; ++place) {
        EXPECT_NE(list[place].position, row);
        EXPECT_NEAR(list[place].distance, truth[place], screened ? 1e-3 : 1e-4);
        EXPECT_NEAR(list[place].distance, squared_chord(list[place].position), 1e-4);
      }
    }
  }
}

}  // namespace
}  // namespace aitch
