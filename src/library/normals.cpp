#include "core/settings.hpp"
#include "library/session_state.hpp"
#include "normals/fitting.hpp"
#include "normals/heat_kernel.hpp"
#include "table/memory_needs.hpp"

namespace aitch {

struct NormalsEmbedding::State {
  std::vector<float> matrix(const Histograms& rows, const Histograms& columns, std::optional<double> time) const {
    std::vector<Points> parts(session->threads);
    session->run(Arguments("matrix", rows, columns, time), {}, [&](Store& store, size_t thread) {
      const Context& context = store.context();
      require_between("diffusion_time", time, 1e-6, 1e6);
      const PosteriorMean mean = mean_kernel_or_distance(fitted.embedding, time);
      Input asked(store, rows, {&bins, true}), across(store, columns, {&bins, true});
      const auto height = static_cast<double>(asked.corpus().source().rows());
      const int64_t width = across.corpus().source().rows();
      require_memory(context,
                     {8 * height * static_cast<double>(width), 16.0 * posterior_samples * static_cast<double>(width)},
                     "the matrix");
      const Points all = context.comm.concatenate_rows(load_embedded(context, across, fitted.embedding).points);
      const Points mine = load_embedded(context, asked, fitted.embedding).points;
      parts[thread] = mean.between(mine, {0, static_cast<int64_t>(mine.size())}, all, {0, width});
    });
    size_t count = 0;
    for (const Points& part : parts) count += part.values.size();
    std::vector<float> values;
    values.reserve(count);
    for (const Points& part : parts) values.insert(values.end(), part.values.begin(), part.values.end());
    return values;
  }

  std::shared_ptr<Session::State> session;
  FittedEmbedding fitted;
  Bins bins;
};

std::vector<float> NormalsEmbedding::kernel(const Histograms& rows, const Histograms& columns, double diffusion_time) {
  return state_->matrix(rows, columns, diffusion_time);
}

std::vector<float> NormalsEmbedding::distances(const Histograms& rows, const Histograms& columns) {
  return state_->matrix(rows, columns, std::nullopt);
}

size_t NormalsEmbedding::components() const { return state_->fitted.report.median; }

bool NormalsEmbedding::settled() const { return state_->fitted.report.settled; }

NormalsEmbedding Session::embed_normals(const Histograms& points, const NormalsSettings& settings) {
  NormalsEmbedding made;
  state_->run(Arguments("embed_normals", points, settings), {}, [&](Store& store, size_t thread) {
    Input input(store, points, {.are_points = true});
    NormalsEmbedding::State state{state_, fit_embedding(store.context(), input, settings), input.dataset().bins};
    if (thread == 0) made.state_ = std::make_shared<NormalsEmbedding::State>(std::move(state));
  });
  return made;
}

}  // namespace aitch
