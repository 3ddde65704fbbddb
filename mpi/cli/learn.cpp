#include "cli/learn.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/fit_record.hpp"
#include "cli/selection_record.hpp"
#include "io/metric_file.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/learn/learn.hpp"

namespace aitch {
namespace {

bool follows_paper(const LearnOptions& options) { return options.method == "le-cuturi" || options.method == "pfim"; }

std::string selection_name(const LearnOptions& options) {
  if (!options.select.empty()) return options.select;
  return options.method == "auto" ? "agreement" : follows_paper(options) ? "davies-bouldin" : "none";
}

LearnSettings settings_from(const LearnOptions& options, const Input& input) {
  const std::string select = selection_name(options);
  const auto clusters = static_cast<size_t>(options.select_clusters);
  LearnSettings settings{.method = options.method, .paper = {select == "none" ? "one" : options.grid, clusters}};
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
  settings.selection = {criterion, clusters, input.dataset().labels, options.method != "auto"};
  return settings;
}

class LearnCommand : public Command {
 public:
  void declare(const OptionSet& options) override {
    input_.declare(options);
    options.add("-o,--output", output_, "The model to write").required().shown_as("FILE");
    learn_.declare(options);
  }

  void run(Job& job) override {
    job.check_output(output_);
    Input input(job, input_, output_);
    Identity identity = input.identity();
    learn_.identify(identity, input);
    job.claim_output(output_, identity);
    write_model(job, input, learn_, identity, output_);
  }

 private:
  InputOptions input_;
  LearnOptions learn_;
  std::string output_;
};

const Registration<LearnCommand> learn_command(20, "learn", "Learn a metric without labels");

}  // namespace

void LearnOptions::declare(const OptionSet& options) {
  const OptionSet learning = options.section("Learning");
  learning.add("--method", method, "How to learn").one_of({"auto", "le-cuturi", "pfim", "lebanon"});
  learning
      .add("--select", select,
           "What judges the candidates; by default agreement for auto, davies-bouldin for le-cuturi and pfim, and none "
           "for lebanon")
      .one_of({"agreement", "davies-bouldin", "labels", "none"});
  learning.add("--select-clusters", select_clusters, "K of the clusters that the Davies-Bouldin index judges")
      .between(2, max_clusters);
  learning.add("--grid", grid, "Settings that le-cuturi and pfim try: 1, 9 or the paper's 108")
      .one_of({"one", "short", "full"});
  learning.add("--steps", steps, "Gradient steps of the fit; by default 60, or up to 1500 for le-cuturi and pfim")
      .between(0, 1e7);
  learning.add("--batch", batch, "Rows in a mini-batch; by default 512, or 32 for le-cuturi and pfim").between(1, 1e6);
}

void LearnOptions::identify(Identity& identity, Input& input) const {
  const LearnSettings settings = settings_from(*this, input);
  const std::string criterion = selection_name(*this);
  identity.set("--method", method).set("--select", criterion);
  if (criterion == "labels") identity.set("the labels", input.labels_fingerprint());
  if (criterion == "davies-bouldin" || follows_paper(*this)) identity.set("--select-clusters", select_clusters);
  if (method == "auto") identity.set("--steps", settings.fit.steps).set("--batch", settings.fit.batch);
  if (follows_paper(*this)) {
    const PaperProtocol& paper = settings.paper;
    identity.set("--grid", paper.grid).set("--steps", paper.schedule.steps).set("--batch", paper.schedule.batch);
  }
}

void write_model(Job& job, Input& input, const LearnOptions& options, const Identity& identity,
                 const std::string& path) {
  const LearnSettings settings = settings_from(options, input);
  const LearnedModel model = learn_metric(job.context(), input.corpus(), settings);
  const Criterion criterion = settings.selection.value_or(SelectionSettings{}).criterion;
  const FitRecord record(model.fit, model.grid);
  const Json changes = weight_changes(input, model.metric);

  ResultWriter writer(job.comm(), path, job.provenance("model", identity));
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
  job.commit(writer, summary);

  record.say(job);
  if (model.too_small) job.say(fmt::format("Kept the Fisher metric: {}.", *model.too_small));
  if (model.selection) say_selection(job, *model.selection, criterion);
  say_weight_changes(job, changes);
  job.say(fmt::format("Wrote the model to {}", path));
}

}  // namespace aitch
