#include "classify/classify.hpp"

#include <fmt/core.h>

#include "classify/diffusion.hpp"
#include "classify/lbfgs.hpp"
#include "classify/trainer.hpp"
#include "scores/scoring.hpp"
#include "scores/vote.hpp"

namespace aitch {
namespace {

const Stage stage{"classify"};
constexpr int most_halvings = 7;
constexpr double clear_loss = 0.002;  // of accuracy; a ladder ends once it has fallen this far below its best

/// Walks from wide diffusion times to narrow ones and, at each, from strong penalties to weak ones. Each fit starts
/// from the one before.
class SettingSearch {
 public:
  SettingSearch(const Context& context, Trainer& trainer, int64_t validation_rows)
      : context_(context), trainer_(trainer), rows_(static_cast<double>(std::max<int64_t>(validation_rows, 1))) {
    if (auto state = context.checkpoint.load(stage)) {
      outcomes_ = state->integers.at("outcomes");
      latest_.assign(state->reals.at("latest").begin(), state->reals.at("latest").end());
      best_solution.assign(state->reals.at("best").begin(), state->reals.at("best").end());
    }
  }

  void run(double widest_time, int halvings, std::span<const double> penalties) {
    for (int halving = 0; halving <= halvings; ++halving) {
      double best_here = 0;
      for (const double penalty : penalties) {
        const double accuracy = attempt({penalty, widest_time, halving});
        if (accuracy < best_here - clear_loss) break;
        best_here = std::max(best_here, accuracy);
        context_.monitor.progress("training", halving + 1, halvings + 2);
      }
      if (best_here < best_accuracy_ - clear_loss || best_accuracy_ == 1) return;
    }
  }

  std::vector<TrainingTrial> trials;
  Trainer::Setting best;
  std::vector<float> best_solution;

 private:
  double attempt(const Trainer::Setting& setting) {
    const bool fresh = trials.size() == outcomes_.size();  // and not replayed from a checkpoint
    if (fresh) outcomes_.push_back(trainer_.fit(setting, false, latest_));
    const double accuracy = static_cast<double>(outcomes_[trials.size()]) / rows_;
    trials.push_back({setting.penalty, setting.time(), accuracy});
    // Ties go to the wider kernel, which is smoother, and to the weaker penalty, whose probabilities are sharper.
    if (accuracy > best_accuracy_ || (accuracy == best_accuracy_ && setting.halvings == best.halvings)) {
      best_accuracy_ = accuracy;
      best = setting;
      if (fresh) best_solution = latest_;
    }
    if (fresh && context_.checkpoint.due()) {
      context_.checkpoint.save(stage, {{{"latest", {latest_.begin(), latest_.end()}},
                                        {"best", {best_solution.begin(), best_solution.end()}}},
                                       {{"outcomes", outcomes_}}});
    }
    return accuracy;
  }

