#include "classify/mapping.hpp"

#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "normals/embedding_file.hpp"
#include "normals/fitting.hpp"
#include "store/metric_file.hpp"
#include "table/bins.hpp"

namespace aitch {
namespace {

class MetricMapping : public Mapping {
 public:
  MetricMapping(const Context& context, const MetricSettings& settings) : choice_(context, settings) {}

  InputNeeds needs() const override { return {choice_.expected_bins()}; }
  size_t components() const override { return choice_.components(); }
  void require_curved(const std::string& purpose) const override { choice_.require_angular(purpose); }

  void prepare(Input& input) override { metric_ = choice_.resolve(input); }
  Identity identity(Input& input) const override { return choice_.identity(input, metric_); }
  Shard load(Input& input) const override { return input.corpus().load(metric_); }

  std::string name() const override { return metric_.name; }
  const Metric* metric() const override { return &metric_; }
  void add_to(BundleWriter& writer) const override { add_metric(writer, metric_); }

 private:
  MetricChoice choice_;
  Metric metric_;
};

class NormalsMapping : public Mapping {
 public:
  NormalsMapping(const Context& context, const std::optional<Result>& model, const EmbedSettings& embed)
      : context_(context) {
    settings_ = {embed.truncation.value_or(settings_.truncation), embed.sweeps.value_or(settings_.sweeps),
                 embed.standardize};
    settings_.validate();
    if (!model) return;
    context.comm.agree([&] {
      const Bundle& reader = model->state().bundle();
      held_ = std::make_shared<const SavedEmbedding>(read_embedding(reader));
      saved_bins_ = read_bins(reader, reader.name(), held_->bins);
    });
  }

  InputNeeds needs() const override { return {saved_bins_ ? &*saved_bins_ : nullptr, true}; }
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
    FittedEmbedding fitted = fit_embedding(context_, input, settings_);
    held_ = std::make_shared<const SavedEmbedding>(std::move(fitted.embedding), input.dataset().bins.count);
    report_ = fitted.report;
  }

  Shard load(Input& input) const override { return load_embedded(context_, input, held_->embedding); }

  std::string name() const override { return "normals"; }
  std::shared_ptr<const Embedding> embedding() const override { return {held_, &held_->embedding}; }
  void add_to(BundleWriter& writer) const override { add_embedding(writer, *held_); }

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
  Context context_;
  NormalsSettings settings_;
  std::optional<Bins> saved_bins_;
  std::shared_ptr<const SavedEmbedding> held_;
  std::optional<ChainReport> report_;
};

}  // namespace

std::unique_ptr<Mapping> choose_mapping(const Context& context, const MetricSettings& metric,
                                        const EmbedSettings& embed) {
  const std::string options = "`standardize`, `truncation` and `sweeps`";
  const bool has_options = embed.standardize || embed.truncation || embed.sweeps;
  if (embed.kind.empty()) {
    if (has_options) throw InputError(options + " belong to `embed` normals; give it, or leave them out");
    return std::make_unique<MetricMapping>(context, metric);
  }
  require_one_of("embed", embed.kind, {"normals"});
  if (!metric.name.empty() || metric.pseudocount || metric.components) {
    throw InputError("`metric`, `pseudocount` and `components` are for histograms; leave them out with `embed`");
  }
  if (metric.model && has_options) {
    throw InputError(options + " do not go with `model`, whose samples are already drawn; leave them out");
  }
  return std::make_unique<NormalsMapping>(context, metric.model, embed);
}

}  // namespace aitch
