#pragma once

#include "store/collection.hpp"

/// names.csv, in which users name an atlas's clusters. aitch only reads it. Nothing is collective.
namespace aitch {

/// A name, perhaps empty, for each cluster; or none at all, if there is no such file or it names earlier clusters.
/// Throws InputError if the file makes no sense.
std::vector<std::string> cluster_names(const Collection& atlas);

/// What a new summary in this `folder` must say of its names.csv, so that names do not pass to other clusters with the
/// same numbers. Null if there is no such file. `clusters` are the new ones.
Json note_on_names(const std::string& folder, const Bundle& clusters);

}  // namespace aitch
