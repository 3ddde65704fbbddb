#pragma once

#include "table/input_table.hpp"

namespace aitch {

class SampleSheet;

/// Collective. Whether the input is raw texts. If it is so by the `expected` bins alone, their column goes into the
/// options.
bool holds_texts(Communicator& comm, std::span<const std::string> paths, DatasetOptions& options, const Bins* expected);

/// Collective. Counts the words of the texts in memory, or else in the files, under the `expected` vocabulary if there
/// is one. Each rank counts and holds its own rows, and can read no others. It also gets their first words.
InputTable count_words(const Context& context, std::span<const std::string> paths, const DatasetOptions& options,
                       const SampleSheet& sheet, const Bins* expected, std::vector<std::string>& excerpts);

}  // namespace aitch
