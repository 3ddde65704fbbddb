#pragma once

#include <variant>

#include "api/job.hpp"

/// Finished results, for a front end that shows them itself. Bad files give an InputError.
namespace aitch {

/// Copies an atlas's folder or one result file, by the rules with which a job would write it.
struct CopyRequest {
  std::string result, output;
};

/// Collective.
void perform(Job& job, const CopyRequest& request);

// The rest is not collective.

struct SavedArray {
  std::vector<size_t> shape;
  std::variant<Buffer<int32_t>, Buffer<int64_t>, Buffer<float>, Buffer<double>> values;
};

/// A dataset in its own type, except that small integers are widened. Nothing if the file has no such dataset.
std::optional<SavedArray> read_saved_array(const std::string& path, const std::string& dataset);

/// What an atlas's report says first.
struct AtlasOverview {
  std::vector<std::string> sentences;
  std::vector<std::string> colours;               // of each cluster
  std::vector<std::vector<std::string>> markers;  // the short names of each cluster's first few
};

AtlasOverview overview_of_atlas(const std::string& folder);

/// A temporary folder of this process, which goes when the process ends or, after a kill, when the next one is made.
std::string process_scratch_folder(const std::string& parent);

}  // namespace aitch
