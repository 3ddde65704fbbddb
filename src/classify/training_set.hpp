#pragma once

#include "parallel/shard.hpp"

namespace aitch {

/// This rank's training rows. Ranks hold whole blocks of them, so a sum within a block is the same on any ranks.
struct TrainingSet {
  static constexpr size_t block_rows = 1024;

  size_t classes = 0;
  Points points;
  std::vector<int32_t> labels;
  std::vector<uint8_t> validating;  // 1 for the rows that judge settings, and so do not train them
  Range mine;                       // among all training rows
  int64_t total = 0;
};

/// Whether the row with this number is among the fifth of the training rows that judges settings.
bool is_validation_row(uint64_t seed, int64_t row_number);

/// Collective. The rows of `shard` whose label is not negative.
TrainingSet make_training_set(Communicator& comm, const Shard& shard, std::span<const int32_t> labels, size_t classes,
                              uint64_t seed);

/// Collective. `count` training rows, or all if there are fewer, in a random order and whole on every rank.
TrainingSet sample_training_set(Communicator& comm, const TrainingSet& set, size_t count, uint64_t seed);

}  // namespace aitch
