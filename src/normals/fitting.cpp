#include "normals/fitting.hpp"

#include "normals/frame.hpp"
#include "normals/sampler.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr double settled_r_hat = 1.2;  // the halves' means are then about one standard deviation apart

MemoryNeed embedding_memory(int64_t rows, size_t dimensions, size_t components) {
  // The samples' means are copied for checkpoints and files, and the kernel has a table among each one's components.
  const auto per_sample = static_cast<double>(components) / posterior_samples;
  return {static_cast<double>(rows) * static_cast<double>(4 * dimensions + 8 * posterior_samples + 64),
          (16 << 20) + static_cast<double>(components) * (40 * static_cast<double>(dimensions) + 4 * per_sample + 512)};
}

ChainReport report_on(const MixtureChain& chain, int64_t truncation) {
  std::vector<size_t> sizes;
  sizes.reserve(chain.samples.size());
  for (const Mixture& sample : chain.samples) sizes.push_back(sample.size());
  std::ranges::sort(sizes);
  ChainReport report{sizes.front(), sizes[sizes.size() / 2], sizes.back()};
  // In many dimensions an emptied component is seldom filled again, so a mixture that lacks room may still leave a few.
  report.truncation_reached = 10 * report.most >= 9 * truncation;
  report.r_hat = split_r_hat(chain.log_likelihoods);
  report.settled = report.r_hat <= settled_r_hat;
  return report;
}

void tell_of_chain(const Context& context, const ChainReport& report, const NormalsSettings& settings) {
  context.monitor.say(fmt::format("  components in use: {} ({} to {} over {} samples), of at most {}", report.median,
                                  report.fewest, report.most, posterior_samples, settings.truncation));
  context.monitor.say(fmt::format("  the chain {} in {} sweeps (R-hat {:.2f})",
                                  report.settled ? "settled" : "did not settle", settings.sweeps, report.r_hat));
  if (report.truncation_reached) {
    context.monitor.warn(fmt::format(
        "the mixture reached its truncation, with up to {} of its {} components in use, so it is coarser than the data "
        "allow{}",
        report.most, settings.truncation, settings.truncation < max_truncation ? "; raise `truncation`" : ""));
  }
  if (!report.settled) {
    context.monitor.warn(
        "the chain did not settle: its likelihood still drifted while the samples were drawn; raise `sweeps`, or see "
        "whether another `seed` gives a like result");
  }
}

}  // namespace

FittedEmbedding fit_embedding(const Context& context, Input& input, const NormalsSettings& settings) {
  settings.validate();
  const auto phase = context.monitor.phase("embed");
  const RowSource& source = input.corpus().source();
  Embedding embedding{.frame = find_frame(context, input.corpus(), settings.standardize),
                      .seed = static_cast<int64_t>(context.seed)};
  const size_t dimensions = embedding.dimensions(), constant = source.bins() - dimensions;
  require_memory(context, embedding_memory(source.rows(), dimensions, posterior_samples * settings.truncation),
                 "the embedding");
  context.monitor.say(fmt::format("Embedding: {} points of {} dimension{} as spherical normals", source.rows(),
                                  dimensions, dimensions == 1 ? "" : "s"));
  if (constant > 0)
    context.monitor.say(fmt::format("  {} constant column{} left out", constant, constant == 1 ? " is" : "s are"));

  MixtureChain chain = sample_mixtures(context, load_placed(context.comm, input.corpus(), embedding.frame), settings);
  const ChainReport report = report_on(chain, settings.truncation);
  tell_of_chain(context, report, settings);
  embedding.samples = std::move(chain.samples);
  return {std::move(embedding), report};
}

Shard load_embedded(const Context& context, Input& input, const Embedding& embedding) {
  const auto phase = context.monitor.phase("embed");
  require_memory(context,
                 embedding_memory(input.corpus().source().rows(), embedding.dimensions(), embedding.components()),
                 "the embedding");
  Shard shard = load_placed(context.comm, input.corpus(), embedding.frame);
  shard.points = embedding.embed(shard.points);
  return shard;
}

}  // namespace aitch
