#pragma once

#include <map>
#include <optional>

#include <array>
#include "aitch/result.hpp"
#include "store/bundle.hpp"

namespace aitch {

/// The value of a job with several steps: an atlas, a contrast, a run or a comparison. As a folder, it is a file
/// NAME.h5 for each part, and the texts. Everything throws InputError; nothing is collective.
struct Collection {
  static constexpr const char* summary_name = "summary.json";
  static constexpr const char* view_name = "view.json";
  /// All the parts that any job makes.
  static constexpr std::array part_names{"model",   "neighbors",   "graph", "clusters", "map",
                                         "markers", "annotations", "index", "contrast"};

  /// Whatever is there. A part that is missing or damaged is a fault only for those who ask for it.
  static Collection open(const std::string& folder);

  const Bundle& part(const std::string& part_name) const;
  /// Refuses one that is missing, damaged or from a newer aitch.
  Json summary() const;

  std::string name;  // the folder, if it is in one
  bool in_folder = false;
  std::string folder;  // where it lies, or is about to
  std::map<std::string, Bundle> parts;
  std::map<std::string, std::string> faults;  // why a part did not open
  std::string summary_text;
  std::string view_text;             // what an atlas's report draws, as JSON
  std::shared_ptr<const Json> view;  // the same, if this job made it; to parse it takes longer than all the pages
};

/// A folder's pages and pictures, by their names.
using Pages = std::map<std::string, std::string>;

/// What is behind the library's Result: a bundle, a collection, or a bundle with the atlas that it belongs to.
struct Result::State {
  std::optional<Bundle> own;
  std::shared_ptr<const Collection> collection;
  // Which rows are this process's: those that it gave, or else its even share.
  std::optional<Range> given_rows;
  int rank = 0, ranks = 1;

  static State open(const std::string& path);
  Result result() && { return Result(std::make_shared<State>(std::move(*this))); }

  /// Of a collection, its part with this name.
  const Bundle& bundle(const std::string& part_name = "model") const {
    return own ? *own : collection->part(part_name);
  }
  const std::string& name() const { return own ? own->name() : collection->name; }
  Range my_rows(int64_t total) const;
};

/// New files wait under other names until all are whole. Once the summary has joined them they count, and the next job
/// in the folder finishes their renaming if this one could not.
inline std::string staged_path(const std::string& path) { return path + ".aitch-new"; }

/// The text of a summary. Bytes in users' names that are not UTF-8 are replaced.
std::string to_text(const Json& summary, int indent = -1);

/// The folder of a file, which may be ".".
std::string folder_of(const std::string& path);

}  // namespace aitch
