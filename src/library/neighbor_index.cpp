#include "library/session_state.hpp"
#include "metric/metric_choice.hpp"
#include "neighbors/neighbors_step.hpp"
#include "table/memory_needs.hpp"

namespace aitch {

struct NeighborIndex::State {
  struct Part {
    std::optional<Index> index;
    RowLayout layout;
  };

  Neighbors search(const Histograms& queries) {
    std::vector<Neighbors> found(parts.size());
    session->run(Arguments("search", queries), {}, [&](Store& store, size_t thread) {
      Index& index = parts[thread].index.value();
      Shard asked;
      RowLayout layout = parts[thread].layout;
      if (queries.given()) {
        Input input(store, queries, {&bins});
        asked = input.corpus().load(metric);
        layout = input.layout();
      }
      const SearchResult result = index.search(store.context(), queries.given() ? &asked : nullptr);
      found[thread] = to_rows(store.context().comm, result.neighbors, index.corpus(), layout);
    });
    Neighbors all = std::move(found[0]);
    for (const Neighbors& part : std::span(found).subspan(1)) {
      all.indices.insert(all.indices.end(), part.indices.begin(), part.indices.end());
      all.distances.insert(all.distances.end(), part.distances.begin(), part.distances.end());
    }
    return all;
  }

  std::shared_ptr<Session::State> session;
  std::vector<Part> parts;  // one for each thread
  Metric metric;
  Bins bins;
};

Neighbors NeighborIndex::search() { return state_->search({}); }
Neighbors NeighborIndex::search(const Histograms& queries) { return state_->search(queries); }

NeighborIndex Session::index(const Histograms& rows, const Model& model, const SearchSettings& settings) {
  NeighborIndex made;
  made.state_ = std::make_shared<NeighborIndex::State>(NeighborIndex::State{state_});
  made.state_->parts.resize(state_->threads);
  state_->run(Arguments("index", rows, Result(model), settings), {}, [&](Store& store, size_t thread) {
    const Context& context = store.context();
    const MetricChoice choice(context, {.model = model});
    check_search(settings, choice.distance());
    Input input(store, rows, {choice.expected_bins()});
    require_memory(context, knn_memory(input.corpus().source(), nullptr, settings.k, choice.components()), "an index");
    NeighborIndex::State::Part& part = made.state_->parts[thread];
    part.index.emplace(context, input.corpus().load(*choice.stored()), settings).build(context, nullptr);
    part.layout = input.layout();
    if (thread == 0)
      std::tie(made.state_->metric, made.state_->bins) = std::tie(*choice.stored(), *choice.expected_bins());
  });
  return made;
}

}  // namespace aitch
