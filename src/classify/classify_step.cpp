#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "classify/classifier_file.hpp"
#include "classify/steps.hpp"
#include "classify/training_set.hpp"
#include "core/settings.hpp"
#include "kernels/random.hpp"
#include "scores/vote.hpp"

namespace aitch {
namespace {

/// The rows to classify, and the labels to judge the result by, if any.
struct Questions {
  Input& input;
  const Shard& shard;
  std::vector<int32_t> labels;  // in the input's own numbering
  const char* description;
};

/// Renumbers the labels of `questions` as the classifier's, by name; classes that it never saw come after its own.
/// Returns how many classes there are then.
size_t match_classes(const Context& context, Questions& questions, const std::vector<std::string>& known) {
  std::map<std::string, int32_t> numbers;
  for (size_t c = 0; c < known.size(); ++c) numbers.emplace(known[c], c);
  std::vector<int32_t> renumbered;
  std::vector<std::string> unknown;
  const std::span names = questions.input.dataset().class_names();
  for (size_t c = 0; c < names.size(); ++c) {
    const auto match = numbers.find(names[c]);
    renumbered.push_back(static_cast<int32_t>(std::ranges::equal(names, known) ? c
                                              : match != numbers.end()         ? match->second
                                                                               : known.size() + unknown.size()));
    if (match == numbers.end()) unknown.push_back(names[c]);
  }
  if (!unknown.empty()) {
    context.monitor.warn(
        fmt::format("{} of the {} classes of {} are not among those of the training rows, such as '{}'; "
                    "their rows count as wrong",
                    unknown.size(), names.size(), questions.input.corpus().source().name(), unknown[0]));
  }
  for (int32_t& label : questions.labels) label = label < 0 ? label : renumbered[label];
  return known.size() + unknown.size();
}

Json report_training(const Context& context, const Training& training, int64_t rows, int64_t landmarks) {
  const DecisionFunction& model = training.classifier;
  Json summary{{"rows", rows},
               {"penalty", training.penalty},
               {"validation_rows", training.validation_rows},
               {"trials", Json::array()}};
  std::string line = fmt::format("  penalty {}", training.penalty);
  if (landmarks > 0) {
    summary.update({{"diffusion_time", model.diffusion_time},
                    {"landmarks", landmarks},
                    {"kept_landmarks", model.landmarks.size()}});
    line += fmt::format(", diffusion time {:.3g}", model.diffusion_time);
    context.monitor.say(
        landmarks == rows
            ? fmt::format("  the kernel is on all rows, of which {} are support vectors", model.landmarks.size())
            : fmt::format("  the kernel is on {} landmarks, beside the linear features", landmarks));
  }
  double best = 0;
  for (const TrainingTrial& trial : training.trials) {
    summary["trials"].push_back({{"penalty", trial.penalty}, {"accuracy", trial.accuracy}});
    if (landmarks > 0) summary["trials"].back()["diffusion_time"] = trial.diffusion_time;
    best = std::max(best, trial.accuracy);
  }
  if (!training.trials.empty() && training.validation_rows > 0) {
    line += fmt::format(": the best of {} settings, with {:.1f}% on {} validation rows", training.trials.size(),
                        100 * best, training.validation_rows);
  }
  context.monitor.say(line);
  return summary;
}

class ClassifyJob {
 public:
  ClassifyJob(Store& store, const Histograms& rows, ClassifySettings settings, bool wanted)
      : store_(store), rows_(rows), settings_(std::move(settings)), wanted_(wanted) {}

  Classification run() {
    check_options();
    store_.claim();
    if (!settings_.trained) return train_and_classify(store_.context());
    return {apply_saved(store_.context(), *settings_.trained)};
  }

