#pragma once

#include <string>

/// Text files that end in a checksum of themselves, which tells whether their owner has edited them.
namespace aitch {

/// With the checksum in a comment, for HTML and SVG.
std::string sealed_markup(const std::string& text);
/// With the checksum as the last member of the object.
std::string sealed_json(const std::string& text);

enum class Seal { none, whole, broken };
Seal seal_of(const std::string& text);

/// Empty if it cannot be read.
std::string contents_of(const std::string& path);

}  // namespace aitch
