#include "normals/embedding_file.hpp"

#include <cfloat>
#include <numeric>

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace aitch {

SavedEmbedding::SavedEmbedding(Embedding embedding, size_t bins)
    : embedding(std::move(embedding)), bins(bins), packed(PackedMixtures::of(this->embedding.samples)) {}

void add_embedding(BundleWriter& writer, const SavedEmbedding& saved) {
  const Frame& frame = saved.embedding.frame;
  writer.attribute("metric", "normals");
  writer.attribute("bins", std::vector{static_cast<int64_t>(saved.bins)});
  writer.add_replicated<int64_t>("normals/seed", {&saved.embedding.seed, 1});
  writer.add_replicated<int32_t>("normals/columns", frame.columns);
  writer.add_replicated<double>("normals/centres", frame.centres);
  writer.add_replicated<double>("normals/scales", frame.scales);
  writer.add_replicated<int64_t>("normals/sizes", saved.packed.sizes);
  writer.add_replicated<double>("normals/weights", saved.packed.weights);
  writer.add_replicated<double>("normals/variances", saved.packed.variances);
  writer.add_replicated<double>("normals/means", saved.packed.means, frame.columns.size());
}

SavedEmbedding read_embedding(const Bundle& reader) {
  const std::string& path = reader.name();
  if (reader.text_attribute("metric") != "normals") {
    throw InputError(path + " was not made with `embed` normals; give a result that was, or leave `model` out");
  }
  const auto require = [&](bool holds, const std::string& part) {
    if (!holds) throw InputError(fmt::format("{}: {} is damaged; make the file again", path, part));
  };
  const auto read = [&]<class T>(const std::string& name, const std::vector<int64_t>& shape, T least, T most) {
    require(reader.shape(name) == shape, "/" + name);
    std::vector<T> values = reader.read<T>(name);
    require(std::ranges::all_of(values, [&](T value) { return value >= least && value <= most; }), "/" + name);
    return values;
  };

  const std::vector<double> bins = reader.number_attribute("bins");
  require(bins.size() == 1 && bins[0] >= 1 && bins[0] <= max_point_columns, "the attribute bins");
  const auto width = static_cast<int32_t>(bins[0]);
  const std::vector<int64_t> axes = reader.shape("normals/columns");
  require(axes.size() == 1 && axes[0] >= 1 && axes[0] <= width, "/normals/columns");
  Frame frame{read("normals/columns", axes, 0, width - 1), read("normals/centres", axes, -DBL_MAX, DBL_MAX),
              read("normals/scales", axes, DBL_TRUE_MIN, DBL_MAX)};

  PackedMixtures packed{read("normals/sizes", {posterior_samples}, int64_t{1}, max_truncation)};
  const int64_t components = std::reduce(packed.sizes.begin(), packed.sizes.end());
  packed.weights = read("normals/weights", {components}, 0.0, 1.0);
  packed.variances = read("normals/variances", {components}, least_variance, 1e30);
  packed.means = read("normals/means", {components, axes[0]}, -1e9, 1e9);
  const int64_t seed = read("normals/seed", {1}, int64_t{0}, INT64_MAX)[0];
  return {{std::move(frame), packed.unpack(), seed}, static_cast<size_t>(width)};
}

std::string embedding_fingerprint(const SavedEmbedding& saved) {
  const Frame& frame = saved.embedding.frame;
  uint64_t hash = digest_bytes(std::as_bytes(std::span(frame.columns)), saved.embedding.seed).low;
  for (const auto* values :
       {&frame.centres, &frame.scales, &saved.packed.weights, &saved.packed.variances, &saved.packed.means}) {
    hash = digest_bytes(std::as_bytes(std::span(*values)), hash).low;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace aitch