 private:
  void check_options() {
    require_between("holdout", settings_.holdout, 1e-6, 0.999);
    require_between("penalty", settings_.penalty, 1e-6, 1e6);
    require_between("diffusion_time", settings_.diffusion_time, 1e-6, 1e6);
    require_between("landmarks", settings_.landmarks, 1, max_kernel_rows);
    require_between("k", settings_.k, 1, max_neighbors);
    require_between("recall", settings_.recall, 0.01, 1);
    const auto refuse = [](bool given, const char* option, const std::string& cause) {
      if (given) throw InputError(fmt::format("{} {}; leave it out", option, cause));
    };
    const bool applying = settings_.trained.has_value();
    const std::string settled = "does not go with `trained`, which classifies DATA just as the classifier was saved";
    refuse(applying && (settings_.metric.given() || settings_.metric.components || settings_.metric.pseudocount),
           "a metric", settled);
    const EmbedSettings& embed = settings_.embed;
    refuse(applying && (!embed.kind.empty() || embed.standardize || embed.truncation || embed.sweeps),
           "`embed`, like its options,", settled);
    refuse(applying && !settings_.classifier.empty(), "`classifier`", settled);
    refuse(applying && settings_.holdout, "`holdout`", settled);
    refuse(applying && settings_.queries.given(), "`queries`", settled);
    refuse(applying && wanted_, "`save`", settled);
    if (!applying && settings_.classifier.empty())
      settings_.classifier = settings_.embed.kind.empty() ? "geodesic" : "diffusion";
    if (!applying) require_one_of("classifier", settings_.classifier, classifier_kinds);
    const std::string foreign = applying ? settled : "does not apply to `classifier` " + settings_.classifier;
    refuse(!settings_.embed.kind.empty() && settings_.classifier != "diffusion", "`embed`", foreign);
    refuse(settings_.penalty && (applying || settings_.classifier == "knn"), "`penalty`", foreign);
    refuse(settings_.diffusion_time && settings_.classifier != "diffusion", "`diffusion_time`", foreign);
    refuse(settings_.landmarks && settings_.classifier != "diffusion", "`landmarks`", foreign);
    refuse(settings_.k && settings_.classifier != "knn", "`k`", foreign);
    refuse(settings_.recall && settings_.classifier != "knn", "`recall`", foreign);
    training_ = {settings_.classifier, settings_.penalty, settings_.diffusion_time, settings_.landmarks};
    if ((settings_.queries.given() && settings_.holdout) ||
        (!applying && !settings_.queries.given() && !settings_.holdout && !wanted_)) {
      throw InputError("give one of `queries` and `holdout`; or `save` alone, to train on all of DATA; or `trained`");
    }
  }

  Bundle apply_saved(const Context& context, const Result& classifier) {
    const Bundle saved = classifier.state().bundle().of_kind("classifier").gathered(context.comm, context.memory_bytes);
    const EmbedSettings embed{saved.text_attribute("metric") == "normals" ? "normals" : ""};
    const std::unique_ptr<Mapping> mapping = choose_mapping(context, {.model = classifier}, embed);
    Input input(store_, rows_, mapping->needs());
    mapping->prepare(input);
    const Shard shard = mapping->load(input);
    TrainedClassifier trained = read_classifier(context.comm, saved, *mapping, shard);
    const Step step =
        store_.plan(mapping->identity(input).set("--trained", classifier_fingerprint(context.comm, trained)));
    context.monitor.say(fmt::format("Classifier: {}, from {}", trained.kind, saved.name()));
    return predict_rows(context, input, *mapping, trained, {input, shard, input.filled_labels(), "labelled rows"}, step,
                        {{"data", input.summary()}, {"metric", mapping->name()}, {"classifier", trained.kind}});
  }

