#pragma once

#include "store/store.hpp"

namespace aitch {

inline const std::vector<std::string> classifier_kinds{"knn", "geodesic", "boost", "diffusion"};

struct Classification {
  Bundle predictions;
  std::optional<Bundle> classifier;
};

// The whole jobs, which are collective.

/// Gives the classifier too if it is `wanted`.
Classification classify_rows(Store& store, const Histograms& rows, const ClassifySettings& settings, bool wanted);

Bundle kernel_matrix(Store& store, const Histograms& rows, const KernelSettings& settings);

}  // namespace aitch
