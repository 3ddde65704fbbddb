#pragma once

#include "present/field.hpp"

/// What an atlas's summary says, in plain sentences for the report and the terminal. They are text, not markup.
namespace aitch::report {

/// The clusters, their markers, and what they go with.
std::vector<std::string> main_findings(Field summary);
/// A sentence for the row totals and for each metadata column, but the labels, that the clusters follow.
std::vector<std::string> cautions(Field summary);
/// Such as "few counts", from what a cluster "follows".
std::string poor_quality(Field follows);
/// A paragraph for a paper.
std::string methods_paragraph(Field summary);

/// A name on one line, of at most about `most_bytes`. A checksum, which is how QIIME 2 names a feature, is cut first.
std::string short_name(std::string name, size_t most_bytes = 48);
/// The short names of a cluster's first markers.
std::vector<std::string> marker_names(Field summary, size_t cluster, size_t most);

/// Such as "a, b and c".
std::string listed(std::vector<std::string> items, const char* last_joint = "and");
/// Such as "3 rows are left out for having under 160 counts"; or an empty text.
std::string left_out_of(Field summary);
/// Such as "the Fisher information metric".
std::string metric_phrase(Field model, const std::string& name);

/// The last part of a path.
std::string without_folder(const std::string& path);

/// How many of the data's rows the atlas has.
double rows_in_atlas(Field summary);

}  // namespace aitch::report
