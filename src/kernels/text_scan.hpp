#pragma once

#include <cstdint>
#include <string_view>

/// Searches of text, a vector of bytes at a time.
namespace aitch::kernels {

/// The place of the first line feed, carriage return or zero byte; or the size of the text.
size_t find_line_end(std::string_view text);

/// Writes the ascending places of `letter`, and returns how many there are. There must be room for one at every byte.
size_t find_all(std::string_view text, char letter, uint32_t* places);

}  // namespace aitch::kernels
