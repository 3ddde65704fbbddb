#include <cmath>

#include <fmt/core.h>

#include "kernels/elementwise.hpp"
#include "metric/learn/fit_steps.hpp"
#include "metric/learn/samplers.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

const Stage le_cuturi_stage{"learn.le-cuturi"};
constexpr size_t trace_points = 100;
constexpr size_t least_block_rows = 4;

/// One setting's progress.
struct Run {
  PaperSetting setting;
  Fit fit;
  double alpha_unit = 0, lambda_unit = 0;  // the lengths of the first gradients that were not zero
  bool converged = false;
};

/// Collective. For each run in turn: the batch's mean gradient of log q less that of chains started at its rows, by
/// log lambda and then by alpha, and the acceptance rate.
std::vector<double> measure(const Context& context, SmoothedSample& sample, const std::vector<Run*>& runs,
                            const PaperSchedule& schedule, size_t step) {
  const size_t bins = sample.bins(), stride = 2 * bins + 1;
  const size_t blocks = std::min(divide_up(schedule.batch, least_block_rows), most_fit_blocks);
  std::vector<kernels::Density> densities;
  densities.reserve(runs.size());
  for (const Run* run : runs) densities.emplace_back(run->fit.parameters.log_lambda, run->fit.parameters.log_alpha);
  BlockSums sums(runs.size() * stride);
  LogisticNormalSampler sampler(bins);
  kernels::WeighedPoint chain(bins);
  std::vector<float> start(bins), normals(schedule.cycles * bins), uniforms(schedule.cycles);
  const double per_row = 1 / static_cast<double>(schedule.batch);
  const Range mine = context.comm.share(static_cast<int64_t>(blocks));
  for (int64_t block = mine.first; block < mine.end; ++block) {
    std::vector gradients(runs.size(), VolumeGradient<float>(bins));
    const Range rows = block_share(schedule.batch, blocks, block);
    for (int64_t row = rows.first; row < rows.end; ++row) {
      sample.copy_logs(step * schedule.batch + row, start);
      RandomStream random(random_key(context.seed, "learn.walk", step), row);
      random.fill_normal(normals);
      random.fill_uniform(uniforms);
      for (size_t i = 0; i < runs.size(); ++i) {
        chain.log_x = start;
        kernels::weigh(densities[i], chain);
        kernels::add_gradient(densities[i], chain, 1, gradients[i]);
        float accepted = 0;
        for (size_t cycle = 0; cycle < schedule.cycles; ++cycle) {
          accepted += sampler.step(densities[i], chain, {&normals[cycle * bins], bins}, uniforms[cycle]);
        }
        kernels::add_gradient(densities[i], chain, -1, gradients[i]);
        sums.add(i * stride + 2 * bins, accepted);
      }
    }
    for (size_t i = 0; i < runs.size(); ++i) {
      sums.add(i * stride, per_row, gradients[i].by_log_lambda);
      sums.add(i * stride + bins, per_row, gradients[i].by_alpha);
    }
  }
  std::vector<double> means = sums.totals(context.comm);
  for (size_t i = 1; i <= runs.size(); ++i) means[i * stride - 1] *= per_row / static_cast<double>(schedule.cycles);
  return means;
}

double length(std::span<const double> values) { return std::sqrt(kernels::dot(values, values)); }

/// The factor of `gradient` in one step. Sets `unit` at the first gradient that is not zero.
double step_size(double setting, double& unit, std::span<const double> gradient, size_t step) {
  if (unit == 0) unit = length(gradient);
  return unit == 0 ? 0 : setting / unit / std::sqrt(static_cast<double>(step + 1));
}

