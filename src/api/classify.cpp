#include <cmath>
#include <filesystem>
#include <numeric>

#include <nlohmann/json.hpp>

#include "api/classifier_file.hpp"
#include "api/jobs.hpp"
#include "core/settings.hpp"
#include "kernels/random.hpp"
#include "scores/vote.hpp"
#include "stages/classify/training_set.hpp"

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
size_t match_classes(Job& job, Questions& questions, const std::vector<std::string>& known) {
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
    job.monitor().warn(
        fmt::format("{} of the {} classes of {} are not among those of the training rows, such as '{}'; "
                    "their rows count as wrong",
                    unknown.size(), names.size(), questions.input.corpus().source().name(), unknown[0]));
  }
  for (int32_t& label : questions.labels) label = label < 0 ? label : renumbered[label];
  return known.size() + unknown.size();
}

Json report_training(Job& job, const Training& training, int64_t rows, int64_t landmarks) {
  const Classifier& model = training.classifier;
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
    job.say(landmarks == rows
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
  job.say(line);
  return summary;
}

class ClassifyJob {
 public:
  explicit ClassifyJob(ClassifyRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    check_options();
    job.check_output(request_.output);
    if (!request_.save.empty()) job.check_output(request_.save);
    request_.trained.empty() ? train_and_classify(job) : apply_saved(job);
  }

 private:
  void check_options() {
    require_between("holdout", request_.holdout, 1e-6, 0.999);
    require_between("penalty", request_.training.penalty, 1e-6, 1e6);
    require_between("diffusion_time", request_.training.diffusion_time, 1e-6, 1e6);
    require_between("landmarks", request_.training.landmarks, 1, max_kernel_rows);
    require_between("k", request_.k, 1, max_neighbors);
    require_between("recall", request_.recall, 0.01, 1);
    const auto refuse = [](bool given, const char* option, const std::string& cause) {
      if (given) throw InputError(fmt::format("{} {}; leave it out", option, cause));
    };
    const bool applying = !request_.trained.empty();
    const std::string settled = "does not go with `trained`, which classifies DATA just as the classifier was saved";
    refuse(applying && (request_.metric.given() || request_.metric.components || request_.metric.pseudocount),
           "a metric", settled);
    refuse(applying && request_.embed.any_given(), "`embed`, like its options,", settled);
    refuse(applying && !request_.classifier.empty(), "`classifier`", settled);
    refuse(applying && request_.holdout, "`holdout`", settled);
    refuse(applying && request_.queries.given(), "`queries`", settled);
    refuse(applying && !request_.save.empty(), "`save`", settled);
    if (!applying && request_.classifier.empty())
      request_.classifier = request_.embed.kind.empty() ? "geodesic" : "diffusion";
    if (!applying) require_one_of("classifier", request_.classifier, classifier_kinds);
    const std::string foreign = applying ? settled : "does not apply to `classifier` " + request_.classifier;
    refuse(!request_.embed.kind.empty() && request_.classifier != "diffusion", "`embed`", foreign);
    refuse(request_.training.penalty && (applying || request_.classifier == "knn"), "`penalty`", foreign);
    refuse(request_.training.diffusion_time && request_.classifier != "diffusion", "`diffusion_time`", foreign);
    refuse(request_.training.landmarks && request_.classifier != "diffusion", "`landmarks`", foreign);
    refuse(request_.k && request_.classifier != "knn", "`k`", foreign);
    refuse(request_.recall && request_.classifier != "knn", "`recall`", foreign);
    request_.training.kind = request_.classifier;
    if ((request_.queries.given() && request_.holdout) ||
        (!applying && !request_.queries.given() && !request_.holdout && request_.save.empty())) {
      throw InputError("give one of `queries` and `holdout`; or `save` alone, to train on all of DATA; or `trained`");
    }
    if (std::filesystem::path(request_.save).lexically_normal() ==
            std::filesystem::path(request_.output).lexically_normal() &&
        !request_.save.empty()) {
      throw InputError("`save` and `output` name the same file; give the classifier its own");
    }
  }

  void apply_saved(Job& job) {
    EmbedSettings embed;
    job.comm().agree([&] {
      if (ResultReader(request_.trained, "classifier").text_attribute("metric") == "normals") embed.kind = "normals";
    });
    const std::unique_ptr<Mapping> mapping = choose_mapping(job, {request_.trained}, embed);
    Input input(job, mapping->reading(request_.input), request_.output, mapping->expected_bins());
    mapping->prepare(input);
    const Shard shard = mapping->load(input);
    TrainedClassifier trained = read_classifier(job.comm(), request_.trained, *mapping, shard);
    const Identity identity = mapping->identity(input).set("--trained", classifier_fingerprint(job.comm(), trained));
    job.claim_output(request_.output, identity);
    job.say(fmt::format("Classifier: {}, from {}", trained.kind, request_.trained));
    write_predictions(job, input, *mapping, trained, {input, shard, input.filled_labels(), "labelled rows"}, identity,
                      {{"data", input.summary()}, {"metric", mapping->name()}, {"classifier", trained.kind}});
  }

  void train_and_classify(Job& job) {
    const std::unique_ptr<Mapping> mapping = choose_mapping(job, request_.metric, request_.embed);
    if (request_.classifier != "knn") mapping->require_curved("`classifier` " + request_.classifier);
    const InputSettings reading = mapping->reading(request_.input);
    Input input(job, reading, request_.output, mapping->expected_bins());
    std::optional<Input> queries;
    if (request_.queries.given())
      queries.emplace(job, request_.queries.sharing(reading), request_.output, &input.dataset().bins);
    const int64_t rows = count_training_rows(job, input);
    TrainedClassifier trained{request_.classifier, input.dataset().columns[0].categories};
    const size_t classes = trained.class_names.size();
    trained.search = {static_cast<size_t>(request_.k.value_or(scoring_neighbors)),
                      request_.recall.value_or(SearchSettings().recall)};
    const RowSource& source = input.corpus().source();
    require_memory(job.context(),
                   request_.classifier == "knn"
                       ? knn_memory(source, queries ? &queries->corpus().source() : &source, trained.search.k,
                                    mapping->components())
                       : training_memory(source, mapping->components(), rows, classes, request_.training),
                   "classify");

    mapping->prepare(input);
    Identity identity = identify(input, *mapping, trained.search);
    if (queries) identity.set("--queries", queries->fingerprint());
    if (!request_.save.empty()) job.claim_output(request_.save, identity);
    job.claim_output(request_.output, identity);
    mapping->fit(input);
    const Shard shard = mapping->load(input);
    request_.training.embedding = mapping->embedding();

    std::vector<int32_t> labels = input.filled_labels(), held_labels(labels.size(), -1);
    for (size_t row = 0; row < labels.size(); ++row) {
      const int64_t number = shard.row_numbers[row];
      if (is_held_out(job, number)) {
        std::swap(labels[row], held_labels[row]);
        holdout_rows_.push_back(number);
      } else if (labels[row] >= 0 && request_.classifier != "knn" && is_validation_row(job.context().seed, number)) {
        validation_rows_.push_back(number);
      }
    }
    job.say(fmt::format("Classifier: {}, trained on {} rows of {} classes", request_.classifier, rows, classes));
    Json summary{{"data", input.summary()}, {"metric", mapping->name()}, {"classifier", request_.classifier}};
    mapping->summarize(summary);
    if (request_.classifier == "knn") {
      check_neighbor_count(trained.search.k, rows, false);
      trained.voters = select_voters(job.comm(), shard, labels);
      summary["training"] = {{"rows", rows}, {"neighbors", trained.search.k}};
    } else {
      Training training = train_classifier(job.context(), shard, labels, classes, request_.training);
      summary["training"] = report_training(job, training, rows, request_.training.landmarks_among(rows));
      trained.model = std::move(training.classifier);
    }
    if (!request_.save.empty()) write_classifier(job, input, *mapping, trained, identity, summary, request_.save);

    if (!queries)
      return write_predictions(job, input, *mapping, trained, {input, shard, held_labels, "held-out rows"}, identity,
                               summary);
    const Shard asked = mapping->load(*queries);
    summary["queries"] = queries->summary();
    write_predictions(job, input, *mapping, trained, {*queries, asked, queries->filled_labels(), "labelled queries"},
                      identity, summary);
  }

  bool is_held_out(const Job& job, int64_t row_number) const {
    return request_.holdout &&
           row_lottery(random_key(job.context().seed, "classify.holdout"), row_number) < *request_.holdout;
  }

  /// Collective. Refuses labels that cannot train a classifier.
  int64_t count_training_rows(Job& job, Input& input) const {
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
      if (dataset.labels()[i] >= 0 && !is_held_out(job, number) && !std::ranges::binary_search(empty, number))
        ++sizes[dataset.labels()[i]];
    }
    job.comm().sum_in_place(sizes);
    const int64_t rows = std::reduce(sizes.begin(), sizes.end());
    if (std::ranges::max(sizes) == rows) {
      throw InputError(
          fmt::format("the {} labelled training rows of {} are of fewer than two classes; check `labels`{}", rows, name,
                      request_.holdout ? ", or lower `holdout`" : ""));
    }
    return rows;
  }

  Identity identify(Input& input, const Mapping& mapping, const SearchSettings& search) const {
    Identity identity = mapping.identity(input);
    identity.set("the labels", input.labels_fingerprint()).set("--classifier", request_.classifier);
    if (request_.classifier == "knn") identity.set("-k", search.k).set("--recall", search.recall);
    if (request_.holdout) identity.set("--holdout", *request_.holdout);
    if (request_.training.penalty) identity.set("--penalty", *request_.training.penalty);
    if (request_.training.diffusion_time) identity.set("--diffusion-time", *request_.training.diffusion_time);
    if (request_.training.landmarks) identity.set("--landmarks", *request_.training.landmarks);
    return identity;
  }

  void write_predictions(Job& job, Input& input, const Mapping& mapping, TrainedClassifier& trained,
                         Questions questions, const Identity& identity, Json summary) const {
    const size_t classes = trained.class_names.size();
    Predictions predictions;
    {
      const auto phase = job.monitor().phase("predict");
      const Points& points = questions.shard.points;
      const auto show = [&](size_t done) {
        job.monitor().progress("classifying", static_cast<double>(done), static_cast<double>(points.size()));
      };
      predictions = trained.kind == "knn"
                        ? vote(job.context(), trained.voters, classes, questions.shard, trained.search)
                        : predict(trained.model, points, show);
    }
    const size_t all_classes = match_classes(job, questions, trained.class_names);
    const ClassificationScores scores =
        score_predictions(job.comm(), questions.labels, predictions.labels, all_classes);
    if (scores.rows > 0) {
      summary["accuracy"] = {{"mean", scores.accuracy}, {"error", scores.error}, {"rows", scores.rows}};
      summary["macro_f1"] = scores.macro_f1;
      job.say(fmt::format("  accuracy {:.1f}% ± {:.1f} and macro-F1 {:.3f} on {} {}", 100 * scores.accuracy,
                          100 * scores.error, scores.macro_f1, scores.rows, questions.description));
    } else if (request_.holdout) {
      job.monitor().warn("no labelled row was held out, so there is no score; raise `holdout`");
    }

    predictions.labels = questions.input.with_empty_rows<int32_t>(predictions.labels, 1, -1);
    predictions.scores = questions.input.with_empty_rows<float>(predictions.scores, classes, NAN);
    ResultWriter writer(job.comm(), request_.output, job.provenance("predictions", identity));
    writer.add_sharded<int32_t>("labels", predictions.labels);
    writer.add_sharded<float>("scores", predictions.scores, classes);
    writer.add_replicated_names("class_names", trained.class_names);
    if (request_.holdout) writer.add_sharded<int64_t>("holdout_rows", holdout_rows_);
    if (request_.trained.empty() && request_.classifier != "knn")
      writer.add_sharded<int64_t>("validation_rows", validation_rows_);
    mapping.add_to(writer);
    input.describe_rows(writer);
    if (&questions.input != &input) questions.input.describe_queries(writer);
    job.commit(writer, summary);
  }

  std::vector<int64_t> holdout_rows_, validation_rows_;  // of this rank, by row number

  ClassifyRequest request_;
};

}  // namespace

void perform(Job& job, const ClassifyRequest& request) { ClassifyJob(request).run(job); }

}  // namespace aitch
