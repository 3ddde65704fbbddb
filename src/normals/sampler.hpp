#pragma once

#include "aitch/settings.hpp"
#include "normals/posterior.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

/// Everything is collective.
namespace aitch {

/// The blocked Gibbs sampler of Ishwaran and James (2001). A sweep draws every row's component, sums over the ranks,
/// and draws the next mixture on all ranks alike, so its state holds nothing of the rows.
class GibbsSampler {
 public:
  struct State {
    int64_t sweeps = 0;
    NormalPrior prior;
    Mixture mixture;
  };

  /// Starts with a component at each of `truncation` random rows. Keeps a reference to `placed`, whose points are in a
  /// Frame.
  GibbsSampler(const Context& context, const Shard& placed, size_t truncation);

  struct Sweep {
    Mixture in_use;             // the components of the new mixture that have rows
    double log_likelihood = 0;  // of a row on average, under the mixture before
  };

  /// `warming` sweeps favour speed over exactness: they sort the components by size, and now and then merge some.
  /// `chosen`, unless it is empty, gets a number for each of this rank's rows, equal for those of one component.
  Sweep sweep(bool warming, std::span<size_t> chosen = {});

  State state;

 private:
  const Context& context_;
  const Shard& placed_;
};

struct MixtureChain {
  std::vector<Mixture> samples;
  std::vector<double> log_likelihoods;  // of each sweep in the second half
};

/// Warms up, and keeps evenly spaced samples of the second half of the sweeps. Saves checkpoints, and one at the end.
MixtureChain sample_mixtures(const Context& context, const Shard& placed, const NormalsSettings& settings);

/// Gelman and Rubin's ratio between the two halves of a trace: 1 if they have one mean, and more if it drifts. Not
/// collective.
double split_r_hat(std::span<const double> trace);

}  // namespace aitch
