#include "present/contrast_findings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "present/findings.hpp"
#include "present/html.hpp"

namespace aitch::report {
namespace {

constexpr double usual_level = 0.05;

std::string in_quotes(Field name) { return "“" + short_name(name.text()) + "”"; }

std::vector<std::string> all_in_quotes(Field names) {
  std::vector<std::string> all;
  for (const Field name : names.items()) all.push_back(in_quotes(name));
  return all;
}

Field tested_term(Field summary) {
  const Field terms = summary["overall"]["terms"];
  return terms.at(terms.items().size() - 2);
}

/// Such as "in “treated”".
std::string direction(Field design) {
  const size_t levels = design["levels"].items().size();
  return levels == 0   ? "with more " + in_quotes(design["by"])
         : levels == 2 ? "in " + in_quotes(design["levels"].at(1))
                       : "than in " + in_quotes(design["levels"].at(0));
}

std::string units_phrase(Field design) {
  const std::string unit = design["unit"].text();
  std::string phrase = unit.empty() ? counted(design["units"]) + " rows"
                                    : fmt::format("{} sums of {} rows by {}", counted(design["units"]),
                                                  counted(design["rows"]), in_quotes(design["unit"]));
  if (!design["within"].text().empty()) phrase += ", compared within each " + in_quotes(design["within"]);
  if (!design["adjust"].items().empty()) phrase += ", and adjusted for " + listed(all_in_quotes(design["adjust"]));
  return phrase;
}

std::string overall_finding(Field summary) {
  const Field design = summary["design"], term = tested_term(summary);
  const size_t levels = design["levels"].items().size();
  const std::string where = levels == 0   ? "with " + in_quotes(design["by"])
                            : levels == 2 ? "between " + listed(all_in_quotes(design["levels"]))
                                          : fmt::format("between the {} levels of {}", levels, in_quotes(design["by"]));
  const char* verdict = term["p"].number() < usual_level ? "The composition differs"
                        : summary["overall"]["least_p"].number() >= usual_level
                            ? "There are too few units to test whether the whole composition differs"
                            : "The composition does not clearly differ";
  return fmt::format("{} {}: {} accounts for {:.1f}% of the variance, at p = {}, among {}.", verdict, where,
                     in_quotes(design["by"]), 100 * term["r2"].number(), p_text(term["p"].number()),
                     units_phrase(design));
}

std::string bins_finding(Field summary) {
  const Field all = summary["bins"]["groups"].at(0);
  const std::string rate = fmt::format("a false discovery rate of {:g}%", 100 * summary["fdr"].number());
  if (all["tested"].count() == 0) return "No bin is common enough to test.";
  if (all["first"].items().empty())
    return fmt::format("None of the {} bins that were tested differs, at {}.", counted(all["tested"]), rate);
  std::vector<std::string> first;
  for (const Field bin : all["first"].items()) {
    if (first.size() < 3)
      first.push_back(
          fmt::format("{} ({})", short_name(bin["name"].text()), bin["log2_change"].number() > 0 ? "higher" : "lower"));
  }
  return fmt::format("Of the {} bins that were tested, {} are higher and {} lower {}, at {}. The clearest {} {}.",
                     counted(all["tested"]), counted(all["higher"]), counted(all["lower"]),
                     direction(summary["design"]), rate, first.size() == 1 ? "is" : "are", listed(first));
}

std::string groups_finding(Field summary) {
  std::vector<Field> groups = summary["bins"]["groups"].items();
  groups.erase(groups.begin());
  const auto tested = std::ranges::count_if(groups, [](Field group) { return group["testable"].is_true(); });
  const auto found = [](Field group) { return group["higher"].number() + group["lower"].number(); };
  std::erase_if(groups, [&](Field group) { return found(group) == 0; });
  if (groups.empty()) return fmt::format("No bin differs within any of the {} groups that could be tested.", tested);
  const Field most = *std::ranges::max_element(groups, {}, found);
  return fmt::format("Bins differ within {} of the {} groups that could be tested, most of all in {}, where {} do.",
                     groups.size(), tested, in_quotes(most["name"]), counted(found(most)));
}

std::string shares_finding(Field summary) {
  std::vector<Field> shares = summary["shares"].items();
  std::ranges::stable_sort(shares, {}, [](Field one) { return one["p"].number(); });
  const auto differing =
      std::ranges::count_if(shares, [&](Field one) { return one["q"].number() <= summary["fdr"].number(); });
  const std::vector<double> at_levels = shares[0]["at_levels"].numbers();
  return fmt::format(
      "{} The clearest change is in {}, which {} {}, at q = {}.",
      differing == 0 ? "No group's share of the rows clearly differs."
                     : fmt::format("The shares of {} of the {} groups differ.", differing, shares.size()),
      in_quotes(shares[0]["name"]),
      at_levels.size() == 2 ? fmt::format("goes from {:.1f}% to {:.1f}%", 100 * at_levels[0], 100 * at_levels[1])
      : shares[0]["log2_change"].number() > 0 ? "is commoner"
                                              : "is rarer",
      direction(summary["design"]), p_text(shares[0]["q"].number()));
}

}  // namespace

std::string p_text(double p) { return fmt::format("{:.2g}", p); }

std::vector<std::string> contrast_findings(Field summary) {
  std::vector sentences{overall_finding(summary), bins_finding(summary)};
  if (summary["bins"]["groups"].items().size() > 1) sentences.push_back(groups_finding(summary));
  if (!summary["shares"].items().empty()) sentences.push_back(shares_finding(summary));
  return sentences;
}

std::vector<std::string> contrast_cautions(Field summary) {
  constexpr double small_p = 0.01, few_counts = 100;
  const Field overall = summary["overall"], design = summary["design"];
  std::vector<std::string> sentences;
  if (overall["least_p"].number() > small_p) {
    sentences.push_back(
        fmt::format("The units can be arranged in so few ways that the overall p cannot be under {}. The tests of bins "
                    "do not have that limit.",
                    p_text(overall["least_p"].number())));
  }
  if (const std::vector<double> spreads = overall["spreads"].numbers();
      !spreads.empty() && overall["p_of_spreads"].number() < usual_level) {
    sentences.push_back(
        fmt::format("The levels differ in spread (p = {}), and {} varies most. That by itself can make the overall p "
                    "small, above all if the level that varies most is the smallest.",
                    p_text(overall["p_of_spreads"].number()),
                    in_quotes(design["levels"].at(std::ranges::max_element(spreads) - spreads.begin()))));
  }
  if (const double depth = overall["depth"].number(); depth > 0 && depth < few_counts) {
    sentences.push_back(
        fmt::format("For the overall test every unit was thinned to the {:.0f} counts of the shallowest, which costs "
                    "much power; --min-total leaves out shallow rows.",
                    depth));
  }
  if (summary["are_counts"].is_false())
    sentences.emplace_back(
        "The values are not counts, so aitch cannot allow for unequal depth; give raw counts if you have them.");
  if (const std::string left_out = left_out_of(summary); !left_out.empty()) sentences.push_back(left_out + ".");
  if (design["lacking"].count() > 0)
    sentences.push_back(
        fmt::format("Rows left out for lacking a value in a column of the design: {}.", counted(design["lacking"])));
  return sentences;
}

std::string contrast_methods(Field summary) {
  const Field design = summary["design"], overall = summary["overall"];
  return fmt::format(
      "The effect of {} was tested with aitch {} (command contrast, seed {:.0f}) on {}. {}Differences in composition "
      "were tested by "
      "PERMANOVA (Anderson, 2001) on chord distances under {}, with {} permutations of the units{}; differences in "
      "spread were "
      "tested after Anderson (2006). For single features, rare ones were removed without regard to the design, each "
      "unit's "
      "counts were scaled by a robust size factor{}, and their logarithms were fitted by a linear model with variances "
      "moderated "
      "toward a trend (Smyth, 2004; Law et al., 2014). Changes are relative to that of the typical feature.{} False "
      "discovery "
      "rates follow Benjamini and Hochberg (1995){}.",
      in_quotes(design["by"]), summary["aitch_version"].text(), summary["seed"].number(), units_phrase(design),
      overall["depth"].number() > 0
          ? fmt::format("For the overall test, units were thinned to about {} counts. ", counted(overall["depth"]))
          : "",
      metric_phrase(summary["model"], summary["metric"].text()), counted(overall["permutations"]),
      design["within"].text().empty() ? "" : " within their blocks",
      summary["are_counts"].is_true() ? " and thinned until the levels had like depths" : "",
      summary["shares"].present()
          ? " Shares of groups were tested likewise, on the arcsine of their square root (Phipson et al., 2022)."
          : "",
      design["groups"].text().empty() ? "" : ", with the tests in all groups taken as one family");
}

}  // namespace aitch::report
