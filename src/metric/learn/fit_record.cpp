#include "metric/learn/fit_record.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "metric/learn/used_bins.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

constexpr size_t bins_listed = 10;
constexpr size_t bins_said = 5;

constexpr std::pair<const char*, double TracePoint::*> trace_columns[] = {
    {"step", &TracePoint::step},
    {"lambda_gradient", &TracePoint::lambda_gradient},
    {"alpha_gradient", &TracePoint::alpha_gradient},
    {"log_lambda_spread", &TracePoint::log_lambda_spread},
    {"mean_alpha", &TracePoint::mean_alpha},
    {"acceptance", &TracePoint::acceptance},
    {"frozen_share", &TracePoint::frozen_share}};

std::string describe(const PaperSetting& setting) {
  if (setting.alpha_step == 0) return fmt::format("lambda step {}", setting.lambda_step);
  return fmt::format("alpha step {}, lambda step {} and penalty {}", setting.alpha_step, setting.lambda_step,
                     setting.alpha_penalty);
}

}  // namespace

FitRecord::FitRecord(const Fit& fit, const GridSearch& grid)
    : fit_(fit), grid_(grid), fitted_(fit.parameters.metric()), bins_at_bound_(fit.parameters.bins_at_bound()) {
  for (const auto& [name, field] : trace_columns) {
    std::vector<double>& column = trace_.emplace_back(name, std::vector<double>()).second;
    for (const TracePoint& point : fit.trace) column.push_back(point.*field);
  }
}

void FitRecord::add_to(BundleWriter& writer) const {
  writer.attribute("smoothing", fit_.smoothing);
  writer.add_replicated<double>("fitted/alpha", fitted_.alpha);
  writer.add_replicated<double>("fitted/lambda", fitted_.lambda);
  writer.add_replicated<int64_t>("fitted/bins_at_bound", bins_at_bound_);
  for (const auto& [name, column] : trace_) writer.add_replicated<double>("trace/" + name, column);
}

Json FitRecord::summary() const {
  Json summary = {{"rows", fit_.rows},
                  {"steps", fit_.trace.empty() ? 0 : static_cast<int64_t>(fit_.trace.back().step)},
                  {"smoothing", fit_.smoothing},
                  {"acceptance", fit_.acceptance()},
                  {"frozen_share", fit_.frozen_share()},
                  {"bins_at_bound", bins_at_bound_.size()}};
  for (size_t i = 0; i < grid_.points.size(); ++i) {
    const GridPoint& point = grid_.points[i];
    summary["grid"].push_back({{"alpha_step", point.setting.alpha_step},
                               {"lambda_step", point.setting.lambda_step},
                               {"alpha_penalty", point.setting.alpha_penalty},
                               {"acceptance", point.fit.acceptance()},
                               {"davies_bouldin", point.davies_bouldin ? Json(*point.davies_bouldin) : Json()},
                               {"chosen", i == grid_.best}});
  }
  return summary;
}

void FitRecord::say(const Context& context) const {
  if (fit_.trace.empty()) return;
  std::string line = fmt::format("Fitted the likelihood to {} rows in {} steps", fit_.rows, fit_.trace.back().step);
  if (fit_.sampled) line += fmt::format("; chains accepted {:.0f}% of proposals", 100 * fit_.acceptance());
  if (fit_.frozen_share() >= 0.005) {
    line += fmt::format(", and {:.0f}% of them a step froze and were restarted", 100 * fit_.frozen_share());
  }
  context.monitor.say(line + ".");
  if (!bins_at_bound_.empty()) {
    context.monitor.say(
        fmt::format("The fit reached a bound of alpha or lambda in {} of {} bins (see /fitted/bins_at_bound).",
                    bins_at_bound_.size(), fitted_.alpha.size()));
  }
  if (grid_.points.empty()) return;
  if (const GridPoint& best = grid_.points[grid_.best]; best.davies_bouldin) {
    context.monitor.say(fmt::format("Of {} settings, {} gave the lowest Davies-Bouldin index, {:.3f}.",
                                    grid_.points.size(), describe(best.setting), *best.davies_bouldin));
  }
}

Json weight_changes(Input& input, const Metric& metric) {
  const std::vector<int64_t>& use = input.corpus().survey().statistics.rows_using_bin;
  std::vector<size_t> bins;
  std::vector<double> users, alpha, lambda;
  for (size_t bin = 0; bin < use.size(); ++bin) {
    if (use[bin] == 0 && use.size() > many_bins) continue;
    bins.push_back(bin);
    users.push_back(static_cast<double>(use[bin]));
    alpha.push_back(metric.alpha[bin]);
    lambda.push_back(metric.lambda[bin]);
  }
  const std::vector<double> x = closure(users), g = perturb(power(x, alpha), lambda);
  Json changes;
  for (const auto& [name, sign] : {std::pair{"gained", 1}, std::pair{"lost", -1}}) {
    std::vector<std::pair<double, size_t>> ranked;
    for (size_t place = 0; place < x.size(); ++place) {
      const double change = x[place] > 0 ? sign * std::log(g[place] / x[place]) : 0;
      if (change >= 0.01) ranked.emplace_back(-change, place);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), bins_listed));
    changes[name] = Json::array();
    for (const auto& [change, place] : ranked) {
      const size_t bin = bins[place];
      changes[name].push_back({{"bin", bin}, {"name", input.bin_name(bin)}, {"factor", g[place] / x[place]}});
    }
  }
  return changes;
}

void say_weight_changes(const Context& context, const Json& changes) {
  for (const auto& [name, heading] :
       {std::pair{"gained", "Gained most weight"}, std::pair{"lost", "Lost most weight"}}) {
    std::string line;
    const Json& bins = changes.at(name);
    for (size_t i = 0; i < std::min(bins.size(), bins_said); ++i) {
      line += fmt::format("{}{} (x{:.3g})", i == 0 ? "" : ", ", bins[i].at("name").get<std::string>(),
                          bins[i].at("factor").get<double>());
    }
    if (!line.empty()) context.monitor.say(fmt::format("{}: {}", heading, line));
  }
}

}  // namespace aitch
