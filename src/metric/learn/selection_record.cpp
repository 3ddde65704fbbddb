#include "metric/learn/selection_record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace aitch {
namespace {

/// How a criterion's scores are shown.
struct Scale {
  const char* name;
  const char* phrase;
  double sign;  // selection holds every score so that higher is better
  bool percent;

  std::string level(double score) const {
    return percent ? fmt::format("{:.2f}%", 100 * score) : fmt::format("{:.3f}", sign * score);
  }
  std::string change(Measured gain) const {
    return percent ? fmt::format("{:+.2f} +/- {:.2f} points", 100 * gain.value, 100 * gain.error)
                   : fmt::format("{:+.3f} +/- {:.3f}", sign * gain.value, gain.error);
  }
};

Scale scale_of(Criterion criterion) {
  if (criterion == Criterion::labels) return {"labels", "the share of neighbours with a row's own label", 1, true};
  if (criterion == Criterion::davies_bouldin) return {"davies-bouldin", "the Davies-Bouldin index", -1, false};
  return {"agreement", "split-bin agreement", 1, true};
}

const char* name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::taken:
      return "taken";
    case Verdict::outscored:
      return "outscored";
    case Verdict::predicts_worse:
      return "predicts worse";
    case Verdict::follows_totals:
      return "follows row totals";
    case Verdict::no_clear_gain:
      break;
  }
  return "no clear gain";
}

/// One field of each move away from Fisher that was taken.
std::vector<std::string> taken(const Selection& selection, std::string TriedMove::*field) {
  std::vector<std::string> texts;
  for (const TriedMove& move : std::span(selection.moves).subspan(1)) {
    if (move.verdict == Verdict::taken) texts.push_back(move.*field);
  }
  return texts;
}

bool left_fisher(const Selection& selection) { return selection.guard && selection.guard->passed; }

}  // namespace

void add_selection(BundleWriter& writer, const Selection& selection) {
  writer.add_replicated<double>("selected/alpha", selection.selected.alpha);
  writer.add_replicated<double>("selected/lambda", selection.selected.lambda);
  writer.add_replicated<double>("refined/alpha", selection.refined.alpha);
  writer.add_replicated<double>("refined/lambda", selection.refined.lambda);
}

Json summarize_selection(const Selection& selection, Criterion criterion) {
  const Scale scale = scale_of(criterion);
  const std::string moves = fmt::format("{}", fmt::join(taken(selection, &TriedMove::name), ", "));
  Json summary = {{"criterion", scale.name},
                  {"rows", selection.rows},
                  {"trials", selection.trials},
                  {"winner", left_fisher(selection) ? moves : "fisher"}};
  for (const TriedMove& move : selection.moves) {
    Json entry = {{"step", move.step},
                  {"name", move.name},
                  {"score", scale.sign * move.score},
                  {"change", scale.sign * move.gain.value},
                  {"error", move.gain.error},
                  {"verdict", name_of(move.verdict)}};
    if (criterion == Criterion::agreement) {
      entry["prediction"] = move.prediction;
      entry["total_tracking"] = move.total_tracking;
    }
    summary["candidates"].push_back(std::move(entry));
  }
  if (const std::optional<GuardResult>& guard = selection.guard) {
    summary["guard"] = {{"rows", guard->rows},
                        {"fisher", scale.sign * guard->fisher},
                        {"candidate", scale.sign * guard->candidate},
                        {"change", scale.sign * guard->gain.value},
                        {"error", guard->gain.error},
                        {"passed", guard->passed}};
  }
  return summary;
}

void say_selection(const Context& context, const Selection& selection, Criterion criterion) {
  const Scale scale = scale_of(criterion);
  context.monitor.say(fmt::format("Tried {} changes to the Fisher metric on {} rows, judged by {}.",
                                  selection.moves.size() - 1, selection.rows, scale.phrase));
  if (std::ranges::count(selection.moves, Verdict::follows_totals, &TriedMove::verdict) > 0) {
    context.monitor.say("Passed over a change that scored higher, because it made neighbours follow row totals.");
  }
  if (!selection.guard) {
    context.monitor.say(fmt::format("Kept the Fisher metric, which scored {}: no change was clearly better.",
                                    scale.level(selection.moves[0].score)));
    return;
  }
  const GuardResult& guard = *selection.guard;
  context.monitor.say(
      fmt::format("The best was to {}.", fmt::join(taken(selection, &TriedMove::meaning), ", and to ")));
  context.monitor.say(fmt::format("On {} rows kept out of that choice, {} went from {} to {} ({}).", guard.rows,
                                  scale.phrase, scale.level(guard.fisher), scale.level(guard.candidate),
                                  scale.change(guard.gain)));
  if (!guard.passed) {
    context.monitor.say("Kept the Fisher metric, because that is not a clear gain.");
  } else if (criterion != Criterion::labels) {
    if (criterion == Criterion::agreement) {
      context.monitor.say("That score is the share of neighbours on which two random halves of the bins agree.");
    }
    context.monitor.say("That is all that was measured: no labels were used, so accuracy may or may not have risen.");
  }
}

}  // namespace aitch
