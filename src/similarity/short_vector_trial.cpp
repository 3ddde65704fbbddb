#include "similarity/short_vector_trial.hpp"

#include <numeric>

#include "core/hash.hpp"
#include "core/neighbor.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/panel.hpp"
#include "metric/principal_axes.hpp"

namespace aitch {
namespace {

constexpr size_t trial_neighbors = 5;

/// The rows' values in one half of the bins.
Points half_of(const Points& rows, uint64_t half) {
  Points part(rows.bins, true);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      if (mix(rows.indices[entry]) % 2 != half) continue;
      part.indices.push_back(rows.indices[entry]);
      part.values.push_back(rows.values[entry]);
    }
    part.offsets.push_back(std::ssize(part.values));
  }
  return part;
}

/// The cosines between rows, each less their mean, which leaves sparse rows sparse.
class CentredRows {
 public:
  explicit CentredRows(Points rows) : rows_(std::move(rows)) {
    const std::vector<float> mean = mean_row(rows_);
    const float mean_square = kernels::dot(mean, mean);
    for (size_t row = 0; row < rows_.size(); ++row) {
      const PointView point = rows_[row];
      const float along = point.sparse ? kernels::sparse_dot(point, mean) : kernels::dot(point.values, mean);
      squares_.push_back(std::max(1e-9F, kernels::dot(point.values, point.values) - 2 * along + mean_square));
      scales_.push_back(1 / std::sqrt(2 * squares_.back()));
    }
  }

  float cosine(size_t a, size_t b) const {
    const float chord = distance(Distance::euclidean, rows_[a], rows_[b], rows_.bins);
    return cosine(a, b, chord * chord);
  }

  NeighborLists nearest_to(Range queries) const {
    NeighborLists nearest(queries.size(), trial_neighbors);
    if (queries.size() == 0) return nearest;
    const Panel panel(quantize(rows_, queries), Range{0, std::ssize(queries)});
    Buffer<int32_t> gaps;
    for (size_t first = 0; first < rows_.size(); first += Panel::max_queries) {
      const Codes codes = quantize(rows_, batch_at(first, Panel::max_queries, rows_.size()));
      panel.gaps(codes, Range{0, std::ssize(codes)}, gaps);
      for (size_t row = first; row < first + codes.size(); ++row) {
        const int32_t* line = &gaps[(row - first) * panel.stride()];
        for (size_t i = 0; i < queries.size(); ++i) {
          const float square = static_cast<float>(line[i]) * static_cast<float>(2 / (code_scale * code_scale));
          if (row != queries.first + i)
            nearest.offer(i, {-cosine(queries.first + i, row, square), static_cast<int64_t>(row)});
        }
      }
    }
    return nearest;
  }

 private:
  float cosine(size_t a, size_t b, float squared_chord) const {
    return (squares_[a] + squares_[b] - squared_chord) * scales_[a] * scales_[b];
  }

  Points rows_;
  std::vector<float> squares_, scales_;
};

/// Collective. The mean cosine in `judged` between the queries and their nearest in `choosing`.
double foretold(Communicator& comm, const CentredRows& choosing, const CentredRows& judged, size_t queries) {
  const Range mine = comm.share(static_cast<int64_t>(queries));
  const NeighborLists nearest = choosing.nearest_to(mine);
  std::vector<float> cosines;
  for (size_t i = 0; i < mine.size(); ++i) {
    for (const Neighbor& other : nearest[i]) cosines.push_back(judged.cosine(mine.first + i, other.position));
  }
  cosines = comm.concatenate(cosines);
  return std::accumulate(cosines.begin(), cosines.end(), 0.0) / static_cast<double>(cosines.size());
}

}  // namespace

ShortVectorTrial hold_trial(Communicator& comm, const Similarity& similarity, const Points& rows, size_t queries) {
  Points first = half_of(rows, 0), scores = similarity.scores(first);
  const std::vector<float> mean = mean_row(scores);  // of the half
  for (size_t row = 0; row < scores.size(); ++row) kernels::add_scaled(scores.values_of(row), -1, mean);
  const CentredRows judged(half_of(rows, 1));
  return {foretold(comm, CentredRows(similarity.short_vectors(scores)), judged, queries),
          foretold(comm, CentredRows(std::move(first)), judged, queries)};
}

}  // namespace aitch
