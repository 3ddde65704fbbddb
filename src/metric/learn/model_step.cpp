#include "metric/learn/model_step.hpp"

#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "medoids/cluster.hpp"
#include "metric/learn/fit_record.hpp"
#include "metric/learn/learn.hpp"
#include "metric/learn/selection_record.hpp"
#include "metric/metric_choice.hpp"
#include "store/metric_file.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

bool follows_paper(const LearnSettings& options) { return options.method == "le-cuturi" || options.method == "pfim"; }

std::string selection_name(const LearnSettings& options) {
  if (!options.select.empty()) return options.select;
  return options.method == "auto" ? "agreement" : follows_paper(options) ? "davies-bouldin" : "none";
}

LearnPlan settings_from(const LearnSettings& options, const Input& input, LearnedFor use) {
  constexpr size_t brisk_steps = 15;  // enough for the direction of the weights, which is all that selection takes
  const bool brisk = use == LearnedFor::atlas;
  const std::string select = selection_name(options);
  const auto clusters = static_cast<size_t>(options.select_clusters);
  LearnPlan settings{.method = options.method, .paper = {select == "none" ? "one" : options.grid, clusters}};
  if (brisk && select != "none") settings.fit.steps = brisk_steps;
  if (options.steps) settings.fit.steps = settings.paper.schedule.steps = *options.steps;
  if (options.batch) settings.fit.batch = settings.paper.schedule.batch = *options.batch;
  // The paper's own grid is what the Davies-Bouldin index chooses from there.
  if (select == "none" || (select == "davies-bouldin" && follows_paper(options))) {
    settings.selection.reset();
    return settings;
  }
  const Criterion criterion = select == "agreement" ? Criterion::agreement
                              : select == "labels"  ? Criterion::labels
                                                    : Criterion::davies_bouldin;
  settings.selection = {criterion, clusters, input.dataset().labels(), options.method != "auto", brisk};
  return settings;
}

}  // namespace

void LearnSettings::validate() const {
  require_one_of("method", method, learning_methods);
  if (!select.empty()) require_one_of("select", select, selection_criteria);
  require_between("select_clusters", select_clusters, 2, max_clusters);
  require_one_of("grid", grid, paper_grids);
  require_between("steps", steps, 0, 1e7);
  require_between("batch", batch, 1, 1e6);
}

void identify(Identity& identity, const LearnSettings& options, Input& input, LearnedFor use) {
  const LearnPlan settings = settings_from(options, input, use);
  const std::string criterion = selection_name(options);
  identity.set("--method", options.method).set("--select", criterion);
  if (use == LearnedFor::atlas) identity.set("the command", "atlas");
  if (criterion == "labels") identity.set("the labels", input.labels_fingerprint());
  if (criterion == "davies-bouldin" || follows_paper(options))
    identity.set("--select-clusters", options.select_clusters);
  if (options.method == "auto") identity.set("--steps", settings.fit.steps).set("--batch", settings.fit.batch);
  if (follows_paper(options)) {
    const PaperProtocol& paper = settings.paper;
    identity.set("--grid", paper.grid).set("--steps", paper.schedule.steps).set("--batch", paper.schedule.batch);
  }
}

Bundle record_metric(Input& input, const Metric& metric, const Step& step) {
  BundleWriter writer = step.writer("model");
  add_metric(writer, metric);
  writer.attribute("bins", static_cast<double>(input.dataset().bins.count));
  input.describe_bins(writer);
  return step.commit(writer, {{"method", "given"}, {"metric", metric.name}});
}

Bundle learn_model(const Context& context, Input& input, const LearnSettings& options, const Step& step,
                   LearnedFor use) {
  require_memory(context, learning_memory(input.corpus().source()), "learning");
  const LearnPlan settings = settings_from(options, input, use);
  const LearnedModel model = learn_metric(context, input.corpus(), settings);
  const Criterion criterion = settings.selection.value_or(SelectionSettings{}).criterion;
  const FitRecord record(model.fit, model.grid);
  const Json changes = weight_changes(input, model.metric);

  BundleWriter writer = step.writer("model");
  add_metric(writer, model.metric);
  input.describe_bins(writer);
  record.add_to(writer);
  Json summary = {
      {"input", input.summary()}, {"method", options.method}, {"fit", record.summary()}, {"weights", changes}};
  if (model.too_small) summary["too_small"] = *model.too_small;
  if (model.selection) {
    add_selection(writer, *model.selection);
    summary["selection"] = summarize_selection(*model.selection, criterion);
  }
  Bundle made = step.commit(writer, summary);
  if (use == LearnedFor::atlas) return made;
  record.say(context);
  if (model.too_small) context.monitor.say(fmt::format("Kept the Fisher metric: {}.", *model.too_small));
  if (model.selection) say_selection(context, *model.selection, criterion);
  say_weight_changes(context, changes);
  return made;
}

Bundle learn_model(Store& store, const Histograms& rows, const LearnSettings& settings) {
  settings.validate();
  store.claim();
  Input input(store, rows);
  Identity identity = input.identity();
  identify(identity, settings, input);
  Bundle model = learn_model(store.context(), input, settings, store.plan(identity));
  store.context().monitor.say("Wrote the model to " + model.name());
  return model;
}

Bundle fixed_model(Store& store, const Histograms& rows, const std::string& name) {
  const MetricChoice choice(store.context(), {.name = name});
  Input input(store, rows);
  const Metric metric = choice.resolve(input);
  return record_metric(input, metric, store.plan(choice.identity(input, metric)));
}

}  // namespace aitch
