#pragma once

#include "classify/classifier.hpp"
#include "neighbors/index.hpp"
#include "table/memory_needs.hpp"

namespace aitch {

inline constexpr size_t max_classes = 4096;
inline constexpr size_t max_kernel_rows = 65536;
inline constexpr size_t max_landmarks = 8192;  // when they are not all the rows

struct TrainingSettings {
  std::string kind = "geodesic";  // or boost, diffusion
  // Chosen on validation rows unless given.
  std::optional<double> penalty;
  std::optional<double> diffusion_time;
  std::optional<int64_t> landmarks;
  std::shared_ptr<const Embedding> embedding;  // of the rows, if they were ordinary points; for diffusion only

  /// How many of this many training rows the diffusion kernel uses; 0 for the other kinds. By default all up to 16,384,
  /// and past that 2,048.
  int64_t landmarks_among(int64_t rows) const;
};

struct TrainingTrial {
  double penalty = 0;
  double diffusion_time = 0;
  double accuracy = 0;  // on the validation rows
};

struct Training {
  DecisionFunction classifier;
  double penalty = 0;
  int64_t validation_rows = 0;
  std::vector<TrainingTrial> trials;  // none if there was nothing to choose
};

/// With the corpus's shard counted in.
MemoryNeed training_memory(const RowSource& source, size_t components, int64_t rows, size_t classes,
                           const TrainingSettings& settings);

// These are collective. Labels are those of this rank's points, and rows with a negative one take no part.

/// Chooses the settings on a fifth of the rows, and then trains on all. Saves a checkpoint between settings.
Training train_classifier(const Context& context, const Shard& shard, std::span<const int32_t> labels, size_t classes,
                          const TrainingSettings& settings);

/// The labelled rows, which are all that the knn classifier keeps.
struct Voters {
  Shard shard;
  std::vector<int32_t> labels;
};

Voters select_voters(Communicator& comm, const Shard& shard, std::span<const int32_t> labels);

/// Scores are shares of the vote, and a tie goes to the class with the nearest member. Uses up the voters' points.
PredictedRows vote(const Context& context, Voters& voters, size_t classes, const Shard& queries,
                   const SearchSettings& search);

struct ClassificationScores {
  int64_t rows = 0;
  double accuracy = 0;
  double error = 0;     // standard error
  double macro_f1 = 0;  // over the classes that are true or predicted of some row
};

/// `labels` and `predicted` are below `classes`.
ClassificationScores score_predictions(Communicator& comm, std::span<const int32_t> labels,
                                       std::span<const int32_t> predicted, size_t classes);

}  // namespace aitch
