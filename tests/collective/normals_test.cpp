#include <gtest/gtest.h>

#include "normals/embedding.hpp"
#include "normals/sampler.hpp"
#include "support/all_ranks.hpp"
#include "support/hand_over.hpp"
#include "support/point_groups.hpp"

namespace aitch {
namespace {

using namespace testing_support;

MixtureChain chain_of_groups(const Context& context, size_t rows) {
  const Points mine = three_groups(rows, 3).slice(context.comm.share(static_cast<int64_t>(rows)));
  return sample_mixtures(context, make_shard(context.comm, Distance::euclidean, mine),
                         {.truncation = 20, .sweeps = 128});
}

/// Keeps the last checkpoint of a finished chain to itself.
struct HandOverOnce : HandOver {
  using HandOver::HandOver;
  void save(const Stage& stage, const StageState& state, std::span<const std::byte> bulk) override {
    if (!std::exchange(stopped, true)) HandOver::save(stage, state, bulk);
  }
  bool stopped = false;
};

COLLECTIVE_TEST(Normals, ResumesOnOtherRanksWithTheSameBits) {
  Communicator comm = all_ranks(), alone = Communicator::self();
  for (const auto& [rows, last_sweep] : {std::pair{200, 15}, {4, 90}}) {  // four rows leave some ranks with none
    HandOverOnce checkpoint(comm, last_sweep);
    Monitor monitor(comm);
    EXPECT_THROW(chain_of_groups({alone, monitor, checkpoint}, rows), Error);
    const MixtureChain resumed = chain_of_groups({comm, monitor, checkpoint}, rows);
    const MixtureChain whole = chain_of_groups(QuietContext(alone), rows);
    EXPECT_EQ(resumed.samples.size(), posterior_samples);
    EXPECT_EQ(PackedMixtures::of(resumed.samples).means, PackedMixtures::of(whole.samples).means);
    EXPECT_EQ(resumed.log_likelihoods, whole.log_likelihoods);
    EXPECT_EQ(checkpoint.steps(), 127);  // no sweep was done twice, and the last one saves without asking
  }
}

}  // namespace
}  // namespace aitch
