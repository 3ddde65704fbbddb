#include <fmt/core.h>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "atlas/steps.hpp"
#include "classify/steps.hpp"
#include "compare/steps.hpp"
#include "contrast/contrast.hpp"
#include "index/steps.hpp"
#include "library/session_state.hpp"
#include "medoids/cluster_step.hpp"
#include "metric/learn/model_step.hpp"
#include "metric/metric_choice.hpp"
#include "neighbors/neighbors_step.hpp"
#include "present/atlas_text.hpp"
#include "present/contrast_findings.hpp"
#include "present/export/export.hpp"
#include "present/info.hpp"
#include "present/pages.hpp"
#include "present/standings.hpp"
#include "table/corpus_steps.hpp"
#include "table/memory_matrix.hpp"

namespace aitch {

namespace {

Result::State as_state(Bundle bundle) { return {std::move(bundle)}; }
Result::State as_state(Collection collection) { return {{}, std::make_shared<Collection>(std::move(collection))}; }
Result::State as_state(Result::State state) { return state; }

/// Runs `job`, which gives a value on every rank. `rows` are those that its arrays have lines for.
template <class Job>
Result make(Session::State& session, const Arguments& arguments, const Histograms& rows, const Output& output,
            Job job) {
  const auto made = std::make_shared<Result::State>();
  const auto work = [&](Store& store, size_t thread) {
    Result::State state = as_state(job(store));
    if (session.ranks) {
      state.rank = session.ranks->rank();
      state.ranks = session.ranks->size();
      if (rows.table)
        state.given_rows =
            session.ranks
                ->partition(rows.table->texts.empty() && rows.table->matrix.bins > 0 ? checked_rows(rows.table->matrix)
                                                                                     : rows.table->texts.size())
                .of(state.rank);
    }
    if (thread == 0) *made = std::move(state);
  };
  session.run(arguments, output, work, true);
  return Result(made);
}

/// Runs a job that gives no value.
void perform(Session::State& session, const Arguments& arguments, const Output& output,
             const std::function<void(Store&)>& job) {
  session.run(
      arguments, output, [&](Store& store, size_t) { job(store); }, true);
}

const Histograms& asked(const Histograms& rows, const Histograms& queries) { return queries.given() ? queries : rows; }

/// Collective. Only the root's are filled, and only if there is somewhere to write them.
Pages pages_for(const Store& store, const Collection& collection, std::span<const std::string> show = {}) {
  Pages pages;
  store.context().comm.agree([&] {
    if (store.context().comm.is_root() && !store.output().path.empty()) pages = pages_of(collection, show);
  });
  return pages;
}

/// Collective.
Collection publish(Store& store, const Collection& collection) {
  return store.publish(collection, pages_for(store, collection));
}

}  // namespace

Session::Session(const SessionSettings& settings) : state_(std::make_shared<State>(settings, nullptr)) {}

Session::Session(const SessionSettings& settings, std::shared_ptr<Transport> ranks) {
  if (settings.threads > 1) throw InputError("`threads` does not go with MPI, where each rank uses one core");
  state_ = std::make_shared<State>(settings, std::make_shared<Communicator>(std::move(ranks)));
}

const std::vector<std::string>& Session::warnings() const { return state_->warnings; }

Atlas Session::atlas(const Histograms& rows, const AtlasSettings& settings, const Output& output) {
  return Atlas(make(*state_, Arguments("atlas", rows, settings, output), rows, output, [&](Store& store) {
    Collection atlas = publish(store, make_atlas(store, rows, settings));
    const Json summary = atlas.summary();
    say_atlas(store.context().monitor, report::Field(summary));
    return atlas;
  }));
}

Answers Session::query(const SavedIndex& saved, const Histograms& rows, const QuerySettings& settings,
                       const Output& output) {
  return Answers(make(*state_, Arguments("query", Result(saved), rows, settings, output), rows, output,
                      [&](Store& store) { return answer_queries(store, saved.state(), rows, settings); }));
}

Contrast Session::contrast(const Histograms& rows, const ContrastSettings& settings, const Output& output) {
  return Contrast(make(*state_, Arguments("contrast", rows, settings, output), {}, output, [&](Store& store) {
    Collection contrast = publish(store, make_contrast(store, rows, settings));
    const Json summary = contrast.summary();
    for (const auto& sentences :
         {report::contrast_findings(report::Field(summary)), report::contrast_cautions(report::Field(summary))}) {
      for (const std::string& sentence : sentences) say_paragraph(store.context().monitor, sentence);
    }
    return contrast;
  }));
}

void Session::save(const Result& result, const std::string& path, bool force) {
  const Output output{path, force};
  // The result's own files are no inputs here, since it may be saved where it came from.
  perform(*state_, Arguments("save", result.kind(), output), output, [&](Store& store) {
    if (path.empty()) throw InputError("`output` is empty; give it a name");
    const Result::State& state = result.state();
    state.own ? store.save(*state.own) : store.save(*state.collection, pages_for(store, *state.collection));
  });
}

Result Session::open_result(const std::string& path) {
  std::optional<Result::State> opened;
  return make(*state_, Arguments("open", path), {}, {}, [&](Store& store) {
    Communicator& comm = store.context().comm;
    comm.agree([&] {
      if (state_->ranks || comm.is_root()) opened = Result::State::open(path);
    });
    return opened.value();
  });
}

void Session::export_to(const Result& result, const ExportSettings& settings, const Output& output) {
  Output sparing = output;
  sparing.spare.push_back(settings.into);
  perform(*state_, Arguments("export", result, settings, output), sparing,
          [&](Store& store) { export_result(store, result.state(), settings); });
}

void Session::report(const Result& result, const std::vector<std::string>& show, const Output& output) {
  perform(*state_, Arguments("report", result, show, output), output, [&](Store& store) {
    if (result.state().own)
      throw InputError(result.state().name() + " is a file; give the folder of a finished aitch atlas, run or compare");
    store.write_pages(pages_for(store, *result.state().collection, show));
  });
}

Model Session::learn(const Histograms& rows, const LearnSettings& settings, const Output& output) {
  return Model(make(*state_, Arguments("learn", rows, settings, output), rows, output,
                    [&](Store& store) { return learn_model(store, rows, settings); }));
}

Model Session::fixed_metric(const Histograms& rows, const std::string& name) {
  return Model(make(*state_, Arguments("fixed_metric", rows, name), rows, {},
                    [&](Store& store) { return fixed_model(store, rows, name); }));
}

Result Session::transform(const Histograms& rows, const MetricSettings& metric, const Output& output) {
  return make(*state_, Arguments("transform", rows, metric, output), rows, output,
              [&](Store& store) { return transform_rows(store, rows, metric); });
}

SavedIndex Session::saved_index(const Histograms& rows, const MetricSettings& metric, const SearchSettings& settings,
                                const Output& output) {
  return SavedIndex(make(*state_, Arguments("saved_index", rows, metric, settings, output), rows, output,
                         [&](Store& store) { return make_index(store, rows, metric, settings); }));
}

Result Session::knn(const Histograms& rows, const KnnSettings& settings, const Output& output) {
  return make(*state_, Arguments("knn", rows, settings, output), asked(rows, settings.queries), output,
              [&](Store& store) { return list_neighbors(store, rows, settings); });
}

Clusters Session::cluster(const Histograms& rows, const Model& model, const ClusterSettings& settings) {
  return medoids(rows, {.model = model}, settings).clusters();
}

Medoids Session::medoids(const Histograms& rows, const MetricSettings& metric, const ClusterSettings& settings,
                         const Output& output) {
  return Medoids(make(*state_, Arguments("cluster", rows, metric, settings, output), rows, output,
                      [&](Store& store) { return make_medoids(store, rows, metric, settings); }));
}

Medoids Session::assign(const Medoids& medoids, const Histograms& rows, const MetricSettings& metric,
                        const Output& output) {
  return Medoids(make(*state_, Arguments("assign", Result(medoids), rows, metric, output), rows, output,
                      [&](Store& store) { return assign_rows(store, medoids.state().bundle(), rows, metric); }));
}

Predictions Session::classify(const Histograms& rows, const ClassifySettings& settings, const Output& output) {
  return Predictions(
      make(*state_, Arguments("classify", rows, settings, output), asked(rows, settings.queries), output,
           [&](Store& store) { return classify_rows(store, rows, settings, !output.save.empty()).predictions; }));
}

Classifier Session::train(const Histograms& rows, const ClassifySettings& settings) {
  return Classifier(make(*state_, Arguments("train", rows, settings), rows, {},
                         [&](Store& store) { return classify_rows(store, rows, settings, true).classifier.value(); }));
}

Result Session::kernel(const Histograms& rows, const KernelSettings& settings, const Output& output) {
  return make(*state_, Arguments("kernel", rows, settings, output), asked(rows, settings.queries), output,
              [&](Store& store) { return kernel_matrix(store, rows, settings); });
}

Result Session::run(const Histograms& rows, const RunSettings& settings, const Output& output) {
  return make(*state_, Arguments("run", rows, settings, output), rows, output, [&](Store& store) {
    const Context& context = store.context();
    if (const std::optional<Collection> made = run_pipeline(store, rows, settings)) return publish(store, *made);
    Collection held = Collection::open(output.path);
    std::error_code ignored;
    if (context.comm.any(!exists(std::filesystem::path(output.path) / "report.html", ignored)))
      store.write_pages(pages_for(store, held));
    context.monitor.say(output.path + " already holds this run's results");
    return held;
  });
}

Result Session::compare(const Histograms& rows, const CompareSettings& settings, const Output& output) {
  return make(*state_, Arguments("compare", rows, settings, output), rows, output, [&](Store& store) {
    Collection comparison = publish(store, compare_on_rows(store, rows, settings));
    const Json summary = comparison.summary();
    store.context().monitor.say(report::standings_as_text(report::Field(summary)));
    return comparison;
  });
}

Result Session::convert(const Histograms& rows, const ConvertSettings& settings, const Output& output) {
  return make(*state_, Arguments("convert", rows, settings, output), {}, output,
              [&](Store& store) { return convert_rows(store, rows, settings); });
}

Result Session::synth(const SynthSettings& settings, const Output& output) {
  return make(*state_, Arguments("synth", settings, output), {}, output,
              [&](Store& store) { return synthesize_rows(store, settings); });
}

void Session::info(const Histograms& rows, const InfoSettings& settings) {
  perform(*state_, Arguments("info", rows, settings), {}, [&](Store& store) { say_info(store, rows, settings); });
}

}  // namespace aitch
