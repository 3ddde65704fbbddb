#include "normals/embedding.hpp"

#include <cmath>

#include "kernels/random.hpp"

namespace aitch {

Points Frame::place(const Counts& rows) const {
  constexpr double farthest = 1e9;  // a new point's squared distance over the least variance then fits a float
  const Counts dense = rows.with_layout(false);
  Points points = Points::zeros(rows.size(), columns.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t axis = 0; axis < columns.size(); ++axis) {
      const double value = (dense[row].values[columns[axis]] - centres[axis]) / scales[axis];
      // Adding 0 turns -0 into 0, so that equal points have equal bits.
      points.values_of(row)[axis] = static_cast<float>(std::clamp(value, -farthest, farthest)) + 0.0F;
    }
  }
  return points;
}

size_t Embedding::components() const {
  size_t count = 0;
  for (const Mixture& sample : samples) count += sample.size();
  return count;
}

float Embedding::entry() const { return 1 / std::sqrt(static_cast<float>(samples.size())); }

Points Embedding::embed(const Points& placed) const {
  Points embedded(components(), true);
  embedded.values.assign(placed.size() * samples.size(), entry());
  embedded.indices.resize(embedded.values.size());
  const uint64_t key = random_key(seed, "normals.embed");
  std::vector<RandomStream> streams;
  streams.reserve(placed.size());
  for (size_t row = 0; row < placed.size(); ++row) {
    streams.emplace_back(key, digest(placed[row]).low);
    embedded.offsets.push_back(static_cast<int64_t>((row + 1) * samples.size()));
  }
  for (size_t sample = 0, first_bin = 0; sample < samples.size(); first_bin += samples[sample++].size()) {
    ComponentChooser chooser(samples[sample]);
    for (size_t row = 0; row < placed.size(); ++row) {
      const size_t component = chooser.draw(placed[row].values, streams[row].uniform());
      embedded.indices[row * samples.size() + sample] = static_cast<int32_t>(first_bin + component);
    }
  }
  return embedded;
}

bool Embedding::could_give(const Points& points) const {
  if (!points.sparse) return false;
  for (size_t row = 0; row < points.size(); ++row) {
    if (points[row].size() != samples.size()) return false;
    for (size_t sample = 0, first_bin = 0; sample < samples.size(); first_bin += samples[sample++].size()) {
      if (points[row].bin(sample) - first_bin >= samples[sample].size()) return false;
    }
  }
  return true;
}

PackedMixtures PackedMixtures::of(std::span<const Mixture> mixtures) {
  PackedMixtures packed;
  for (const Mixture& mixture : mixtures) {
    packed.sizes.push_back(std::ssize(mixture));
    for (const Component& component : mixture) {
      packed.weights.push_back(component.weight);
      packed.variances.push_back(component.variance);
      packed.means.insert(packed.means.end(), component.mean.begin(), component.mean.end());
    }
  }
  return packed;
}

std::vector<Mixture> PackedMixtures::unpack() const {
  const size_t dimensions = means.size() / weights.size();
  std::vector<Mixture> mixtures;
  size_t next = 0;
  for (const int64_t size : sizes) {
    for (Component& component : mixtures.emplace_back(size)) {
      const auto mean = std::span(means).subspan(next * dimensions, dimensions);
      component = {weights[next], variances[next], {mean.begin(), mean.end()}};
      ++next;
    }
  }
  return mixtures;
}

}  // namespace aitch
