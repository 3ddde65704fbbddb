#pragma once

#include <functional>
#include <string>

#include "core/rows.hpp"

/// Raw texts in users' files: a table, JSON Lines, or a folder of .txt files. Everything throws InputError, and nothing
/// is collective.
namespace aitch {

struct Document {
  std::string_view text;
  std::vector<std::pair<std::string, std::string>> fields;  // its other columns, with their headings
  std::function<std::string()> place;                       // for messages
};

/// The .txt files in a folder and beneath it, in order; none if it is no folder, or holds a matrix.
std::vector<std::string> text_files_in(const std::string& path);

/// Whether this is a table with such a column, or JSON Lines with such a key.
bool has_text_column(const std::string& path, const std::string& column);

/// Calls `visit` for the `wanted` documents of a file, in order, and returns how many it has, up to the end of those.
int64_t read_documents(const std::string& path, const std::string& column, Range wanted,
                       const std::function<void(const Document&)>& visit);

}  // namespace aitch
