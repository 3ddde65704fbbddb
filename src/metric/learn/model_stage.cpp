#include "metric/learn/model_stage.hpp"

#include <filesystem>

#include "core/settings.hpp"
#include "metric/denoise.hpp"

namespace aitch {

ModelStage::ModelStage(const Context& context, MetricSettings metric, LearnSettings learn, LearnedFor use)
    : context_(context), metric_(std::move(metric)), learn_(std::move(learn)), use_(use) {
  if (metric_.given() || metric_.pseudocount) given_.emplace(context, metric_);
  learn_.validate();
  require_between("components", metric_.components, 2, max_components);
}

Step ModelStage::plan(Store& store, Input& input) {
  Identity identity = input.identity();
  if (given_) {
    identity = given_->identity(input, resolved_.emplace(given_->resolve(input)));
  } else {
    identify(identity, learn_, input, use_);
  }
  const std::optional<Step> adopted =
      metric_.model ? store.adopt_part("model", identity, metric_.model->state().bundle()) : std::nullopt;
  return adopted ? *adopted : store.plan_part("model", identity, {.version = 2});
}

Identity ModelStage::identity_of_rows(const Step& step) const {
  Identity identity = step.identity;
  return metric_.components ? identity.set("--components", *metric_.components) : identity;
}

Bundle ModelStage::make(Input& input, const Step& step) const {
  if (step.kept) return *step.kept;
  return resolved_ ? record_metric(input, *resolved_, step) : learn_model(context_, input, learn_, step, use_);
}

Metric ModelStage::metric(Input& input, const Bundle& model) const {
  return resolved_ ? *resolved_ : MetricChoice(context_, model, metric_.components).resolve(input);
}

}  // namespace aitch
