#include "stages/compare/compare.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/learn.hpp"
#include "cli/metric_choice.hpp"
#include "cli/plot_data.hpp"
#include "cli/result_folder.hpp"
#include "io/metric_file.hpp"
#include "report/standings.hpp"
#include "stages/denoise.hpp"

namespace aitch {
namespace {

constexpr int64_t default_components = 64;
constexpr int64_t most_sample_rows = 50000;

struct Model {
  std::string name;
  Metric metric;
};

Json describe(const Comparison& comparison, std::span<const Entrant> entrants, std::span<const std::string> groups) {
  Json metrics = Json::array();
  for (size_t i = 0; i < entrants.size(); ++i) {
    const Standing& standing = comparison.standings[i];
    Json entry{{"name", entrants[i].name}, {"group", groups[i]}};
    for (const auto& [name, score] : {std::pair{"agreement", standing.agreement},
                                      {"agreement_gain", standing.agreement_gain},
                                      {"accuracy", standing.accuracy},
                                      {"accuracy_gain", standing.accuracy_gain},
                                      {"ari", standing.ari},
                                      {"nmi", standing.nmi},
                                      {"f_beta", standing.f_beta}}) {
      if (score) entry[name] = {{"mean", score->value}, {"error", score->error}};
    }
    metrics.push_back(std::move(entry));
  }
  return {{"rows", comparison.rows},
          {"splits", Comparison::splits},
          {"rows_per_split", comparison.rows_per_split},
          {"labelled_rows", comparison.labelled_rows},
          {"clusters", comparison.clusters},
          {"clusterings", Comparison::clusterings},
          {"rows_per_clustering", comparison.rows_per_clustering},
          {"metrics", metrics}};
}

class CompareCommand : public Command {
  void declare(const OptionSet& options) override {
    input_.declare(options);
    options.add("-o,--output", folder_, "The folder for the summary and the report").required().shown_as("DIR");
    const OptionSet comparing = options.section("Comparison");
    comparing.add("-m,--model", model_paths_, "A model to compare, once for each; with none, one is learned")
        .shown_as("FILE");
    comparing.add("--metric", fixed_names_, "A fixed metric to compare beside fisher, once for each; by default all")
        .one_of(fixed_metric_names());
    comparing.add("--components", components_, "Dimensions of the denoised rows (64, or all that the data spans)")
        .between(2, max_components);
    comparing.add("--sample", sample_, "Rows to compare on; by default as many as take tens of seconds, up to 5000")
        .between(10, most_sample_rows)
        .shown_as("ROWS");
  }

  void run(Job& job) override {
    std::vector<MetricChoice> choices;
    for (const std::string& path : model_paths_) choices.emplace_back(job, MetricOptions{path});
    require_same_bins(choices);
    const ResultFolder folder(job, folder_, "compare");
    const std::string model_path = folder.path_to("model.h5");
    Input input(job, input_, model_path, choices.empty() ? nullptr : choices[0].expected_bins());
    check_sample_size(job, input);

    std::vector<Model> models;
    for (size_t i = 0; i < choices.size(); ++i) models.push_back({model_paths_[i], choices[i].resolve(input)});
    const Identity identity = identify(input, models);
    folder.check_replacement(identity);
    Json parts{{"data", input.summary()}};
    if (models.empty()) {
      Identity of_model = input.identity();
      LearnOptions().identify(of_model, input);
      if (!job.claim_output(model_path, of_model)) write_model(job, input, {}, of_model, model_path);
      models.push_back({"learned", MetricChoice(job, {model_path}).resolve(input)});
    }
    const std::string& shown = model_paths_.empty() ? model_path : model_paths_[0];
    parts["model"] = read_summary(job, shown);
    parts["model"].erase("performance");
    parts["model"]["name"] = models[0].name;

    enter_all(job, input.corpus(), models);
    const size_t rows = sample_ ? *sample_ : affordable_rows(input.corpus(), entrants_);
    const Comparison comparison =
        compare_entrants(job.context(), input.corpus(), input.dataset().labels, entrants_, rows);
    parts["comparison"] = describe(comparison, entrants_, groups_);
    parts["plots"] = model_plots(job, shown);

    folder.start();
    const Json summary = folder.finish(identity, parts);
    job.say(report::standings_as_text(report::Field(summary)));
    job.say(fmt::format("Done in {:.1f} s; open {}", summary["performance"]["seconds"].get<double>(),
                        folder.path_to("report.html")));
  }