  const Context& context_;
  Trainer& trainer_;
  double rows_;
  std::vector<int64_t> outcomes_;  // validation rows classified rightly, in each trial
  std::vector<float> latest_;
  double best_accuracy_ = -1;
};

}  // namespace

int64_t TrainingSettings::landmarks_among(int64_t rows) const {
  if (kind != "diffusion") return 0;
  if (rows <= landmarks.value_or(16384)) return rows;
  if (landmarks > static_cast<int64_t>(max_landmarks)) {
    throw InputError(fmt::format("`landmarks` {} is less than the {} training rows, and may then be at most {}",
                                 *landmarks, rows, max_landmarks));
  }
  return landmarks.value_or(2048);
}

MemoryNeed training_memory(const RowSource& source, size_t components, int64_t rows, size_t classes,
                           const TrainingSettings& settings) {
  const auto all_rows = static_cast<double>(source.rows()), width = static_cast<double>(round_up(classes, 8));
  const auto landmarks = static_cast<double>(settings.landmarks_among(rows));
  const auto bins = static_cast<double>(components > 0 ? components : source.bins());
  const bool sparse = source.sparse() && components == 0;
  const double row_bytes = sparse ? 8 * static_cast<double>(source.entries()) / all_rows + 8 : 4 * bins;
  MemoryNeed need{(all_rows + (sparse ? 2.5 : 1) * static_cast<double>(rows)) * row_bytes + 8 * all_rows * width +
                      4 * landmarks * static_cast<double>(rows),
                  (32 << 20) + 48 * static_cast<double>(source.bins()) + landmarks * (4 * row_bytes + 1500)};
  if (landmarks == static_cast<double>(rows)) {
    need.fixed_bytes += 32 * landmarks * width;
  } else {
    need.fixed_bytes += (4 * lbfgs_vectors + 64) * (bins + landmarks) * width + 20 * landmarks * landmarks;
  }
  return need;
}

Training train_classifier(const Context& context, const Shard& shard, std::span<const int32_t> labels, size_t classes,
                          const TrainingSettings& settings) {
  const auto phase = context.monitor.phase("train");
  const TrainingSet set = make_training_set(context.comm, shard, labels, classes, context.seed);
  const TrainingSet landmarks =
      sample_training_set(context.comm, set, settings.landmarks_among(set.total), context.seed);
  const bool diffusion = landmarks.total > 0;
  const Embedding* embedding = settings.embedding.get();
  const Loss loss = loss_of(settings.kind);
  const std::unique_ptr<Trainer> trainer = landmarks.total == set.total
                                               ? make_kernel_trainer(context, landmarks, embedding)
                                               : make_linear_trainer(context, set, loss, landmarks.points, embedding);

  std::vector<double> penalties = diffusion                ? std::vector{1.0, 0.1, 0.01}
                                  : loss == Loss::geodesic ? std::vector{1.0, 0.1, 0.01, 1e-3, 1e-4}
                                                           : std::vector{10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3};
  if (settings.penalty) penalties = {*settings.penalty};
  const double widest_time =
      diffusion ? settings.diffusion_time.value_or(2 * mean_squared_distance(landmarks.points, embedding)) : 0;
  const int halvings = diffusion && !settings.diffusion_time ? most_halvings : 0;

  Training training{.validation_rows = context.comm.sum(std::ranges::count(set.validating, 1))};
  SettingSearch search(context, *trainer, training.validation_rows);
  search.best = {penalties[0], widest_time};
  if (penalties.size() > 1 || halvings > 0) search.run(widest_time, halvings, penalties);
  trainer->fit(search.best, true, search.best_solution);
  training.classifier = trainer->classifier(search.best_solution);
  training.classifier.embedding = settings.embedding;
  training.penalty = search.best.penalty;
  training.trials = std::move(search.trials);
  return training;
}

Voters select_voters(Communicator& comm, const Shard& shard, std::span<const int32_t> labels) {
  std::vector<size_t> rows;
  std::vector<int32_t> kept;
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0) continue;
    rows.push_back(row);
    kept.push_back(labels[row]);
  }
  return {make_shard(comm, shard.distance, shard.points.take(rows)), std::move(kept)};
}

PredictedRows vote(const Context& context, Voters& voters, size_t classes, const Shard& queries,
                   const SearchSettings& search) {
  const Partition positions = voters.shard.positions;
  const NeighborLists neighbors = find_neighbors(context, std::move(voters.shard), &queries, search).neighbors;
  const std::vector<int64_t> votes = neighbor_labels(context.comm, neighbors, search.k, positions, voters.labels);
  PredictedRows predictions{{}, std::vector<float>(neighbors.size() * classes)};
  for (size_t row = 0; row < neighbors.size(); ++row) {
    const std::span<const int64_t> own(&votes[row * search.k], search.k);
    predictions.labels.push_back(majority_label(own));
    for (const int64_t label : own) predictions.scores[row * classes + label] += 1;
  }
  for (float& score : predictions.scores) score /= static_cast<float>(search.k);
  return predictions;
}

ClassificationScores score_predictions(Communicator& comm, std::span<const int32_t> labels,
                                       std::span<const int32_t> predicted, size_t classes) {
  std::vector<int64_t> hits(classes), mentions(classes);  // a row mentions its true class and its predicted one
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0) continue;
    hits[labels[row]] += labels[row] == predicted[row] ? 1 : 0;
    ++mentions[labels[row]];
    ++mentions[predicted[row]];
  }
  comm.sum_in_place(hits);
  comm.sum_in_place(mentions);
  double right = 0, rows = 0, f1_total = 0, present = 0;
  for (size_t c = 0; c < classes; ++c) {
    if (mentions[c] == 0) continue;
    right += static_cast<double>(hits[c]);
    rows += static_cast<double>(mentions[c]) / 2;
    f1_total += 2 * static_cast<double>(hits[c]) / static_cast<double>(mentions[c]);
    present += 1;
  }
  if (rows == 0) return {};
  const double accuracy = right / rows;
  return {static_cast<int64_t>(rows), accuracy, std::sqrt(accuracy * (1 - accuracy) / rows), f1_total / present};
}

}  // namespace aitch
