#pragma once

#include "store/hdf5.hpp"
#include "table/formats/column.hpp"

/// The lists in an HDF5 file that have an entry for each row or bin. Nothing is collective; all throw InputError.
namespace aitch {

/// Any kind of AnnData column, old or new, or a plain dataset.
NamedColumn open_column(const hdf5::File& file, const std::string& name);

/// A list of names, or the index of `old_frame`, one of the tables of records in which AnnData before 0.7 kept them.
/// It has no values if there is neither.
NamedColumn open_names(const hdf5::File& file, const std::string& list, const char* old_frame = nullptr);

/// Where a frame of AnnData keeps its names.
std::string index_of(const hdf5::File& file, const std::string& frame);

/// Those that add_columns wrote.
std::vector<NamedColumn> stored_columns(const hdf5::File& file);

/// The columns of `rows` entries in a group, but for its `names`. An empty `group` stands for the root.
std::vector<NamedColumn> columns_in(const hdf5::File& file, const std::string& group, const std::string& names,
                                    int64_t rows);

}  // namespace aitch
