#include "compare/compare.hpp"

#include <nlohmann/json.hpp>

#include "compare/plot_data.hpp"
#include "compare/steps.hpp"
#include "core/settings.hpp"
#include "metric/denoise.hpp"
#include "metric/learn/model_stage.hpp"
#include "metric/metric_choice.hpp"
#include "store/metric_file.hpp"

namespace aitch {
namespace {

constexpr int64_t default_components = 64;
constexpr int64_t most_sample_rows = 50000;

struct NamedMetric {
  std::string name;
  Metric metric;
};

Json describe(const Comparison& comparison, std::span<const ComparedMetric> compared,
              std::span<const std::string> groups) {
  Json metrics = Json::array();
  for (size_t i = 0; i < compared.size(); ++i) {
    const Standing& standing = comparison.standings[i];
    Json entry{{"name", compared[i].name}, {"group", groups[i]}};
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

class CompareJob {
 public:
  explicit CompareJob(const CompareSettings& settings) : settings_(settings) {}

  Collection run(Store& store, const Histograms& data) {
    const Context& context = store.context();

    require_between("components", settings_.components, 2, max_components);
    require_between("sample", settings_.sample, 10, most_sample_rows);
    for (const std::string& name : settings_.metrics) require_one_of("metric", name, fixed_metric_names());
    std::vector<MetricChoice> choices;
    for (const Result& model : settings_.models) choices.emplace_back(context, model.state().bundle());
    require_same_bins(choices);
    store.claim_folder("compare");
    Input input(store, data, {choices.empty() ? nullptr : choices[0].expected_bins()});
    check_sample_size(context, input);

    std::vector<NamedMetric> models;
    models.reserve(choices.size());
    for (const MetricChoice& choice : choices) models.push_back({choice.expected_bins()->owner, choice.resolve(input)});
    const Identity identity = identity_of(input, models);
    store.check_replacement(identity);

    Collection made;
    Json parts{{"data", input.summary()}};
    if (models.empty()) {
      ModelStage stage(context, {}, {});
      const Step step = stage.plan(store, input);
      if (!store.output().checkpoint.empty()) store.start(step.identity, {});
      models.push_back(
          {"learned", stage.metric(input, made.parts.emplace("model", stage.make(input, step)).first->second)});
    }
    const Bundle& shown = settings_.models.empty() ? made.part("model") : settings_.models[0].state().bundle();
    parts["model"] = shown.summary();
    parts["model"].erase("performance");
    parts["model"]["name"] = models[0].name;

    enter_all(context, input.corpus(), models);
    const size_t rows = settings_.sample ? *settings_.sample : affordable_rows(input.corpus(), metrics_);
    const Comparison comparison = compare_metrics(context, input.corpus(), input.dataset().labels(), metrics_, rows);
    parts["comparison"] = describe(comparison, metrics_, groups_);
    parts["plots"] = model_plots(context, shown);

    store.summarize(made, identity, parts);
    return made;
  }

 private:
  /// DATA is checked against the first model, so the others may not know more of the bins than it does.
  static void require_same_bins(std::span<const MetricChoice> choices) {
    for (const MetricChoice& choice : choices) {
      const Bins &first = *choices[0].expected_bins(), &bins = *choice.expected_bins();
      if (bins.count == first.count && (bins.names.empty() || bins.names == first.names)) continue;
      throw InputError(fmt::format("{} and {} have other bins, in number or in names; compare them one at a time",
                                   first.owner, bins.owner));
    }
  }

  void check_sample_size(const Context& context, Input& input) const {
    if (!settings_.sample) return;
    constexpr double bytes_per_value = 40;  // the sample, and the copies that scoring makes
    const RowSource& source = input.corpus().source();
    const auto per_row = bytes_per_value * static_cast<double>(divide_up(source.entries() + 1, source.rows()));
    const auto fitting = static_cast<int64_t>(static_cast<double>(context.memory_bytes) / per_row);
    if (!context.comm.any(std::min(*settings_.sample, source.rows()) > fitting)) return;
    throw MemoryShortage(fmt::format(
        "every rank holds the whole sample, and `sample` {} does not fit; give at most {}, or more `memory`",
        *settings_.sample, fitting));
  }

  Identity identity_of(Input& input, std::span<const NamedMetric> models) const {
    Identity identity = input.identity().set("the labels", input.labels_fingerprint());
    std::string fingerprints, names;
    for (const NamedMetric& model : models)
      fingerprints += (fingerprints.empty() ? "" : ", ") + metric_fingerprint(model.metric);
    for (const std::string& name : settings_.metrics) names += (names.empty() ? "" : ", ") + name;
    identity.set("-m", fingerprints)
        .set("--metric", names)
        .set("--components", settings_.components.value_or(default_components));
    return settings_.sample ? identity.set("--sample", *settings_.sample) : identity;
  }

  /// Collective. Fisher comes first, as the others are measured against it.
  void enter_all(const Context& context, Corpus& corpus, std::vector<NamedMetric> models) {
    const CorpusStatistics& statistics = corpus.survey().statistics;
    const auto enter = [&](const char* group, ComparedMetric metric) {
      if (std::ranges::count(metrics_, metric.name, &ComparedMetric::name) > 0 && group != std::string("model")) return;
      groups_.emplace_back(group);
      metrics_.push_back(std::move(metric));
    };
    const uint64_t seed = context.seed;
    const size_t bins = corpus.source().bins();
    std::vector<std::string> names = settings_.metrics;
    if (names.empty()) {
      names = fixed_metric_names();
      std::erase_if(names,
                    [](const std::string& name) { return name == "braycurtis" || name == "aitchison"; });  // synonyms
    }
    names.insert(names.begin(), "fisher");
    for (const std::string& name : names)
      enter("fixed", compared_metric(name, fixed_metric(name, bins, statistics), seed));
    for (const NamedMetric& model : models) enter("model", compared_metric(model.name, model.metric, seed));

    models.insert(models.begin(), {"fisher", fixed_metric("fisher", bins)});
    const QuietContext quiet(context);
    for (NamedMetric& model : models) {
      if (!is_angular(model.metric.distance) || model.metric.projection) continue;
      const bool warns_of_cap = settings_.components && &model == &models[0];
      model.metric.projection = fit_projection(warns_of_cap ? context : static_cast<const Context&>(quiet), corpus,
                                               model.metric, settings_.components.value_or(default_components));
      const std::string name = fmt::format("{} --components {}", model.name, model.metric.projection->components());
      enter("denoised", compared_metric(name, std::move(model.metric), seed));
    }
    enter("single-cell", single_cell_recipe(context, corpus));
  }

  std::vector<ComparedMetric> metrics_;
  std::vector<std::string> groups_;  // of each metric

  const CompareSettings& settings_;
};

}  // namespace

Collection compare_on_rows(Store& store, const Histograms& rows, const CompareSettings& settings) {
  return CompareJob(settings).run(store, rows);
}

}  // namespace aitch
