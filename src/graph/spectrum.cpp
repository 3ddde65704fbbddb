#include "graph/spectrum.hpp"

#include <fmt/core.h>
#include <cmath>

#include "core/decompose.hpp"
#include "graph/strips.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

constexpr double filter_gain = 300;  // of the first eigenvector over the last; more would leave floats too few digits
constexpr int most_filter_degree = 24;
constexpr int64_t most_products = 160;
constexpr double settled_change = 0.03;  // of an eigenvalue's gap in one round; the next would change it far less
constexpr int64_t nodes_worth_saving = 200000;

/// Collective. The edges' weights over the roots of both ends' degrees.
Buffer<float> normalised_weights(const Graph& graph) {
  std::vector<float> scales(graph.halo->size());
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    scales[node] = 1 / std::sqrt(static_cast<float>(graph.degrees[node]));
  }
  graph.halo->refresh<float>(scales);
  Buffer<float> weights(graph.weights.size());
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      weights[edge] = graph.weights[edge] * (scales[node] * scales[graph.ends[edge]]);
    }
  }
  return weights;
}

/// The known eigenvector of eigenvalue 1, with a mean square of 1.
double trivial_entry(const Graph& graph, size_t node) {
  return std::sqrt(static_cast<double>(graph.degrees[node]) * static_cast<double>(graph.total()) /
                   static_cast<double>(graph.volume));
}

/// Collective. For a graph so small that every rank can solve all of it.
Spectrum solve_densely(Communicator& comm, const Graph& graph, size_t count) {
  const size_t nodes = graph.total();
  std::vector<int64_t> numbers(graph.halo->size());
  std::vector<double> trivial;
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    numbers[node] = graph.mine.first + static_cast<int64_t>(node);
    trivial.push_back(trivial_entry(graph, node) / std::sqrt(static_cast<double>(nodes)));
  }
  graph.halo->refresh<int64_t>(numbers);
  trivial = comm.concatenate(trivial);
  const Buffer<float> weights = normalised_weights(graph);
  auto matrix = Rows<double>::zeros(graph.mine.size(), nodes);
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    const std::span<double> line = matrix.values_of(node);
    for (size_t other = 0; other < nodes; ++other)
      line[other] = -3 * trivial[numbers[node]] * trivial[other];  // to last
    for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      line[numbers[graph.ends[edge]]] += weights[edge];
    }
  }
  const Eigensystem system = symmetric_eigensystem(comm.concatenate_rows(matrix));
  count = std::min(count, nodes - 1);
  Spectrum spectrum{{system.values.begin(), system.values.begin() + static_cast<int64_t>(count)}, Points(count, false)};
  for (int64_t node = graph.mine.first; node < graph.mine.end; ++node) {
    for (const double entry : system.vectors[node].values.first(count)) {
      spectrum.vectors.values.push_back(static_cast<float>(entry * std::sqrt(static_cast<double>(nodes))));
    }
  }
  return spectrum;
}

/// Chebyshev-filtered subspace iteration (Zhou and Saad 2007). Column 0 of the block is the trivial eigenvector.
/// Everything is collective.
class BlockIteration {
 public:
  BlockIteration(const Context& context, const Graph& graph, size_t width, size_t spare_bytes)
      : context_(context),
        graph_(graph),
        stage_{fmt::format("atlas.spectrum.{}", width)},
        strips_(context.comm, graph, normalised_weights(graph), width, spare_bytes),
        block_(Points::zeros(graph.mine.size(), width)),
        image_(block_) {
    if (auto saved = context.checkpoint.load(stage_, std::as_writable_bytes(std::span(block_.values)))) {
      values_ = saved->reals["values"];
      products_ = saved->integers["place"][0];
      settled_ = saved->integers["place"][1] != 0;
      return;
    }
    const uint64_t key = random_key(context.seed, "atlas.spectrum");
    for (size_t node = 0; node < graph.mine.size(); ++node) {
      RandomStream(key, graph.mine.first + node).fill_normal(block_.values_of(node));
      block_.values_of(node)[0] = static_cast<float>(trivial_entry(graph, node));
    }
  }

  Spectrum solve() {
    while (!settled_) {
      filter(values_.empty() ? 0 : std::clamp(values_.back(), -0.5, 0.995));
      const std::vector<double> before = std::exchange(values_, rotate());
      settled_ = !before.empty();
      for (size_t i = 0; i < before.size() / 2; ++i) {
        settled_ = settled_ && std::abs(values_[i] - before[i]) <= settled_change * (1 + teleporting - values_[i]);
      }
      settled_ = settled_ || products_ >= most_products;
      context_.monitor.progress("heat coordinates", static_cast<double>(products_), most_products);
      if (context_.checkpoint.due() || (settled_ && graph_.total() >= nodes_worth_saving)) {
        context_.checkpoint.save(stage_, {{{"values", values_}}, {{"place", {products_, settled_ ? 1 : 0}}}},
                                 std::as_bytes(std::span(block_.values)));
      }
    }
    image_ = {};
    Spectrum spectrum{values_, Points(values_.size(), false), products_};
    spectrum.vectors.reserve(block_.values.size());
    for (size_t node = 0; node < block_.size(); ++node) spectrum.vectors.append({block_[node].values.subspan(1)});
    return spectrum;
  }

