#pragma once

#include "classify/classify.hpp"
#include "classify/mapping.hpp"

namespace aitch {

/// All that it takes to classify mapped rows.
struct TrainedClassifier {
  std::string kind;  // knn, geodesic, boost or diffusion
  std::vector<std::string> class_names;
  DecisionFunction model;  // all but knn
  Voters voters;           // knn only, as is `search`
  SearchSettings search;
};

/// Collective. It also serves as a model of `mapping`.
Bundle record_classifier(const Context& context, const Input& input, const Mapping& mapping,
                         const TrainedClassifier& trained, const Json& summary, const Step& step);

/// Collective. `mapping` is its own, and `mapped` any rows that it has mapped.
TrainedClassifier read_classifier(Communicator& comm, const Bundle& saved, const Mapping& mapping, const Shard& mapped);

/// Collective. Tells classifiers apart in an Identity.
std::string classifier_fingerprint(Communicator& comm, const TrainedClassifier& trained);

}  // namespace aitch
