#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform classify_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, std::string, ClassifySettings>>();
  auto& [rows, metric, trained, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "Where to write the predictions");
  declare_metric(options, metric);
  const OptionSet section = options.section("Classifier");
  section.add("--classifier", settings.classifier, "By default, geodesic").one_of(choices_of("classifier"));
  section.add("--holdout", settings.holdout, "Keep this share of DATA from training, and score on it")
      .shown_as("SHARE");
  section.add("--save", output.save, "Also write the trained classifier").shown_as("FILE");
  section.add("--trained", trained, "Classify DATA with this saved classifier").shown_as("FILE");
  section.add("--penalty", settings.penalty, "On the squared weights; by default chosen on validation rows");
  section.add("--diffusion-time", settings.diffusion_time, "diffusion: likewise").shown_as("T");
  section.add("--landmarks", settings.landmarks,
              "diffusion: use all rows up to this many (16384), and past it this many (2048)");
  section.add("-k,--neighbors", settings.k, "knn: how many vote (7)");
  section.add("--recall", settings.recall, "knn: the share of the true neighbours to find (0.95)");
  declare_embedding(options, settings.embed);
  declare_queries(options, settings.queries);
  return [given](const Call& call) {
    auto& [rows, metric, trained, settings] = *given;
    settings.metric = metric.open(call.session);
    if (!trained.empty()) settings.trained = call.session.open<Classifier>(trained);
    call.session.classify(rows, settings, call.output);
  };
}

}  // namespace aitch
