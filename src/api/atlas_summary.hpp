#pragma once

#include "api/input.hpp"
#include "api/result_folder.hpp"

namespace aitch {

/// Collective. How well the finished neighbours and clusters agree with the input's labels; null if it has none.
Json score_against_labels(Job& job, Input& input, const std::string& graph_path, std::span<const int32_t> assignments);

/// Collective. Gives the input the labels and the metadata that an earlier atlas of the same rows was given, unless it
/// has been given others, and marks the columns to `show`. Without --force, refuses a folder whose annotations.h5 is
/// someone else's.
void prepare_annotations(Job& job, Input& input, const DatasetOptions& options, std::span<const std::string> show,
                         const ResultFolder& folder);

/// Collective. Writes annotations.h5, which keeps every row's total and metadata for `export`, and the view that the
/// report draws. Adds what the clusters follow to the summary's `parts`.
void annotate_atlas(Job& job, Input& input, std::span<const int32_t> assignments, const ResultFolder& folder,
                    Json& parts);

/// Tells the user what an atlas found, from its summary, and what to do next.
void say_atlas(Job& job, const Json& summary, const std::string& folder);

}  // namespace aitch
