#include "api/mapping.hpp"

#include <nlohmann/json.hpp>

#include "api/normals.hpp"
#include "core/settings.hpp"
#include "io/bins.hpp"
#include "io/embedding_file.hpp"
#include "io/metric_file.hpp"

namespace aitch {
namespace {

class MetricMapping : public Mapping {
 public:
  MetricMapping(Job& job, const MetricSettings& settings) : choice_(job, settings) {}

  const ExpectedBins* expected_bins() const override { return choice_.expected_bins(); }
  size_t components() const override { return choice_.components(); }
  void require_curved(const std::string& purpose) const override { choice_.require_angular(purpose); }

  void prepare(Input& input) override { metric_ = choice_.resolve(input); }
  Identity identity(Input& input) const override { return choice_.identity(input, metric_); }
  Shard load(Input& input) const override { return input.corpus().load(metric_); }

  std::string name() const override { return metric_.name; }
  const Metric* metric() const override { return &metric_; }
  void add_to(ResultWriter& writer) const override { add_metric(writer, metric_); }

 private:
  MetricChoice choice_;
  Metric metric_;
};

class NormalsMapping : public Mapping {
 public:
  NormalsMapping(Job& job, const std::string& model, const EmbedSettings& embed) : job_(job) {
    settings_ = {embed.truncation.value_or(settings_.truncation), embed.sweeps.value_or(settings_.sweeps),
                 embed.standardize};
    settings_.validate();
    if (model.empty()) return;
    job.comm().agree([&] {
      const ResultReader reader(model);
      held_ = std::make_shared<const SavedEmbedding>(read_embedding(reader, model));
      saved_bins_ = read_bins(reader, model, held_->bins);
    });
  }

  InputSettings reading(InputSettings settings) const override {
    if (settings.empty_row_rule() == EmptyRows::error) {
      throw InputError("`empty_rows` does not apply to ordinary points, where zeros are a point too; leave it out");
    }
    settings.dataset.are_points = true;
    return settings;
  }
  const ExpectedBins* expected_bins() const override { return saved_bins_ ? &*saved_bins_ : nullptr; }
  size_t components() const override { return 4 * posterior_samples; }  // sparse entries, and their transpose

  Identity identity(Input& input) const override {
    Identity identity = input.identity().set("the metric", name());
    if (saved_bins_) return identity.set("the embedding", embedding_fingerprint(*held_));
    return identity.set("--truncation", settings_.truncation)
        .set("--sweeps", settings_.sweeps)
        .set("--standardize", settings_.standardize);
  }

  void fit(Input& input) override {
    if (saved_bins_) return;
    FittedEmbedding fitted = fit_embedding(job_, input, settings_);
    held_ = std::make_shared<const SavedEmbedding>(std::move(fitted.embedding), input.dataset().bins.count);
    report_ = fitted.report;
  }

  Shard load(Input& input) const override { return load_embedded(job_, input, held_->embedding); }

  std::string name() const override { return "normals"; }
  std::shared_ptr<const Embedding> embedding() const override { return {held_, &held_->embedding}; }
  void add_to(ResultWriter& writer) const override { add_embedding(writer, *held_); }

  void summarize(Json& summary) const override {
    if (!report_) return;
    summary["normals"] = {
        {"dimensions", held_->embedding.dimensions()},
        {"standardized", settings_.standardize},
        {"sweeps", settings_.sweeps},
        {"samples", posterior_samples},
        {"components", {{"least", report_->fewest}, {"median", report_->median}, {"most", report_->most}}},
        {"truncation", settings_.truncation},
        {"truncation_reached", report_->truncation_reached},
        {"r_hat", report_->r_hat},
        {"settled", report_->settled}};
  }

 private:
  Job& job_;
  NormalsSettings settings_;
  std::optional<ExpectedBins> saved_bins_;
  std::shared_ptr<const SavedEmbedding> held_;
  std::optional<ChainReport> report_;
};

}  // namespace

std::unique_ptr<Mapping> choose_mapping(Job& job, const MetricSettings& metric, const EmbedSettings& embed) {
  const std::string options = "`standardize`, `truncation` and `sweeps`";
  if (embed.kind.empty()) {
    if (embed.has_options()) throw InputError(options + " belong to `embed` normals; give it, or leave them out");
    return std::make_unique<MetricMapping>(job, metric);
  }
  require_one_of("embed", embed.kind, {"normals"});
  if (!metric.name.empty() || metric.pseudocount || metric.components) {
    throw InputError("`metric`, `pseudocount` and `components` are for histograms; leave them out with `embed`");
  }
  if (!metric.model.empty() && embed.has_options()) {
    throw InputError(options + " do not go with `model`, whose samples are already drawn; leave them out");
  }
  return std::make_unique<NormalsMapping>(job, metric.model, embed);
}

}  // namespace aitch
