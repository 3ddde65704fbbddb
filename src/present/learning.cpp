#include "present/learning.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "present/charts.hpp"
#include "present/findings.hpp"

namespace aitch::report {
namespace {

constexpr size_t most_candidates = 120;

/// A selection's criterion, and how to show its scores.
struct Criterion {
  explicit Criterion(Field selection) : key(selection["criterion"].text()) {}

  const char* name() const {
    return key == "labels" ? "neighbours with a row's own label"
           : is_share()    ? "split-bin agreement"
                           : "Davies-Bouldin index";
  }
  bool is_share() const { return key != "davies-bouldin"; }
  std::string level(Field score) const {
    return is_share() ? fmt::format("{:.1f}%", 100 * score.number()) : fmt::format("{:.3f}", score.number());
  }
  std::string change(Field move) const {
    return is_share() ? percent(move["change"], move["error"], true)
                      : fmt::format("{:+.3f} ± {:.3f}", move["change"].number(), move["error"].number());
  }

  std::string key;
};

bool is_constant(const std::vector<double>& values) {
  return values.empty() || std::ranges::min(values) == std::ranges::max(values);
}

Html first_names(Field bins) {
  Html names;
  const std::vector<Field> all = bins.items();
  for (size_t i = 0; i < std::min<size_t>(all.size(), 3); ++i) {
    names += (i == 0 ? "" : ", ") + element("b", escaped(all[i]["name"], name_bytes));
  }
  return names;
}

Html headline(Field summary) {
  const Field model = summary["model"];
  if (model["method"].text() == "given" || !model["method"].present()) {
    const Html name =
        escaped(without_folder((model["name"].present() ? model["name"] : model["metric"]).text()), name_bytes);
    if (name == "learned") return "Nothing was learned here: the metric comes from the model file that was given.";
    return fmt::format("Nothing was learned here: <b>{}</b> was given as the metric.", name);
  }
  if (model["too_small"].present())
    return fmt::format("Learning kept the Fisher metric: {}.", escaped(model["too_small"]));
  if (model["selection"]["winner"].text() == "fisher") {
    return "Learning kept the Fisher metric, because no change that it tried was clearly better.";
  }
  const Html gained = first_names(model["weights"]["gained"]), lost = first_names(model["weights"]["lost"]);
  Html text = gained.empty() && lost.empty() ? "Learning left the bins' weights nearly equal." : "Learning gave ";
  if (!gained.empty()) text += "more weight to " + gained + (lost.empty() ? "." : ", and ");
  if (!lost.empty()) text += "less weight to " + lost + ".";
  const std::vector<double> alpha = summary["plots"]["alpha"].numbers();
  if (!alpha.empty() && is_constant(alpha) && alpha[0] != 1) {
    text += fmt::format(" It raised each share to the power {:.3g}, which {} a row's largest bins.", alpha[0],
                        alpha[0] < 1 ? "plays down" : "stresses");
  }
  return text;
}

Html accuracy_tile(Field gain, Field error, Field rows) {
  const char* verdict = std::abs(gain.number()) <= 2 * error.number() ? "no clear difference"
                        : gain.number() > 0                           ? "a clear gain"
                                                                      : "a clear loss";
  return tile(percent(gain, error, true) + " points",
              fmt::format("of 7-NN accuracy against Fisher, on {} labelled rows: {}", counted(rows), verdict));
}

Html bin_table(Field bins, const char* heading, const char* colour) {
  const auto size = [](Field bin) { return std::abs(std::log(bin["factor"].number())); };
  const std::vector<Field> all = bins.items();
  std::vector<std::vector<Html>> rows;
  rows.reserve(all.size());
  for (const Field bin : all) {
    rows.push_back({escaped(bin["name"], name_bytes), fmt::format("×{:.3g}", bin["factor"].number()),
                    element("div", bar(size(bin) / size(all[0])), colour)});
  }
  return table("lrl", {heading, "weight", ""}, rows);
}

Html quantile_chart(const std::vector<double>& values, const char* name) {
  if (is_constant(values)) return {};
  Curve curve{{}, values, "% of bins, from the largest value", name, true};
  for (size_t i = 0; i < values.size(); ++i) curve.x.push_back(100.0 * i / (values.size() - 1));
  return element("figure", line_chart(std::move(curve)));
}

}  // namespace

Html learning_outcome(Field summary) {
  const Field selection = summary["model"]["selection"], guard = selection["guard"];
  const Criterion criterion(selection);
  Html tiles;
  if (guard["passed"].number() != 0) {
    tiles = tile(criterion.level(guard["fisher"]) + " → " + criterion.level(guard["candidate"]),
                 fmt::format("{}, on {} rows kept out of the choice ({})", criterion.name(), counted(guard["rows"]),
                             criterion.change(guard)));
  }
  Html accuracy;
  if (const Field paired = summary["against_fisher"]; paired["rows"].present()) {
    accuracy = accuracy_tile(paired["difference"], paired["error"], paired["rows"]);
  }
  for (const Field metric : summary["comparison"]["metrics"].items()) {
    const Field gain = metric["accuracy_gain"];
    if (metric["group"].text() != "model" || !gain.present() || !accuracy.empty()) continue;
    accuracy = accuracy_tile(gain["mean"], gain["error"], summary["comparison"]["labelled_rows"]);
  }
  const bool unscored = !tiles.empty() && accuracy.empty();
  return element("p", headline(summary), "class=lead") + side_by_side(tiles + accuracy) +
         note(unscored ? "With no labels to score against, accuracy may or may not have risen." : "");
}

Html beside_fisher(Field summary) {
  const Field selection = summary["model"]["selection"], guard = selection["guard"], paired = summary["against_fisher"];
  const Criterion criterion(selection);
  std::vector<std::vector<Html>> rows;
  if (guard["passed"].number() != 0) {
    rows.push_back({criterion.name(), criterion.level(guard["fisher"]), criterion.level(guard["candidate"]),
                    criterion.change(guard), counted(guard["rows"])});
  }
  if (paired["rows"].present()) {
    rows.push_back({"7-NN accuracy", fmt::format("{:.1f}%", 100 * paired["fisher_accuracy"].number()),
                    fmt::format("{:.1f}%", 100 * paired["accuracy"].number()),
                    percent(paired["difference"], paired["error"], true), counted(paired["rows"])});
  }
  return table("lrrrr", {"score", "Fisher", "this run's metric", "difference", "rows"}, rows) +
         note("<code>aitch compare DATA -m model.h5 -o DIR</code> sets this run's model beside every fixed metric.");
}

Html learning_trace(Field summary) {
  const Field trace = summary["plots"]["trace"], fit = summary["model"]["fit"],
              selection = summary["model"]["selection"];
  Html charts;
  for (const auto& [key, name] : {std::pair{"lambda_gradient", "size of the gradient in log λ"},
                                  {"alpha_gradient", "size of the gradient in α"},
                                  {"log_lambda_spread", "spread of log λ"},
                                  {"acceptance", "share of proposals accepted"}}) {
    const std::vector<double> values = trace[key].numbers();
    if (values.empty() || std::ranges::min(values) >= 0.98 * std::ranges::max(values)) continue;  // nearly flat
    charts += element("figure", line_chart({trace["step"].numbers(), values, "step", name, true}));
  }
  Html html = side_by_side(charts);
  if (fit["steps"].number() > 0) {
    const double acceptance = fit["acceptance"].number();
    html.insert(
        0, fmt::format("<p>Method {} fitted the likelihood to {} rows in {} steps{}.</p>",
                       escaped(summary["model"]["method"], name_bytes), counted(fit["rows"]), counted(fit["steps"]),
                       acceptance > 0 ? fmt::format(", accepting {:.0f}% of proposals", 100 * acceptance) : ""));
  }

  const Criterion criterion(selection);
  std::vector<std::vector<Html>> rows;
  for (const Field move : selection["candidates"].items()) {
    if (rows.size() == most_candidates) break;
    const Html name = escaped(move["name"], name_bytes);
    if (rows.empty()) {  // the starting point
      rows.push_back({"", name, criterion.level(move["score"]), "", ""});
      continue;
    }
    rows.push_back({escaped(move["step"], name_bytes), move["verdict"].text() == "taken" ? element("mark", name) : name,
                    criterion.level(move["score"]), criterion.change(move), escaped(move["verdict"], name_bytes)});
  }
  if (rows.empty()) return html;
  return html +
         element("details", fmt::format("<summary>The {} candidates that were tried</summary>", rows.size()) +
                                table("llrrl", {"step", "candidate", criterion.name(), "change", "verdict"}, rows));
}

Html parameters(Field summary) {
  const std::vector<double> alpha = summary["plots"]["alpha"].numbers();
  const std::vector<double> lambda = summary["plots"]["lambda_over_mean"].numbers();
  if (alpha.empty()) return {};
  const Field weights = summary["model"]["weights"];
  Html text = "A bin with share x counts as λ x<sup>α</sup>; Fisher has α = 1 and equal λ.";
  if (is_constant(alpha)) text += fmt::format(" Here α is {:.3g} in every bin.", alpha[0]);
  if (is_constant(lambda)) text += " All λ are equal.";
  const Html tables =
      bin_table(weights["gained"], "gained most", "class=up") + bin_table(weights["lost"], "lost most", "class=down");
  return element("p", text) +
         side_by_side(quantile_chart(lambda, "λ over its mean") + quantile_chart(alpha, "α") + tables);
}

}  // namespace aitch::report
