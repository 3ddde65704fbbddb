#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#pragma GCC visibility push(default)

/// The options of the program, under the same names. validate() throws std::runtime_error, naming the setting in
/// backquotes; every function that takes settings calls it.
namespace aitch {

struct LearnSettings {
  std::string method = "auto";  // or le-cuturi, pfim, lebanon
  std::string select;           // agreement, davies-bouldin, labels or none; empty for the method's own way
  std::int64_t select_clusters = 10;
  std::string grid = "short";  // for le-cuturi and pfim: or one, full
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> batch;

  void validate() const;
};

struct SearchSettings {
  std::size_t k = 10;
  double recall = 0.95;         // the share of the true neighbours to find
  std::string search = "auto";  // or exact, cells, centroids, lsh, charikar

  // For experts; the search chooses what is not given.
  std::optional<std::int64_t> cells;
  std::optional<std::int64_t> bits;
  std::optional<std::int64_t> tables;
  std::optional<std::int64_t> probes;
  std::optional<std::int64_t> shortlist;
  std::optional<std::int64_t> sketch;
  std::optional<double> epsilon;

  void validate() const;
};

struct ClusterSettings {
  std::size_t clusters = 10;
  std::optional<std::size_t> most_clusters;  // if given, K is chosen from `clusters` to this by medoid silhouette
  std::string algorithm = "swap";            // or alternate
  std::size_t restarts = 1;

  void validate() const;
};

struct NormalsSettings {
  std::int64_t truncation = 64;  // the most components of the mixture
  std::int64_t sweeps = 1024;    // of the sampler, half of them to warm up
  bool standardize = false;      // give every column the same spread first

  void validate() const;
};

}  // namespace aitch

#pragma GCC visibility pop
