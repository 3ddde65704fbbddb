#pragma once

#include "api/input.hpp"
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

/// Collective. Writes and commits a file of kind "classifier", which also serves as a model of `metric`.
void write_classifier(Job& job, const Input& input, const Metric& metric, const TrainedClassifier& trained,
                      const Identity& identity, const Json& summary, const std::string& path);

/// Collective. `point_bins` is the width of the rows that the file's metric maps.
TrainedClassifier read_classifier(Communicator& comm, const std::string& path, Distance distance, size_t point_bins);

/// Collective. Tells classifiers apart in an Identity.
std::string classifier_fingerprint(Communicator& comm, const TrainedClassifier& trained);

}  // namespace aitch
