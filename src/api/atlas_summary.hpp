#pragma once

#include "annotate/metadata.hpp"
#include "api/input.hpp"
#include "api/result_folder.hpp"

namespace aitch {

/// Collective. How well the finished neighbours and clusters agree with the input's labels; null if it has none.
Json score_against_labels(Job& job, Input& input, const std::string& graph_path, std::span<const int32_t> assignments);

/// Collective. The rows' metadata, read before the long work so that a fault in it shows at once. Without --force,
/// refuses a folder whose annotations.h5 is someone else's.
Metadata prepare_annotations(Job& job, Input& input, const DatasetOptions& options, const std::string& metadata_file,
                             const ResultFolder& folder);

/// Collective. Writes annotations.h5, which keeps every row's total and metadata for `export`, and the view that the
/// report draws. Adds what the clusters follow to the summary's `parts`.
void annotate_atlas(Job& job, Input& input, const Metadata& metadata, std::span<const int32_t> assignments,
                    const ResultFolder& folder, Json& parts);

/// Tells the user what an atlas found, from its summary, and what to do next.
void say_atlas(Job& job, const Json& summary, const std::string& folder);

}  // namespace aitch
