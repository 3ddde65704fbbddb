#pragma once

#include "store/bundle.hpp"
#include "store/bundle_writer.hpp"
#include "table/dataset.hpp"
#include "table/formats/derived_rows.hpp"

namespace aitch {

struct InputTable;

/// Adds /feature_names, /feature_descriptions and the attribute index_base, where they are known.
void add_bins(BundleWriter& writer, const Bins& bins);
/// The same, back from a file with `count` bins.
Bins read_bins(const Bundle& reader, std::string owner, size_t count);

/// Collective. Settles an svmlight table's width and index base. With `expected`, gives the table those bins: it must
/// have them already or, under `options.align_bins`, is matched by name, and the mass dropped is reported.
void fit_bins(const Context& context, InputTable& table, const Bins* expected, const DatasetOptions& options);

/// By name or, if that matches over twice as many, by the symbols or ids beside the names; `how` then says which.
BinMap match_bins(const Bins& own, const Bins& other, std::string* how = nullptr);

}  // namespace aitch
