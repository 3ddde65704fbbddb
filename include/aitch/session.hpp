#pragma once

#include <string_view>

#include "aitch/atlas.hpp"
#include "aitch/contrast.hpp"
#include "aitch/error.hpp"
#include "aitch/settings.hpp"

#pragma GCC visibility push(default)

namespace aitch {

class Transport;

/// How a session speaks to its user. Only the first rank calls it, on the caller's thread. This base class is silent.
class Listener {
 public:
  virtual ~Listener() = default;

  /// A message or warning, with its backquoted settings as this listener's users write them.
  virtual std::string spell(const std::string& text) const { return text; }
  /// A line of the summary.
  virtual void say(const std::string& /*line*/) {}
  virtual void warn(const std::string& /*text*/) {}
  /// How the input was understood, where the user should see that however little else is shown.
  virtual void tell(const std::string& text) { note(text, 0); }
  virtual void note(std::string_view /*text*/, double /*seconds*/) {}
  /// Called for every batch, with the share that is done.
  virtual void progress(std::string_view /*task*/, double /*share*/, double /*seconds*/) {}
  /// Asked very often of a session on threads, whose call then ends with Cause::interrupted.
  virtual bool wants_stop() { return false; }
};

/// Of these, only the seed affects a result.
struct SessionSettings {
  std::int64_t seed = 0;
  int threads = 0;                   // 0 for all that the process may use
  std::size_t memory = 0;            // bytes for this process; 0 for what the machine or SLURM allows
  std::size_t round_size = 0;        // the most bytes that one MPI call moves between two ranks; 0 for 64 MB
  Listener* listener = nullptr;      // which outlives the session
  std::vector<std::string> command;  // what results record as the command that made them, word by word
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

/// Where the work runs: on threads or, from aitch/mpi.hpp, on ranks. A session and its indexes take one call at a time.
/// A call that fails throws SharedError or RankError. Those that bear a command's name do what that command does.
class Session {
 public:
  explicit Session(const SessionSettings& settings = {});
  /// On processes that reach each other by the caller's own means; see aitch/transport.hpp. It behaves as mpi_session.
  Session(const SessionSettings& settings, std::shared_ptr<Transport> ranks);

  Atlas atlas(const Histograms& rows, const AtlasSettings& settings = {}, const Output& output = {});
  Answers query(const SavedIndex& saved, const Histograms& rows, const QuerySettings& settings = {},
                const Output& output = {});

  Contrast contrast(const Histograms& rows, const ContrastSettings& settings, const Output& output = {});

  /// Writes the file or the folder that the program would. Only `force` replaces another result.
  void save(const Result& result, const std::string& path, bool force = false);
  /// T is Result or any of its kinds. Arrays are read, and their checksums tested, when they are asked for.
  template <class T = Atlas>
  T open(const std::string& path) {
    return T(open_result(path));
  }
  /// Writes a table or AnnData, by the ending of the output's name.
  void export_to(const Result& result, const ExportSettings& settings, const Output& output);
  /// Writes the report and the pictures of an atlas, a run or a comparison into a folder.
  void report(const Result& result, const std::vector<std::string>& show, const Output& output);

  Model learn(const Histograms& rows, const LearnSettings& settings = {}, const Output& output = {});
  /// A metric that --metric names, such as "fisher". The rows give it its bins, and any weights that it needs.
  Model fixed_metric(const Histograms& rows, const std::string& name);
  Result transform(const Histograms& rows, const MetricSettings& metric, const Output& output = {});

  NeighborIndex index(const Histograms& rows, const Model& model, const SearchSettings& settings = {});
  /// `aitch index`.
  SavedIndex saved_index(const Histograms& rows, const MetricSettings& metric, const SearchSettings& settings = {},
                         const Output& output = {});
  Result knn(const Histograms& rows, const KnnSettings& settings, const Output& output = {});

  Clusters cluster(const Histograms& rows, const Model& model, const ClusterSettings& settings = {});
  /// `aitch cluster`.
  Medoids medoids(const Histograms& rows, const MetricSettings& metric, const ClusterSettings& settings = {},
                  const Output& output = {});
  /// `aitch cluster --medoids`. A `metric` that is given must be that of the medoids.
  Medoids assign(const Medoids& medoids, const Histograms& rows, const MetricSettings& metric = {},
                 const Output& output = {});

  /// Applies a trained classifier to the rows; or trains one on them, and applies it to the queries or a holdout.
  Predictions classify(const Histograms& rows, const ClassifySettings& settings, const Output& output = {});
  Classifier train(const Histograms& rows, const ClassifySettings& settings);
  Result kernel(const Histograms& rows, const KernelSettings& settings, const Output& output = {});
  NormalsEmbedding embed_normals(const Histograms& points, const NormalsSettings& settings = {});

  Result run(const Histograms& rows, const RunSettings& settings = {}, const Output& output = {});
  Result compare(const Histograms& rows, const CompareSettings& settings = {}, const Output& output = {});
  Result convert(const Histograms& rows, const ConvertSettings& settings = {}, const Output& output = {});
  Result synth(const SynthSettings& settings, const Output& output = {});
  /// Tells the listener how the rows are read or, if their file is a result, what that holds.
  void info(const Histograms& rows, const InfoSettings& settings = {});

  /// Those of the latest call.
  const std::vector<std::string>& warnings() const;

  struct __attribute__((visibility("hidden"))) State;
  explicit Session(std::shared_ptr<State> state) : state_(std::move(state)) {}

 private:
  Result open_result(const std::string& path);

  std::shared_ptr<State> state_;
};

}  // namespace aitch

#pragma GCC visibility pop