  Classification train_and_classify(const Context& context) {
    const std::unique_ptr<Mapping> mapping = choose_mapping(context, settings_.metric, settings_.embed);
    if (settings_.classifier != "knn") mapping->require_curved("`classifier` " + settings_.classifier);
    Input input(store_, rows_, mapping->needs());
    const std::unique_ptr<Input> queries = input.open_queries(store_, settings_.queries);

    const int64_t rows = count_training_rows(context, input);
    TrainedClassifier trained{settings_.classifier, input.dataset().columns[0].categories};
    const size_t classes = trained.class_names.size();
    trained.search = {static_cast<size_t>(settings_.k.value_or(scoring_neighbors)),
                      settings_.recall.value_or(SearchSettings().recall)};
    const RowSource& source = input.corpus().source();
    require_memory(context,
                   settings_.classifier == "knn"
                       ? knn_memory(source, queries ? &queries->corpus().source() : &source, trained.search.k,
                                    mapping->components())
                       : training_memory(source, mapping->components(), rows, classes, training_),
                   "classify");

    mapping->prepare(input);
    Identity identity = identify(input, *mapping, trained.search);
    if (queries) identity.set("--queries", queries->fingerprint());
    Step saving = store_.plan_saved(identity);
    saving.shares_checkpoints = true;
    const Step step = store_.plan(identity);

    mapping->fit(input);
    const Shard shard = mapping->load(input);
    training_.embedding = mapping->embedding();

    std::vector<int32_t> labels = input.filled_labels(), held_labels(labels.size(), -1);
    for (size_t row = 0; row < labels.size(); ++row) {
      const int64_t number = shard.row_numbers[row];
      if (is_held_out(context, number)) {
        std::swap(labels[row], held_labels[row]);
        holdout_rows_.push_back(number);
      } else if (labels[row] >= 0 && settings_.classifier != "knn" && is_validation_row(context.seed, number)) {
        validation_rows_.push_back(number);
      }
    }
    context.monitor.say(
        fmt::format("Classifier: {}, trained on {} rows of {} classes", settings_.classifier, rows, classes));
    Json summary{{"data", input.summary()}, {"metric", mapping->name()}, {"classifier", settings_.classifier}};
    mapping->summarize(summary);
    if (settings_.classifier == "knn") {
      check_neighbor_count(trained.search.k, rows, false);
      trained.voters = select_voters(context.comm, shard, labels);
      summary["training"] = {{"rows", rows}, {"neighbors", trained.search.k}};
    } else {
      Training training = train_classifier(context, shard, labels, classes, training_);
      summary["training"] = report_training(context, training, rows, training_.landmarks_among(rows));
      trained.model = std::move(training.classifier);
    }
    std::optional<Bundle> classifier;
    if (wanted_) classifier = record_classifier(context, input, *mapping, trained, summary, saving);
    const Shard asked = queries ? mapping->load(*queries) : Shard();
    if (queries) summary["queries"] = queries->summary();
    const Questions questions = queries ? Questions{*queries, asked, queries->filled_labels(), "labelled queries"}
                                        : Questions{input, shard, held_labels, "held-out rows"};
    return {predict_rows(context, input, *mapping, trained, questions, step, summary), classifier};
  }

  bool is_held_out(const Context& context, int64_t row_number) const {
    return settings_.holdout &&
           row_lottery(random_key(context.seed, "classify.holdout"), row_number) < *settings_.holdout;
  }

  /// Collective. Refuses labels that cannot train a classifier.
  int64_t count_training_rows(const Context& context, Input& input) const {
    const Dataset& dataset = input.dataset();
    const std::string name = dataset.source->name();
    if (!dataset.has_labels()) throw InputError(name + " has no labels to train on; give `labels` or `labels_file`");
    if (dataset.class_names().size() > max_classes) {
      throw InputError(
          fmt::format("{} has {} classes, and classify takes up to {}; check that `labels` names classes, not samples",
                      name, dataset.class_names().size(), max_classes));
    }
    const std::vector<int64_t>& empty = input.corpus().survey().my_empty_rows;
    std::vector<int64_t> sizes(dataset.class_names().size());
    for (size_t i = 0; i < dataset.labels().size(); ++i) {
      const int64_t number = input.corpus().my_rows().first + static_cast<int64_t>(i);
      if (dataset.labels()[i] >= 0 && !is_held_out(context, number) && !std::ranges::binary_search(empty, number))
        ++sizes[dataset.labels()[i]];
    }
    context.comm.sum_in_place(sizes);
    const int64_t rows = std::reduce(sizes.begin(), sizes.end());
    if (std::ranges::max(sizes) == rows) {
      throw InputError(
          fmt::format("the {} labelled training rows of {} are of fewer than two classes; check `labels`{}", rows, name,
                      settings_.holdout ? ", or lower `holdout`" : ""));
    }
    return rows;
  }