/// Projected gradient ascent on alpha, and exponentiated gradient ascent on lambda.
void climb(Run& run, std::span<const double> means, const PaperSchedule& schedule, size_t step) {
  Parameters& parameters = run.fit.parameters;
  const size_t bins = parameters.bins();
  std::vector<double> lambda = closure_of_logs(parameters.log_lambda), by_lambda(bins), by_alpha(bins);
  for (size_t j = 0; j < bins; ++j) by_lambda[j] = means[j] / lambda[j];
  const double lambda_size = step_size(run.setting.lambda_step, run.lambda_unit, by_lambda, step);
  for (size_t j = 0; j < bins; ++j) parameters.log_lambda[j] += scaled_step(by_lambda[j], 1, lambda_size);

  double alpha_change = 0;
  if (run.setting.alpha_step > 0) {
    std::vector<double> alpha = parameters.log_alpha;
    kernels::exp_in_place(alpha);
    for (size_t j = 0; j < bins; ++j) {
      by_alpha[j] = means[bins + j] - run.setting.alpha_penalty * parameters.log_alpha[j] / alpha[j];
    }
    const double alpha_size = step_size(run.setting.alpha_step, run.alpha_unit, by_alpha, step);
    for (size_t j = 0; j < bins; ++j) {
      parameters.log_alpha[j] = std::clamp(alpha[j] + alpha_size * by_alpha[j], least_alpha, most_alpha);
    }
    kernels::add_scaled(alpha, -1, parameters.log_alpha);
    alpha_change = length(alpha);
    kernels::log_in_place(parameters.log_alpha);
  }
  parameters.constrain();

  // lambda's entries are about 1 / bins, so its change is judged relative to its length. A batch in which no chain
  // moved says nothing.
  const double acceptance = means[2 * bins], lambda_length = length(lambda);
  kernels::add_scaled(lambda, -1, closure_of_logs(parameters.log_lambda));
  run.converged = acceptance > 0 && std::max(alpha_change, length(lambda) / lambda_length) < schedule.tolerance;
  if (step % divide_up(schedule.steps, trace_points) == 0 || run.converged || step + 1 == schedule.steps) {
    record_step(run.fit, {.step = static_cast<double>(step + 1),
                          .lambda_gradient = root_mean_square(means.first(bins)),
                          .alpha_gradient = root_mean_square(by_alpha),
                          .acceptance = acceptance});
  }
}

StageState store_runs(const std::vector<Run>& runs, size_t steps_done) {
  StageState state;
  state.integers["steps"] = {static_cast<int64_t>(steps_done)};
  for (size_t i = 0; i < runs.size(); ++i) {
    store_fit(runs[i].fit, fmt::format("{}.", i), state);
    state.reals["alpha_units"].push_back(runs[i].alpha_unit);
    state.reals["lambda_units"].push_back(runs[i].lambda_unit);
    state.integers["converged"].push_back(runs[i].converged ? 1 : 0);
  }
  return state;
}

/// Returns the steps done.
size_t restore_runs(const StageState& state, std::vector<Run>& runs) {
  for (size_t i = 0; i < runs.size(); ++i) {
    restore_fit(state, fmt::format("{}.", i), runs[i].fit);
    runs[i].alpha_unit = state.reals.at("alpha_units")[i];
    runs[i].lambda_unit = state.reals.at("lambda_units")[i];
    runs[i].converged = state.integers.at("converged")[i] != 0;
  }
  return state.integers.at("steps")[0];
}

}  // namespace

std::vector<PaperSetting> paper_grid(bool learn_alpha, bool full) {
  const std::vector<double> steps =
      full ? std::vector{0.001, 0.005, 0.01, 0.05, 0.1, 0.5} : std::vector{0.01, 0.1, 0.5};
  std::vector<PaperSetting> grid;
  for (const double lambda_step : steps) {
    if (!learn_alpha) {
      grid.push_back({0, lambda_step, 0});
      continue;
    }
    for (const double alpha_step : full ? steps : std::vector{lambda_step}) {
      for (const double penalty : {0.1, 1.0, 10.0}) grid.push_back({alpha_step, lambda_step, penalty});
    }
  }
  return grid;
}

std::vector<Fit> fit_le_cuturi(const Context& context, const Counts& sample, std::span<const PaperSetting> settings,
                               const PaperSchedule& schedule) {
  const auto phase = context.monitor.phase("fit");
  SmoothedSample smoothed(sample, schedule.smoothing, sample.bins);
  std::vector<Run> runs;
  for (const PaperSetting& setting : settings) {
    runs.push_back({setting, {Parameters(sample.bins), schedule.smoothing, sample.size()}});
  }
  const auto saved = context.checkpoint.load(le_cuturi_stage);
  for (size_t step = saved ? restore_runs(*saved, runs) : 0; step < schedule.steps; ++step) {
    std::vector<Run*> active;
    for (Run& run : runs) {
      if (!run.converged) active.push_back(&run);
    }
    if (active.empty()) break;
    const std::vector<double> means = measure(context, smoothed, active, schedule, step);
    const size_t stride = means.size() / active.size();
    for (size_t i = 0; i < active.size(); ++i) climb(*active[i], {&means[i * stride], stride}, schedule, step);
    context.monitor.progress("fitting", static_cast<double>(step + 1), static_cast<double>(schedule.steps));
    if (context.checkpoint.due()) context.checkpoint.save(le_cuturi_stage, store_runs(runs, step + 1));
  }
  std::vector<Fit> fits;
  fits.reserve(runs.size());
  for (Run& run : runs) fits.push_back(std::move(run.fit));
  return fits;
}

}  // namespace aitch
