#pragma once

#include "api/mapping.hpp"
#include "stages/classify/classify.hpp"

namespace aitch {

/// All that it takes to classify mapped rows.
struct TrainedClassifier {
  std::string kind;  // knn, geodesic, boost or diffusion
  std::vector<std::string> class_names;
  Classifier model;  // all but knn
  Voters voters;     // knn only, as is `search`
  SearchSettings search;
};

/// Collective. Writes and commits a file of kind "classifier", which also serves as a model of `mapping`.
void write_classifier(Job& job, const Input& input, const Mapping& mapping, const TrainedClassifier& trained,
                      const Identity& identity, const Json& summary, const std::string& path);

/// Collective. `mapping` is the file's own, and `mapped` any rows that it has mapped.
TrainedClassifier read_classifier(Communicator& comm, const std::string& path, const Mapping& mapping,
                                  const Shard& mapped);

/// Collective. Tells classifiers apart in an Identity.
std::string classifier_fingerprint(Communicator& comm, const TrainedClassifier& trained);

}  // namespace aitch