  Identity identify(Input& input, const Mapping& mapping, const SearchSettings& search) const {
    Identity identity = mapping.identity(input);
    identity.set("the labels", input.labels_fingerprint()).set("--classifier", settings_.classifier);
    if (settings_.classifier == "knn") identity.set("-k", search.k).set("--recall", search.recall);
    if (settings_.holdout) identity.set("--holdout", *settings_.holdout);
    if (settings_.penalty) identity.set("--penalty", *settings_.penalty);
    if (settings_.diffusion_time) identity.set("--diffusion-time", *settings_.diffusion_time);
    if (settings_.landmarks) identity.set("--landmarks", *settings_.landmarks);
    return identity;
  }

  Bundle predict_rows(const Context& context, Input& input, const Mapping& mapping, TrainedClassifier& trained,
                      Questions questions, const Step& step, Json summary) const {
    const size_t classes = trained.class_names.size();
    PredictedRows predictions;
    {
      const auto phase = context.monitor.phase("predict");
      const Points& points = questions.shard.points;
      const auto show = [&](size_t done) {
        context.monitor.progress("classifying", static_cast<double>(done), static_cast<double>(points.size()));
      };
      predictions = trained.kind == "knn" ? vote(context, trained.voters, classes, questions.shard, trained.search)
                                          : predict(trained.model, points, show);
    }
    const size_t all_classes = match_classes(context, questions, trained.class_names);
    const ClassificationScores scores =
        score_predictions(context.comm, questions.labels, predictions.labels, all_classes);
    if (scores.rows > 0) {
      summary["accuracy"] = {{"mean", scores.accuracy}, {"error", scores.error}, {"rows", scores.rows}};
      summary["macro_f1"] = scores.macro_f1;
      context.monitor.say(fmt::format("  accuracy {:.1f}% ± {:.1f} and macro-F1 {:.3f} on {} {}", 100 * scores.accuracy,
                                      100 * scores.error, scores.macro_f1, scores.rows, questions.description));
    } else if (settings_.holdout) {
      context.monitor.warn("no labelled row was held out, so there is no score; raise `holdout`");
    }

    predictions.labels = questions.input.with_empty_rows<int32_t>(predictions.labels, 1, -1);
    predictions.scores = questions.input.with_empty_rows<float>(predictions.scores, classes, NAN);
    BundleWriter writer = step.writer("predictions");
    writer.add_sharded<int32_t>("labels", predictions.labels);
    writer.add_sharded<float>("scores", predictions.scores, classes);
    writer.add_replicated_names("class_names", trained.class_names);
    if (settings_.holdout) writer.add_sharded<int64_t>("holdout_rows", holdout_rows_);
    if (!settings_.trained && settings_.classifier != "knn")
      writer.add_sharded<int64_t>("validation_rows", validation_rows_);
    mapping.add_to(writer);
    input.describe_rows(writer);
    if (&questions.input != &input) questions.input.describe_queries(writer);
    return step.commit(writer, summary);
  }

  std::vector<int64_t> holdout_rows_, validation_rows_;  // of this rank, by row number

  Store& store_;
  const Histograms& rows_;
  ClassifySettings settings_;
  bool wanted_;
  TrainingSettings training_;
};

}  // namespace

Classification classify_rows(Store& store, const Histograms& rows, const ClassifySettings& settings, bool wanted) {
  return ClassifyJob(store, rows, settings, wanted).run();
}

}  // namespace aitch
