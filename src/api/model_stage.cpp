#include "api/model_stage.hpp"

#include <filesystem>

#include "core/settings.hpp"
#include "stages/denoise.hpp"

namespace aitch {

ModelStage::ModelStage(Job& job, MetricSettings metric, LearnSettings learn, LearnedFor use)
    : job_(job), metric_(std::move(metric)), learn_(std::move(learn)), use_(use) {
  if (metric_.given() || metric_.pseudocount) given_.emplace(job, metric_);
  learn_.validate();
  require_between("components", metric_.components, 2, max_components);
}

Output ModelStage::plan(Input& input, const std::string& path) {
  std::error_code ignored;
  Output model{path, input.identity(), job_.comm().any(std::filesystem::equivalent(metric_.model, path, ignored))};
  if (given_) {
    resolved_ = given_->resolve(input);
    model.identity = given_->identity(input, *resolved_);
  } else {
    identify(model.identity, learn_, input, use_);
  }
  return model;
}

Identity ModelStage::identity_of_rows(const Output& model) const {
  Identity identity = model.identity;
  return metric_.components ? identity.set("--components", *metric_.components) : identity;
}

Metric ModelStage::produce(Input& input, const Output& model) {
  if (!model.finished && resolved_) write_given_metric(job_, input, *resolved_, model.identity, model.path);
  if (!model.finished && !resolved_) write_model(job_, input, learn_, model.identity, model.path, use_);
  return resolved_ ? *resolved_ : MetricChoice(job_, {model.path, {}, {}, metric_.components}).resolve(input);
}

}  // namespace aitch
