#include "table/formats/companions.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <tuple>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

using Side = Companion::Side;

/// The surer words come first.
constexpr std::pair<std::string_view, Side> side_words[] = {
    {"barcodes", Side::samples}, {"features", Side::bins}, {"genes", Side::bins},      {"vocab", Side::bins},
    {"vocabulary", Side::bins},  {"terms", Side::bins},    {"peaks", Side::bins},      {"barcode", Side::samples},
    {"cells", Side::samples},    {"cell", Side::samples},  {"feature", Side::bins},    {"gene", Side::bins},
    {"samples", Side::samples},  {"docs", Side::samples},  {"rows", Side::rows},       {"rownames", Side::rows},
    {"row", Side::rows},         {"cols", Side::columns},  {"columns", Side::columns}, {"colnames", Side::columns},
    {"col", Side::columns}};

bool is_text_ending(std::string_view word) { return is_one_of(word, {"txt", "tsv", "csv", "gz", "mtx"}); }

bool stands_for_matrix(std::string_view word) {
  return is_one_of(word, {"matrix", "mat", "counts", "count", "umi", "umis", "dge", "sparse", "expression", "docword"});
}

bool is_filler(std::string_view word) {
  return is_one_of(word, {"all", "metadata", "meta", "names", "name", "ids", "id", "list", "index", "info"});
}

/// In lower case, without endings such as "tsv". "GSM1matrix" is two words.
std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words;
  for (size_t first = 0, end = 0; first < name.size(); first = end + 1) {
    end = std::min(name.find_first_of("._- ", first), name.size());
    std::string word = plain_word(name.substr(first, end - first));
    for (const std::string_view last : {"matrix", "barcodes", "features", "genes"}) {
      if (word.size() <= last.size() || !word.ends_with(last)) continue;
      words.push_back(word.substr(0, word.size() - last.size()));
      word = last;
    }
    if (!word.empty() && !is_text_ending(word)) words.push_back(std::move(word));
  }
  return words;
}

/// The words that `other` has beyond the matrix's; nothing if it lacks one that tells matrices apart.
std::optional<std::vector<std::string>> added_words(const std::vector<std::string>& matrix,
                                                    const std::vector<std::string>& other) {
  std::vector<std::string> added;
  auto next = other.begin();
  for (const std::string& word : matrix) {
    const auto found = std::find(next, other.end(), word);
    if (found == other.end() && stands_for_matrix(word)) continue;
    if (found == other.end()) return std::nullopt;
    added.insert(added.end(), next, found);
    next = found + 1;
  }
  added.insert(added.end(), next, other.end());
  return added;
}

std::string_view without_gz(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with(".gz") ? 3 : 0));
}

bool is_standard(std::string_view matrix, std::string_view other) {
  if (matrix.starts_with("docword")) return other.starts_with("vocab") && matrix.substr(7) == other.substr(5);
  const size_t place = matrix.rfind("matrix.mtx");
  if (place == std::string_view::npos || !other.starts_with(matrix.substr(0, place))) return false;
  other.remove_prefix(place);
  return other == "barcodes.tsv" || other == "features.tsv" || other == "genes.tsv";
}

/// Sorted, and without hidden ones.
std::vector<std::string> names_of_files(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && entry.is_regular_file(ignored)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

/// The *matrix.mtx files of a folder, or else any *.mtx. A gzipped copy of another does not count.
std::vector<std::string> matrices_in(const std::string& folder) {
  const std::vector<std::string> names = names_of_files(folder);
  std::vector<std::string> found;
  for (const std::string_view ending : {"matrix.mtx", ".mtx"}) {
    for (const std::string& name : names) {
      if (without_gz(name).ends_with(ending) && (found.empty() || name != found.back() + ".gz")) found.push_back(name);
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

std::vector<Companion> find_companions(const std::string& matrix_path) {
  const std::filesystem::path folder = std::filesystem::path(matrix_path).parent_path();
  const std::string matrix = std::filesystem::path(matrix_path).filename();
  const std::vector<std::string> matrix_words = words_of(matrix);
  std::vector<std::pair<std::tuple<bool, bool, size_t, size_t>, Companion>> ranked;
  for (const std::string& name : names_of_files(folder)) {
    const bool standard = is_standard(without_gz(matrix), without_gz(name));
    const std::string ending = std::filesystem::path(without_gz(name)).extension();
    const bool text = is_one_of(ending, {"txt", "tsv", "csv", "mtxrows", "mtxcols"});
    if (!standard && (!text || without_gz(name) == without_gz(matrix))) continue;
    const auto added = added_words(matrix_words, words_of(name));
    const std::vector<std::string> words = added.value_or(words_of(name));
    const auto* side = std::ranges::find_if(
        side_words, [&](const auto& entry) { return std::ranges::find(words, entry.first) != words.end(); });
    if (side == std::end(side_words)) continue;
    const bool belongs = standard || (added && std::ranges::count_if(words, is_filler) + 1 == words.size());
    ranked.push_back(
        {{!standard, !belongs, words.size(), side - side_words}, {folder / name, side->second, belongs, standard}});
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::vector<Companion> companions;
  companions.reserve(ranked.size());
  for (auto& [rank, companion] : ranked) companions.push_back(std::move(companion));
  return companions;
}

std::string matrix_file_of(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return path;
  const std::vector<std::string> found = matrices_in(path);
  if (found.size() == 1) return std::filesystem::path(path) / found[0];
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
    if (marks_zarr(entry.path())) throw InputError(fmt::format("{}: {}", path, zarr_refusal));
  }
  throw InputError(
      fmt::format("{} is a folder with {}; give a file, or a 10x folder with one matrix.mtx or matrix.mtx.gz", path,
                  found.empty() ? "no matrix.mtx" : shown(found)));
}

std::vector<std::string> files_read_for(const std::string& path) {
  std::vector<std::string> files{path};
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    const std::vector<std::string> found = matrices_in(path);
    if (found.empty()) return {};
    files = {std::filesystem::path(path) / found[0]};
  }
  try {
    const Format format = detect_format(files[0]);
    if (format != Format::matrix_market && format != Format::docword && format != Format::npz) return files;
  } catch (const InputError&) {
    return files;  // opening it reports the fault
  }
  for (const Companion& companion : find_companions(files[0])) {
    if (companion.belongs) files.push_back(companion.path);
  }
  return files;
}

}  // namespace aitch