 private:
  /// Damps all that lies below the eigenvalue `cut`, and leaves the graph's product with the result in the image.
  void filter(double cut) {
    const double centre = (cut - 1) / 2, radius = (cut + 1) / 2, top = (1 - centre) / radius;
    const int degree = std::clamp(static_cast<int>(std::acosh(filter_gain) / std::acosh(top)), 2, most_filter_degree);
    for (size_t column = 0; column < block_.bins; column += strips_.columns()) {
      strips_.take(block_, column);
      double shrink = 1 / top;  // the recurrence is scaled to leave eigenvalue 1 as it is
      strips_.advance(shrink / radius, -shrink * centre / radius, 0);
      for (int i = 1; i < degree; ++i) {
        const double earlier = std::exchange(shrink, 1 / (2 * top - shrink));
        strips_.advance(2 * shrink / radius, -2 * shrink * centre / radius, -shrink * earlier);
      }
      strips_.advance(1, 0, 0);
      strips_.give(column, block_, image_);
    }
    products_ += degree + 1;
  }

  /// The mean products of the block's columns with its own, and then with the image's.
  std::vector<double> mean_products() const {
    const size_t square = block_.bins * block_.bins;
    ExactSums sums(2 * square);
    for (size_t first = 0; first < block_.size(); first += node_block) {
      const Range some = batch_at(first, node_block, block_.size());
      const Points rows = block_.slice(some), columns = rows.transposed();
      const Points own = kernels::multiply(columns, rows), mapped = kernels::multiply(columns, image_.slice(some));
      for (size_t i = 0; i < block_.bins; ++i) {
        for (size_t at = i * block_.bins + i; at < (i + 1) * block_.bins; ++at) {
          sums.add(at, own.values[at]);
          sums.add(square + at, mapped.values[at]);
        }
      }
    }
    std::vector<double> means = sums.totals(context_.comm);
    for (double& mean : means) mean /= static_cast<double>(graph_.total());
    return means;
  }

  /// Turns the block into its Ritz vectors, apart from the trivial one, and returns their values.
  std::vector<double> rotate() {
    const size_t width = block_.bins, count = width - 1;
    const std::vector<double> means = mean_products();
    const auto trivial_part = [&](size_t column) { return means[column + 1] / means[0]; };
    auto gram = Rows<double>::zeros(count, count), projected = gram;
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = 0; j < count; ++j) {
        const size_t at = (std::min(i, j) + 1) * width + std::max(i, j) + 1;
        const double shared = trivial_part(i) * trivial_part(j) * means[0];
        gram.values_of(i)[j] = means[at] - shared;
        projected.values_of(i)[j] = means[width * width + at] - shared;
      }
    }
    const Eigensystem system = ritz_pairs(gram, projected);
    Points rotation = Points::zeros(width, width);
    rotation.values[0] = 1;
    for (size_t j = 0; j < count; ++j) {
      double trivial = 0;
      for (size_t i = 0; i < count; ++i) {
        rotation.values_of(i + 1)[j + 1] = static_cast<float>(system.vectors[i].values[j]);
        trivial -= trivial_part(i) * system.vectors[i].values[j];
      }
      rotation.values[j + 1] = static_cast<float>(trivial);
    }
    kernels::multiply(block_, {0, std::ssize(block_)}, rotation, image_.values);
    std::swap(block_, image_);
    return system.values;
  }

  const Context& context_;
  const Graph& graph_;
  Stage stage_;
  Strips strips_;
  Points block_, image_;
  std::vector<double> values_;
  int64_t products_ = 0;
  bool settled_ = false;
};

}  // namespace

Spectrum leading_eigenpairs(const Context& context, const Graph& graph, size_t count, size_t spare_bytes) {
  const auto phase = context.monitor.phase("spectrum");
  const size_t width = round_up(count + 1, kernels::wide_strip);
  Spectrum spectrum = graph.total() <= 3 * width ? solve_densely(context.comm, graph, width - 1)
                                                 : BlockIteration(context, graph, width, spare_bytes).solve();
  for (double& value : spectrum.values) value = (1 - teleporting) * std::min(value, 1.0);
  return spectrum;
}

}  // namespace aitch
