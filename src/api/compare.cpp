#include "stages/compare/compare.hpp"

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "api/learn.hpp"
#include "api/metric_choice.hpp"
#include "api/plot_data.hpp"
#include "api/result_folder.hpp"
#include "core/settings.hpp"
#include "io/metric_file.hpp"
#include "report/standings.hpp"
#include "stages/denoise.hpp"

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
  explicit CompareJob(CompareRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    require_between("components", request_.components, 2, max_components);
    require_between("sample", request_.sample, 10, most_sample_rows);
    std::vector<MetricChoice> choices;
    for (const std::string& path : request_.models) choices.emplace_back(job, MetricSettings{path});
    require_same_bins(choices);
    const ResultFolder folder(job, request_.output, "compare");
    const std::string model_path = folder.path_to("model.h5");
    Input input(job, request_.input, model_path, choices.empty() ? nullptr : choices[0].expected_bins());
    check_sample_size(job, input);

    std::vector<NamedMetric> models;
    for (size_t i = 0; i < choices.size(); ++i) models.push_back({request_.models[i], choices[i].resolve(input)});
    const Identity identity = identity_of(input, models);
    folder.check_replacement(identity);
    Json parts{{"data", input.summary()}};
    if (models.empty()) {
      Identity of_model = input.identity();
      identify(of_model, LearnSettings(), input);
      if (!job.claim_output(model_path, of_model)) write_model(job, input, {}, of_model, model_path);
      models.push_back({"learned", MetricChoice(job, {model_path}).resolve(input)});
    }
    const std::string& shown = request_.models.empty() ? model_path : request_.models[0];
    parts["model"] = read_summary(job, shown);
    parts["model"].erase("performance");
    parts["model"]["name"] = models[0].name;

    enter_all(job, input.corpus(), models);
    const size_t rows = request_.sample ? *request_.sample : affordable_rows(input.corpus(), metrics_);
    const Comparison comparison =
        compare_metrics(job.context(), input.corpus(), input.dataset().labels(), metrics_, rows);
    parts["comparison"] = describe(comparison, metrics_, groups_);
    parts["plots"] = model_plots(job, shown);

    folder.start();
    const Json summary = folder.finish(identity, parts);
    job.say(report::standings_as_text(report::Field(summary)));
    job.say(fmt::format("Done in {:.1f} s; open {}", summary["performance"]["seconds"].get<double>(),
                        folder.path_to("report.html")));
  }

 private:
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
    if (!request_.sample) return;
    constexpr double bytes_per_value = 40;  // the sample, and the copies that scoring makes
    const RowSource& source = input.corpus().source();
    const auto per_row = bytes_per_value * static_cast<double>(divide_up(source.entries() + 1, source.rows()));
    const auto fitting = static_cast<int64_t>(static_cast<double>(job.context().memory_bytes) / per_row);
    if (!job.comm().any(std::min(*request_.sample, source.rows()) > fitting)) return;
    throw MemoryShortage(fmt::format(
        "every rank holds the whole sample, and `sample` {} does not fit; give at most {}, or more `memory`",
        *request_.sample, fitting));
  }

  Identity identity_of(Input& input, std::span<const NamedMetric> models) const {
    Identity identity = input.identity().set("the labels", input.labels_fingerprint());
    std::string fingerprints, names;
    for (const NamedMetric& model : models)
      fingerprints += (fingerprints.empty() ? "" : ", ") + metric_fingerprint(model.metric);
    for (const std::string& name : request_.fixed_metrics) names += (names.empty() ? "" : ", ") + name;
    identity.set("-m", fingerprints)
        .set("--metric", names)
        .set("--components", request_.components.value_or(default_components));
    return request_.sample ? identity.set("--sample", *request_.sample) : identity;
  }

  /// Collective. Fisher comes first, as the others are measured against it.
  void enter_all(Job& job, Corpus& corpus, std::vector<NamedMetric> models) {
    const CorpusStatistics& statistics = corpus.survey().statistics;
    const auto enter = [&](const char* group, ComparedMetric metric) {
      if (std::ranges::count(metrics_, metric.name, &ComparedMetric::name) > 0 && group != std::string("model")) return;
      groups_.emplace_back(group);
      metrics_.push_back(std::move(metric));
    };
    const uint64_t seed = job.context().seed;
    const size_t bins = corpus.source().bins();
    std::vector<std::string> names = request_.fixed_metrics;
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
    const QuietContext quiet(job.context());
    for (NamedMetric& model : models) {
      if (!is_angular(model.metric.distance) || model.metric.projection) continue;
      const bool warns_of_cap = request_.components && &model == &models[0];
      model.metric.projection = fit_projection(warns_of_cap ? job.context() : static_cast<const Context&>(quiet),
                                               corpus, model.metric, request_.components.value_or(default_components));
      const std::string name = fmt::format("{} --components {}", model.name, model.metric.projection->components());
      enter("denoised", compared_metric(name, std::move(model.metric), seed));
    }
    enter("single-cell", single_cell_recipe(job.context(), corpus));
  }

  std::vector<ComparedMetric> metrics_;
  std::vector<std::string> groups_;  // of each metric

  CompareRequest request_;
};

}  // namespace

void perform(Job& job, const CompareRequest& request) { CompareJob(request).run(job); }

}  // namespace aitch
