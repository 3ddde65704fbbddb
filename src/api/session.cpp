#include "api/knn.hpp"
#include "api/learn.hpp"
#include "api/metric_choice.hpp"
#include "api/model_state.hpp"
#include "api/session_state.hpp"
#include "parallel/threads.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

/// The threads' parts of one array of a result, in order.
template <class Result, class T>
std::vector<T> joined(std::vector<Result>& parts, std::vector<T> Result::*array) {
  std::vector<T> all = std::move(parts[0].*array);
  for (Result& part : std::span(parts).subspan(1)) all.insert(all.end(), (part.*array).begin(), (part.*array).end());
  return all;
}

}  // namespace

void Session::State::run(const std::function<void(Job&, size_t)>& work) {
  const auto as_job = [&](Communicator& comm) {
    Job job(comm, settings, nullptr);
    const size_t thread = ranks ? 0 : comm.rank();
    work(job, thread);
    if (thread == 0) warnings = job.monitor().warnings();
  };
  ranks ? as_job(*ranks) : run_on_threads(static_cast<int>(threads()), as_job);
}

struct NeighborIndex::State {
  struct Part {
    std::optional<Index> index;
    RowLayout layout;
  };

  Neighbors search(const Histograms::State* queries) {
    std::vector<Neighbors> found(parts.size());
    session->run([&](Job& job, size_t thread) {
      Index& index = *parts[thread].index;  // NOLINT(bugprone-unchecked-optional-access): Session::index fills all
      Shard asked;
      RowLayout layout = parts[thread].layout;
      if (queries != nullptr) {
        Input input = queries->open(job, bins);
        asked = input.corpus().load(*metric);
        layout = input.layout();
      }
      const SearchResult result = index.search(job.context(), queries == nullptr ? nullptr : &asked);
      found[thread] = to_rows(job.comm(), result.neighbors, index.corpus(), layout);
    });
    return {found[0].k, joined(found, &Neighbors::indices), joined(found, &Neighbors::distances)};
  }

  std::shared_ptr<Session::State> session;
  std::shared_ptr<const Metric> metric;  // keeps its model, and so `bins`, alive
  const ExpectedBins* bins;
  std::vector<Part> parts;  // one for each thread
};

Neighbors NeighborIndex::search() { return state_->search(nullptr); }

Neighbors NeighborIndex::search(const Histograms& queries) { return state_->search(queries.state_.get()); }

Session::Session(const SessionSettings& settings) : state_(std::make_shared<State>()) {
  JobSettings& job = state_->settings;
  job.seed = settings.seed;
  if (settings.memory > 0) job.memory = std::to_string(settings.memory);
  if (settings.threads != 0) job.threads = settings.threads;
  job.threads = threads_for(job);
}

const std::vector<std::string>& Session::warnings() const { return state_->warnings; }

Model Session::learn(const Histograms& rows, const LearnSettings& settings) {
  std::shared_ptr<const Model::State> model;
  state_->run([&](Job& job, size_t thread) {
    Input input = rows.state_->open(job);
    Metric metric = learn_metric(job, input, settings);
    if (thread == 0) model = std::make_shared<const Model::State>(std::move(metric), input.dataset().bins);
  });
  return Model(model);
}

Model Session::fixed_metric(const Histograms& rows, const std::string& name) {
  std::shared_ptr<const Model::State> model;
  state_->run([&](Job& job, size_t thread) {
    const MetricChoice choice(job, {.name = name});
    Input input = rows.state_->open(job);
    Metric metric = choice.resolve(input);
    if (thread == 0) model = std::make_shared<const Model::State>(std::move(metric), input.dataset().bins);
  });
  return Model(model);
}

NeighborIndex Session::index(const Histograms& rows, const Model& model, const SearchSettings& settings) {
  const Metric& metric = model.state_->metric;
  check_search(settings, metric.distance);
  NeighborIndex made;
  made.state_ = std::make_shared<NeighborIndex::State>(
      NeighborIndex::State{state_, {model.state_, &metric}, &model.state_->bins});
  made.state_->parts.resize(state_->threads());
  state_->run([&](Job& job, size_t thread) {
    Input input = rows.state_->open(job, &model.state_->bins);
    require_memory(job.context(), knn_memory(input.corpus().source(), nullptr, settings.k, metric.components()),
                   "an index");
    NeighborIndex::State::Part& part = made.state_->parts[thread];
    part.index.emplace(job.context(), input.corpus().load(metric), settings).build(job.context(), nullptr);
    part.layout = input.layout();
  });
  return made;
}

Clusters Session::cluster(const Histograms& rows, const Model& model, const ClusterSettings& settings) {
  const Metric& metric = model.state_->metric;
  settings.validate();
  std::vector<Clusters> parts(state_->threads());
  state_->run([&](Job& job, size_t thread) {
    Input input = rows.state_->open(job, &model.state_->bins);
    const size_t most = settings.most_clusters.value_or(settings.clusters);
    require_memory(job.context(), cluster_memory(input.corpus().source(), most, metric.components()), "clustering");
    const Shard shard = input.corpus().load(metric);
    const Clustering found = find_clusters(job.context(), shard, settings);
    parts[thread] = {to_row_numbers(job.comm(), shard, found.medoids),
                     input.with_empty_rows<int32_t>(found.assignment.clusters, 1, -1),
                     input.with_empty_rows<float>(found.assignment.distances, 1, NAN)};
  });
  return {parts[0].medoids, joined(parts, &Clusters::assignments), joined(parts, &Clusters::distances)};
}

}  // namespace aitch
