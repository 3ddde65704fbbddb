#include "metric/metric_choice.hpp"

#include "core/settings.hpp"
#include "metric/denoise.hpp"
#include "store/metric_file.hpp"
#include "table/bins.hpp"

namespace aitch {

Bins bins_of_model(const Bundle& model, const Metric& metric) {
  const std::vector<double> stated = model.number_attribute("bins");
  const bool is_stated = metric.alpha.empty() && !stated.empty() && stated[0] >= 2 && stated[0] <= max_bins;
  return read_bins(model, model.name(), is_stated ? static_cast<size_t>(stated[0]) : metric.alpha.size());
}

void MetricSettings::validate() const {
  if (model.has_value() != name.empty()) {
    throw InputError("give exactly one of `model` MODEL and `metric` NAME, such as `metric` fisher");
  }
  if (!name.empty()) require_one_of("metric", name, fixed_metric_names());
  require_between("pseudocount", pseudocount, 1e-300, 1e300);
  require_between("components", components, 2, max_components);
  if (pseudocount && (name.empty() || fixed_metric_distance(name) != Distance::aitchison)) {
    throw InputError("`pseudocount` belongs to `metric` ilr and aitchison only; leave it out");
  }
}

MetricChoice::MetricChoice(const Context& context, MetricSettings options)
    : context_(context), options_(std::move(options)) {
  options_.validate();
  if (options_.model) {
    context.comm.agree([&] {
      const Bundle& model = options_.model->state().bundle();
      bins_ = bins_of_model(model, stored_.emplace(read_metric(model)));
    });
  }
  if (options_.components) require_angular("`components`");
}

MetricChoice::MetricChoice(const Context& context, const Bundle& model, std::optional<int64_t> components)
    : MetricChoice(context, {.model = Result::State{model}.result(), .components = components}) {}

size_t MetricChoice::components() const {
  return options_.components.value_or(stored_ && stored_->projection ? stored_->projection->components() : 0);
}

std::string MetricChoice::difference_from(const Metric& earlier) const {
  const bool same_map = stored_ ? stored_->alpha == earlier.alpha && stored_->lambda == earlier.lambda
                                : options_.name == earlier.name || !is_angular(earlier.distance);
  if (!same_map || distance() != earlier.distance) {
    return earlier.name == "learned" ? "another model" : "`metric` " + earlier.name;
  }
  if (options_.pseudocount.value_or(earlier.pseudocount) != earlier.pseudocount) {
    return fmt::format("`pseudocount` {}", earlier.pseudocount);
  }
  const size_t theirs = earlier.projection ? earlier.projection->components() : 0;
  if (components() == 0 || components() == theirs) return {};
  return theirs == 0 ? "no `components`" : fmt::format("`components` {}", theirs);
}

void MetricChoice::require_angular(const std::string& purpose) const {
  if (is_angular(distance())) return;
  throw InputError(fmt::format("{} needs a metric that is an angle, and {} is not one; use a model, or `metric` fisher",
                               purpose, stored_ ? stored_->name : options_.name));
}

Identity MetricChoice::identity(Input& input, const Metric& resolved) const {
  std::string text = stored_ ? metric_fingerprint(*stored_) : options_.name;
  if (!stored_ && resolved.distance == Distance::aitchison) text += fmt::format(" + {}", resolved.pseudocount);
  if (options_.components) text += fmt::format(" in {} components", *options_.components);
  return input.identity().set("the metric", text).formerly("the metric", metric_fingerprint(resolved));
}

Metric MetricChoice::resolve(Input& input) const {
  Corpus& corpus = input.corpus();
  Metric metric = stored_
                      ? *stored_
                      : fixed_metric(options_.name, corpus.source().bins(),
                                     needs_statistics(options_.name) ? corpus.survey().statistics : CorpusStatistics(),
                                     options_.pseudocount);
  if (options_.components) metric.projection = fit_projection(context_, corpus, metric, *options_.components);
  return metric;
}

}  // namespace aitch
