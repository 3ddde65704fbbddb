#include "classify/classify.hpp"

#include <gtest/gtest.h>

#include "support/all_ranks.hpp"
#include "support/hand_over.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using namespace testing_support;

Training train(const Context& context, const TrainingSettings& settings) {
  const Points points = random_points({.rows = 1100, .bins = 6, .groups = 3, .depth = 20});
  const Range mine = context.comm.share(static_cast<int64_t>(points.size()));
  std::vector<int32_t> labels;
  for (int64_t row = mine.first; row < mine.end; ++row) labels.push_back(static_cast<int32_t>(row % 3));
  return train_classifier(context, make_shard(context.comm, Distance::angle, points.slice(mine)), labels, 3, settings);
}

COLLECTIVE_TEST(Classify, ResumesOnOtherRanksWithTheSameBits) {
  Communicator comm = all_ranks(), alone = Communicator::self();
  if (comm.size() > 2) GTEST_SKIP() << "its many small collectives are slow where ranks share a core";
  for (const TrainingSettings& settings :
       {TrainingSettings{"boost"}, TrainingSettings{"diffusion", 0.5}, TrainingSettings{"diffusion", {}, {}, 20}}) {
    HandOver checkpoint(comm, 2);
    Monitor monitor(comm);
    EXPECT_THROW(train({alone, monitor, checkpoint}, settings), Error);
    const Training resumed = train({comm, monitor, checkpoint}, settings), whole = train(QuietContext(alone), settings);
    EXPECT_EQ(resumed.classifier.weights.values, whole.classifier.weights.values);
    EXPECT_EQ(resumed.classifier.coefficients.values, whole.classifier.coefficients.values);
    EXPECT_EQ(checkpoint.steps(), whole.trials.size());  // no setting was tried twice
  }
}

}  // namespace
}  // namespace aitch
