#include "api/normals.hpp"
#include "api/session_state.hpp"
#include "core/settings.hpp"
#include "normals/heat_kernel.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {

struct NormalsEmbedding::State {
  std::vector<float> matrix(const Histograms::State& rows, const Histograms::State& columns,
                            std::optional<double> time) const {
    require_between("diffusion_time", time, 1e-6, 1e6);
    const PosteriorMean mean = mean_kernel_or_distance(fitted.embedding, time);
    std::vector<Points> parts(session->threads());
    session->run([&](Job& job, size_t thread) {
      Input asked = rows.open(job, &bins, true), across = columns.open(job, &bins, true);
      const auto height = static_cast<double>(asked.corpus().source().rows());
      const int64_t width = across.corpus().source().rows();
      require_memory(job.context(),
                     {8 * height * static_cast<double>(width), 16.0 * posterior_samples * static_cast<double>(width)},
                     "the matrix");
      const Points all = job.comm().concatenate_rows(load_embedded(job, across, fitted.embedding).points);
      const Points mine = load_embedded(job, asked, fitted.embedding).points;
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
  ExpectedBins bins;
};

std::vector<float> NormalsEmbedding::kernel(const Histograms& rows, const Histograms& columns, double diffusion_time) {
  return state_->matrix(*rows.state_, *columns.state_, diffusion_time);
}

std::vector<float> NormalsEmbedding::distances(const Histograms& rows, const Histograms& columns) {
  return state_->matrix(*rows.state_, *columns.state_, std::nullopt);
}

size_t NormalsEmbedding::components() const { return state_->fitted.report.median; }

bool NormalsEmbedding::settled() const { return state_->fitted.report.settled; }

NormalsEmbedding Session::embed_normals(const Histograms& points, const NormalsSettings& settings) {
  NormalsEmbedding made;
  state_->run([&](Job& job, size_t thread) {
    Input input = points.state_->open(job, nullptr, true);
    NormalsEmbedding::State state{state_, fit_embedding(job, input, settings), input.dataset().bins};
    if (thread == 0) made.state_ = std::make_shared<NormalsEmbedding::State>(std::move(state));
  });
  return made;
}

}  // namespace aitch