  /// DATA is checked against the first model, so the others may not know more of the bins than it does.
  static void require_same_bins(std::span<const MetricChoice> choices) {
    for (const MetricChoice& choice : choices) {
      const ExpectedBins &first = *choices[0].expected_bins(), &bins = *choice.expected_bins();
      if (bins.count == first.count && (bins.names.empty() || bins.names == first.names)) continue;
      throw InputError(fmt::format("{} and {} have other bins, in number or in names; compare them one at a time",
                                   first.owner, bins.owner));
    }
  }

  void check_sample_size(Job& job, Input& input) const {
    if (!sample_) return;
    constexpr double bytes_per_value = 40;  // the sample, and the copies that scoring makes
    const RowSource& source = input.corpus().source();
    const auto per_row = bytes_per_value * static_cast<double>(divide_up(source.entries() + 1, source.rows()));
    const auto fitting = static_cast<int64_t>(static_cast<double>(job.context().memory_bytes) / per_row);
    if (!job.comm().any(std::min(*sample_, source.rows()) > fitting)) return;
    throw InputError(fmt::format(
        "every rank holds the whole sample, and --sample {} does not fit; give at most {}, or more --memory", *sample_,
        fitting));
  }

  Identity identify(Input& input, std::span<const Model> models) const {
    Identity identity = input.identity().set("the labels", input.labels_fingerprint());
    std::string fingerprints, names;
    for (const Model& model : models)
      fingerprints += (fingerprints.empty() ? "" : ", ") + metric_fingerprint(model.metric);
    for (const std::string& name : fixed_names_) names += (names.empty() ? "" : ", ") + name;
    identity.set("-m", fingerprints)
        .set("--metric", names)
        .set("--components", components_.value_or(default_components));
    return sample_ ? identity.set("--sample", *sample_) : identity;
  }

  /// Collective. Fisher comes first, as the others are measured against it.
  void enter_all(Job& job, Corpus& corpus, std::vector<Model> models) {
    const CorpusStatistics& statistics = corpus.survey().statistics;
    const auto enter = [&](const char* group, Entrant entrant) {
      if (std::ranges::count(entrants_, entrant.name, &Entrant::name) > 0 && group != std::string("model")) return;
      groups_.emplace_back(group);
      entrants_.push_back(std::move(entrant));
    };
    const uint64_t seed = job.context().seed;
    const size_t bins = corpus.source().bins();
    std::vector<std::string> names = fixed_names_;
    if (names.empty()) {
      names = fixed_metric_names();
      std::erase_if(names,
                    [](const std::string& name) { return name == "braycurtis" || name == "aitchison"; });  // synonyms
    }
    names.insert(names.begin(), "fisher");
    for (const std::string& name : names) enter("fixed", entrant_for(name, fixed_metric(name, bins, statistics), seed));
    for (const Model& model : models) enter("model", entrant_for(model.name, model.metric, seed));

    models.insert(models.begin(), {"fisher", fixed_metric("fisher", bins)});
    const QuietContext quiet(job.context());
    for (Model& model : models) {
      if (!is_angular(model.metric.distance) || model.metric.projection) continue;
      const bool warns_of_cap = components_ && &model == &models[0];
      model.metric.projection = fit_projection(warns_of_cap ? job.context() : static_cast<const Context&>(quiet),
                                               corpus, model.metric, components_.value_or(default_components));
      const std::string name = fmt::format("{} --components {}", model.name, model.metric.projection->components());
      enter("denoised", entrant_for(name, std::move(model.metric), seed));
    }
    enter("single-cell", single_cell_entrant(job.context(), corpus));
  }

  InputOptions input_;
  std::string folder_;
  std::vector<std::string> model_paths_, fixed_names_;
  std::optional<int64_t> components_, sample_;

  std::vector<Entrant> entrants_;
  std::vector<std::string> groups_;  // of each entrant
};

const Registration<CompareCommand> compare_command(60, "compare", "Score learned and fixed metrics side by side");

}  // namespace
}  // namespace aitch
