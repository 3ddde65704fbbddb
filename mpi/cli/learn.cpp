#include "cli/learn.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/fit_record.hpp"
#include "io/metric_file.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/learn/learn.hpp"

namespace aitch {
namespace {

LearnSettings settings_from(const LearnOptions& options) {
  const PaperSchedule schedule{static_cast<size_t>(options.steps), static_cast<size_t>(options.batch)};
  return {options.method, {options.grid, static_cast<size_t>(options.select_clusters), schedule}};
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

const Registration<LearnCommand> registration(20, "learn", "Learn a metric without labels");

}  // namespace

void LearnOptions::declare(const OptionSet& options) {
  const OptionSet learning = options.section("Learning");
  learning.add("--method", method, "How to learn").one_of({"le-cuturi", "pfim", "lebanon"});
  learning.add("--select-clusters", select_clusters, "K of the clusters that the Davies-Bouldin index judges")
      .between(2, max_clusters);
  const OptionSet paper = options.section("Learning by le-cuturi and pfim");
  paper.add("--grid", grid, "Settings to try: 1, 9 or the paper's 108").one_of({"one", "short", "full"});
  paper.add("--steps", steps, "The most gradient steps of a setting").between(1, 1e7);
  paper.add("--batch", batch, "Rows in a mini-batch").between(1, 1e6);
}

void LearnOptions::identify(Identity& identity, Input& /*input*/) const {
  identity.set("--method", method);
  if (method != "le-cuturi" && method != "pfim") return;
  identity.set("--select-clusters", select_clusters).set("--grid", grid).set("--steps", steps).set("--batch", batch);
}

void write_model(Job& job, Input& input, const LearnOptions& options, const Identity& identity,
                 const std::string& path) {
  const LearnedModel model = learn_metric(job.context(), input.corpus(), settings_from(options));
  const FitRecord record(model.fit, model.grid);
  const Json changes = weight_changes(input, model.metric);

  ResultWriter writer(job.comm(), path, job.provenance("model", identity));
  add_metric(writer, model.metric);
  const std::vector<std::string>& names = input.dataset().bins.names;
  if (!names.empty()) writer.add_replicated_names("feature_names", names);
  record.add_to(writer);
  job.commit(writer,
             {{"input", input.summary()}, {"method", options.method}, {"fit", record.summary()}, {"weights", changes}});

  record.say(job);
  say_weight_changes(job, changes);
  job.say(fmt::format("Wrote the model to {}", path));
}

}  // namespace aitch
