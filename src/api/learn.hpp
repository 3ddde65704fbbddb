#pragma once

#include "aitch/settings.hpp"
#include "api/input.hpp"

namespace aitch {

inline const std::vector<std::string> learning_methods{"auto", "le-cuturi", "pfim", "lebanon"};
inline const std::vector<std::string> selection_criteria{"agreement", "davies-bouldin", "labels", "none"};
inline const std::vector<std::string> paper_grids{"one", "short", "full"};

/// An atlas gains nothing from the last refinements of a metric, so it learns more briskly, and tells of that only in
/// its report.
enum class LearnedFor { itself, atlas };

/// Collective. Adds the settings that decide the model.
void identify(Identity& identity, const LearnSettings& options, Input& input, LearnedFor use = LearnedFor::itself);

/// Collective. The metric alone.
Metric learn_metric(Job& job, Input& input, const LearnSettings& options);

/// Collective. Commits a model file for a metric that the user chose.
void write_given_metric(Job& job, Input& input, const Metric& metric, const Identity& identity,
                        const std::string& path);

/// Collective. Learns a metric, commits the model file and prints its summary.
void write_model(Job& job, Input& input, const LearnSettings& options, const Identity& identity,
                 const std::string& path, LearnedFor use = LearnedFor::itself);

}  // namespace aitch
