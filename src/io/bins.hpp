#pragma once

#include "io/dataset.hpp"
#include "io/result_reader.hpp"
#include "io/result_writer.hpp"

namespace aitch {

struct InputTable;

/// Adds /feature_names, /feature_descriptions and the attribute index_base, where they are known.
void add_bins(ResultWriter& writer, const ExpectedBins& bins);
/// The same, back from a file with `count` bins.
ExpectedBins read_bins(const ResultReader& reader, std::string owner, size_t count);

/// Collective. Settles an svmlight table's width and index base. With `expected`, gives the table those bins: it must
/// have them already or, under `options.align_bins`, is matched by name, and the mass dropped is reported.
void fit_bins(const Context& context, InputTable& table, const ExpectedBins* expected, const DatasetOptions& options);

/// Collective. One table after another. They have the same bins or, under `options.align_bins`, get all the names
/// that any of them has, in the order of first appearance.
InputTable join_tables(const Context& context, std::vector<InputTable> tables, const DatasetOptions& options);

}  // namespace aitch
