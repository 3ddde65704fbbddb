#include "normals/sampler.hpp"

#include <cmath>

#include "core/settings.hpp"
#include "normals/embedding.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

const Stage sampler_stage{"normals"};
constexpr int64_t sweeps_between_merges = 10;

/// The sums of one sweep: each component's tally, the log-likelihood, and if asked for the overlaps.
class SweepSums {
 public:
  SweepSums(size_t components, size_t dimensions, bool with_overlaps)
      : components_(components),
        width_(dimensions + 2),
        with_overlaps_(with_overlaps),
        sums_(components * width_ + 1 + (with_overlaps ? components * components : 0)) {}

  void add(std::span<const float> point, size_t component, const ComponentChooser& chooser) {
    double square = 0;
    for (size_t axis = 0; axis < point.size(); ++axis) {
      square += double{point[axis]} * point[axis];
      sums_.add(component * width_ + 2 + axis, point[axis]);
    }
    sums_.add(component * width_, 1);
    sums_.add(component * width_ + 1, square);
    sums_.add(likelihood_place(), std::max(chooser.log_density(), -1e9));
    if (!with_overlaps_) return;
    const std::span<const float> odds = chooser.odds();
    for (size_t other = 0; other < components_; ++other) {
      if (odds[other] < 1e-7F * odds[component]) continue;
      sums_.add(likelihood_place() + 1 + component * components_ + other,
                std::log1p(double{odds[other]} / odds[component]));
    }
  }

  /// Collective. Comes before the rest.
  void total(Communicator& comm) { totals_ = sums_.totals(comm); }

  std::vector<RowSums> tallies() const {
    std::vector<RowSums> tallies;
    for (size_t k = 0; k < components_; ++k) {
      const double* own = &totals_[k * width_];
      tallies.push_back({own[0], own[1], {own + 2, own + width_}});
    }
    return tallies;
  }
  double log_likelihood() const { return totals_[likelihood_place()]; }
  std::span<const double> overlaps() const { return std::span(totals_).subspan(likelihood_place() + 1); }

 private:
  size_t likelihood_place() const { return components_ * width_; }

  size_t components_, width_;
  bool with_overlaps_;
  ExactSums sums_;
  std::vector<double> totals_;
};

StageState saved_form(const GibbsSampler::State& state, const MixtureChain& chain) {
  std::vector<Mixture> mixtures = chain.samples;
  mixtures.push_back(state.mixture);
  PackedMixtures packed = PackedMixtures::of(mixtures);
  return {{{"prior", {state.prior.scale, state.prior.strength}},
           {"log_likelihoods", chain.log_likelihoods},
           {"weights", std::move(packed.weights)},
           {"variances", std::move(packed.variances)},
           {"means", std::move(packed.means)}},
          {{"sweeps", {state.sweeps}}, {"sizes", std::move(packed.sizes)}}};
}

void restore(const StageState& saved, GibbsSampler::State& state, MixtureChain& chain) {
  const auto& reals = saved.reals;
  chain = {PackedMixtures{saved.integers.at("sizes"), reals.at("weights"), reals.at("variances"), reals.at("means")}
               .unpack(),
           reals.at("log_likelihoods")};
  state = {saved.integers.at("sweeps")[0], {reals.at("prior")[0], reals.at("prior")[1]}, chain.samples.back()};
  chain.samples.pop_back();
}

}  // namespace

void NormalsSettings::validate() const {
  require_between("truncation", truncation, 2, max_truncation);
  require_between("sweeps", sweeps, 2 * posterior_samples, 1e6);
}

GibbsSampler::GibbsSampler(const Context& context, const Shard& placed, size_t truncation)
    : context_(context), placed_(placed) {
  const Points seeds =
      replicate_rows(context.comm, placed,
                     sample_without_replacement(placed.total(), truncation, random_key(context.seed, "normals.start")));
  for (size_t k = 0; k < truncation; ++k) {
    const std::span<const float> seed = seeds[k % seeds.size()].values;
    state.mixture.push_back({1 / static_cast<double>(truncation), 0.1, {seed.begin(), seed.end()}});
  }
}

GibbsSampler::Sweep GibbsSampler::sweep(bool warming, std::span<size_t> chosen) {
  const int64_t step = ++state.sweeps;
  const bool merging = warming && step % sweeps_between_merges == 0;
  const Points& points = placed_.points;
  const uint64_t key = random_key(context_.seed, "normals.rows", step);
  ComponentChooser chooser(state.mixture);
  SweepSums sums(state.mixture.size(), points.bins, merging);
  for (size_t row = 0; row < placed_.mine.size(); ++row) {
    const size_t component = chooser.draw(points[row].values, RandomStream(key, placed_.mine.first + row).uniform());
    sums.add(points[row].values, component, chooser);
    if (!chosen.empty()) chosen[row] = component;
  }
  sums.total(context_.comm);

  std::vector<RowSums> tallies = sums.tallies();
  RandomStream random(random_key(context_.seed, "normals.mixture", step), 0);
  if (merging) merge_redundant(tallies, sums.overlaps(), state.prior);
  if (warming) {
    std::ranges::stable_sort(tallies, std::greater(), &RowSums::rows);
  } else {
    swap_neighbors(tallies, random);
  }
  state.mixture = draw_mixture(tallies, state.prior, random);

  Sweep outcome{.log_likelihood = sums.log_likelihood() / static_cast<double>(placed_.total())};
  for (size_t k = 0; k < tallies.size(); ++k) {
    if (tallies[k].rows > 0) outcome.in_use.push_back(state.mixture[k]);
  }
  return outcome;
}

MixtureChain sample_mixtures(const Context& context, const Shard& placed, const NormalsSettings& settings) {
  const auto phase = context.monitor.phase("sample");
  GibbsSampler sampler(context, placed, settings.truncation);
  MixtureChain chain;
  if (const auto saved = context.checkpoint.load(sampler_stage)) restore(*saved, sampler.state, chain);
  // The first quarter warms up, and the second lets exact sweeps forget that.
  const int64_t half = settings.sweeps / 2;
  while (sampler.state.sweeps < settings.sweeps) {
    GibbsSampler::Sweep sweep = sampler.sweep(sampler.state.sweeps < half / 2);
    const int64_t done = sampler.state.sweeps;
    if (done > half) {
      chain.log_likelihoods.push_back(sweep.log_likelihood);
      const size_t wanted = (done - half) * posterior_samples / (settings.sweeps - half);
      if (chain.samples.size() < wanted) chain.samples.push_back(std::move(sweep.in_use));
    }
    context.monitor.progress("sampling", static_cast<double>(done), static_cast<double>(settings.sweeps));
    if (done == settings.sweeps || context.checkpoint.due()) {
      context.checkpoint.save(sampler_stage, saved_form(sampler.state, chain));
    }
  }
  return chain;
}

double split_r_hat(std::span<const double> trace) {
  const auto count = static_cast<double>(trace.size()) / 2;
  std::array<double, 2> means{};
  double squares = 0;
  for (size_t side = 0; side < 2; ++side) {
    const auto part = side == 0 ? trace.first(trace.size() / 2) : trace.last(trace.size() / 2);
    for (const double value : part) means[side] += value / static_cast<double>(part.size());
    for (const double value : part) squares += (value - means[side]) * (value - means[side]);
  }
  const double within = std::max(squares / (2 * count), 1e-300);
  return std::sqrt(1 + (means[0] - means[1]) * (means[0] - means[1]) / (2 * within));
}

}  // namespace aitch
