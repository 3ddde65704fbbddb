#pragma once

#include <string_view>

/// Each gives `bytes` to a parser. It may refuse them with InputError; anything else that goes wrong ends the process.
namespace aitch {

void fuzz_table(std::string_view bytes);
void fuzz_coordinates(std::string_view bytes);
void fuzz_svmlight(std::string_view bytes);
void fuzz_biom_json(std::string_view bytes);
void fuzz_array(std::string_view bytes);
void fuzz_archive(std::string_view bytes);
void fuzz_names_beside(std::string_view bytes);
void fuzz_side_tables(std::string_view bytes);

}  // namespace aitch
