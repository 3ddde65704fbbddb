#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "aitch/model.hpp"
#include "aitch/settings.hpp"

#pragma GCC visibility push(default)

/// Learning, search and clustering, with the same bits as the program gives. Bad rows or settings throw
/// std::runtime_error, with the cause. A row of all zeros keeps its number, and gets -1 and NaN in results.
namespace aitch {

/// A table of counts or shares, one histogram a row. It copies nothing, so the memory outlives each call that is given
/// it.
class Histograms {
 public:
  /// Row after row.
  static Histograms dense(std::span<const double> values, std::size_t bins);
  /// Compressed rows: row i has the `values` and `indices` from `offsets[i]` up to `offsets[i + 1]`.
  static Histograms sparse(std::span<const double> values, std::span<const std::int32_t> indices,
                           std::span<const std::int64_t> offsets, std::size_t bins);
  /// In any format that the program reads. `dataset` names the matrix inside an HDF5 file.
  static Histograms file(std::string path, std::string dataset = {}, bool transpose = false);

  struct __attribute__((visibility("hidden"))) State;

 private:
  friend class Session;
  friend class NeighborIndex;
  friend class NormalsEmbedding;
  std::shared_ptr<const State> state_;
};

struct Neighbors {
  std::size_t k = 0;
  std::vector<std::int64_t> indices;  // k for each query, nearest first
  std::vector<float> distances;
};

struct Clusters {
  std::vector<std::int64_t> medoids;      // a row for each cluster
  std::vector<std::int32_t> assignments;  // for each row
  std::vector<float> distances;           // to its medoid
};

/// Rows made ready for search. It holds its own copy of them.
class NeighborIndex {
 public:
  /// The neighbours of each of its own rows, that row aside.
  Neighbors search();
  Neighbors search(const Histograms& queries);

 private:
  friend class Session;
  struct __attribute__((visibility("hidden"))) State;
  std::shared_ptr<State> state_;
};

/// Ordinary points as spherical normals, by posterior samples of a Dirichlet-process mixture. Its tables are not
/// histograms: any finite values will do, and a row of zeros is a point like any other.
class NormalsEmbedding {
 public:
  /// The heat kernel, row after row: each of `rows` has a value for each row of `columns`.
  std::vector<float> kernel(const Histograms& rows, const Histograms& columns, double diffusion_time);
  /// The Fisher distances, in the same order.
  std::vector<float> distances(const Histograms& rows, const Histograms& columns);

  /// How many were in use, as the median over the samples.
  std::size_t components() const;
  /// Whether the chain's likelihood had stopped drifting.
  bool settled() const;

 private:
  friend class Session;
  struct __attribute__((visibility("hidden"))) State;
  std::shared_ptr<State> state_;
};

struct SessionSettings {
  std::int64_t seed = 0;
  int threads = 0;         // 0 for all that the process may use
  std::size_t memory = 0;  // bytes for this process; 0 for what the machine or SLURM allows
};

/// Where the work runs: on threads or, from aitch/mpi.hpp, on ranks. A session and its indexes take one call at a time.
class Session {
 public:
  explicit Session(const SessionSettings& settings = {});

  Model learn(const Histograms& rows, const LearnSettings& settings = {});
  /// A metric that --metric names, such as "fisher". The rows give it its bins, and any weights that it needs.
  Model fixed_metric(const Histograms& rows, const std::string& name);
  NeighborIndex index(const Histograms& rows, const Model& model, const SearchSettings& settings = {});
  Clusters cluster(const Histograms& rows, const Model& model, const ClusterSettings& settings = {});
  NormalsEmbedding embed_normals(const Histograms& points, const NormalsSettings& settings = {});

  /// Those of the latest call.
  const std::vector<std::string>& warnings() const;

  struct __attribute__((visibility("hidden"))) State;

 private:
  friend struct MpiAccess;
  std::shared_ptr<State> state_;
};

}  // namespace aitch

#pragma GCC visibility pop
