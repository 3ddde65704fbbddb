#pragma once

#include "aitch/settings.hpp"
#include "table/input.hpp"

namespace aitch {

inline const std::vector<std::string> learning_methods{"auto", "le-cuturi", "pfim", "lebanon"};
inline const std::vector<std::string> selection_criteria{"agreement", "davies-bouldin", "labels", "none"};
inline const std::vector<std::string> paper_grids{"one", "short", "full"};

/// An atlas gains nothing from the last refinements of a metric, so it learns more briskly, and tells of that only in
/// its report.
enum class LearnedFor { itself, atlas };

/// Collective. Adds the settings that decide the model.
void identify(Identity& identity, const LearnSettings& options, Input& input, LearnedFor use = LearnedFor::itself);

// These are collective.

/// The model of a metric that the user chose.
Bundle record_metric(Input& input, const Metric& metric, const Step& step);

/// Learns a metric, and says how that went.
Bundle learn_model(const Context& context, Input& input, const LearnSettings& options, const Step& step,
                   LearnedFor use = LearnedFor::itself);

/// The whole jobs.
Bundle learn_model(Store& store, const Histograms& rows, const LearnSettings& settings);
Bundle fixed_model(Store& store, const Histograms& rows, const std::string& name);

}  // namespace aitch
