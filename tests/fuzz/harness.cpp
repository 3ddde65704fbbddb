#include "harness.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"
#include "table/formats/archive.hpp"
#include "table/formats/doubts.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/readers.hpp"
#include "table/formats/sheet.hpp"

namespace aitch {
namespace {

constexpr int64_t most_rows = 2000;  // a few bytes may claim a million empty rows, which only costs time

void require(bool holds) {
  if (!holds) std::abort();
}

/// Calls `parse` with an empty spool and options that name a file of `bytes`. Their length picks the other options.
template <class Parse>
void with_file(std::string_view bytes, Parse parse) {
  static const std::string folder = [] {
    std::string path = std::filesystem::temp_directory_path() / "aitch-fuzz-XXXXXX";
    require(mkdtemp(path.data()) != nullptr);
    return path;
  }();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) std::filesystem::resize_file(entry, 0);
  ReadOptions options{folder + "/input", bytes.size() % 3 == 0};
  if (bytes.size() % 5 == 0) options.labels = "site";
  if (bytes.size() % 7 == 0) options.header = bytes.size() % 2 == 0 ? "yes" : "no";
  if (bytes.size() % 11 == 0) options.skip_columns = {"2"};
  options.as_is = bytes.size() % 13 == 0;
  options.unpacking_folder = folder;
  std::ofstream(options.path, std::ios::binary) << bytes;
  try {
    parse(std::make_shared<Spool>(folder, folder, 1024), options);
  } catch (const InputError&) {
    return;
  }
}

/// What a reader accepts must read back as a well-formed table.
void check(const std::shared_ptr<Spool>& spool, const Contents& contents) {
  if (contents.rows > most_rows) return;
  spool->finish(contents.rows);
  for (const RecordFile* file : {&spool->names, &spool->labels})
    require(file->size() == 0 || file->size() == contents.rows);
  for (const auto* list : {&contents.bin_names.names, &contents.bin_names.descriptions}) {
    require(list->empty() || list->size() == contents.bins);
  }
  const auto source = spooled_rows({spool}, {contents.bins, true, spool->nonzeros()}, "input");
  require(source->rows() == contents.rows && contents.bins <= max_bins);
  const Counts counts = source->read({0, contents.rows});
  require(counts.values.size() == spool->nonzeros());
  for (size_t row = 0; row < counts.size(); ++row) {
    int32_t previous = -1;
    for (const int32_t bin : counts[row].indices) require(std::exchange(previous, bin) < bin && bin < contents.bins);
  }
  const std::vector<std::string>& names = contents.bin_names.names;
  if (contents.layout != nullptr) require(bins_left_out(*contents.layout, names, true).size() == names.size());
  const auto column = spooled_names({spool});
  const std::vector<std::string> samples = column ? column->read({0, contents.rows}) : std::vector<std::string>();
  doubts_about({counts, true, samples, names, "turn it"});
}

void fuzz_reader(std::string_view bytes, Contents (*read)(Spool&, const ReadOptions&)) {
  with_file(bytes, [&](const auto& spool, const ReadOptions& options) { check(spool, read(*spool, options)); });
}

}  // namespace

void fuzz_table(std::string_view bytes) {
  with_file(bytes, [](const auto&, const ReadOptions& options) { detect_format(options.path); });
  fuzz_reader(bytes, read_table);
}

void fuzz_coordinates(std::string_view bytes) {
  fuzz_reader(bytes, bytes.starts_with('%') ? read_matrix_market : read_docword);
}

void fuzz_svmlight(std::string_view bytes) { fuzz_reader(bytes, read_svmlight); }

void fuzz_biom_json(std::string_view bytes) { fuzz_reader(bytes, read_biom_json); }

void fuzz_array(std::string_view bytes) {
  fuzz_reader(bytes, read_array);
  with_file(bytes, [](const auto& spool, const ReadOptions& options) {
    if (const auto source = open_array_in_place(options)) source->read({0, source->rows()});
  });
  with_file(bytes, [](const auto&, const ReadOptions& options) {
    array_sheet(options.path).for_each_entry([](int64_t, auto) {});
  });
}

void fuzz_archive(std::string_view bytes) {
  fuzz_reader(bytes, read_npz);
  with_file(bytes, [](const auto&, const ReadOptions& options) {
    if (detect_format(options.path) == Format::qza) Archive(options.path).unpack_artifact(options.unpacking_folder);
  });
}

/// A form feed parts the list of samples from that of bins.
void fuzz_names_beside(std::string_view bytes) {
  with_file(bytes, [&](const auto& spool, const ReadOptions& options) {
    const size_t cut = std::min(bytes.find('\f'), bytes.size());
    std::ofstream(options.path) << "%%MatrixMarket matrix coordinate integer general\n2 3 1\n1 2 5\n";
    std::ofstream(options.path + "_cells.csv") << bytes.substr(0, cut);
    std::ofstream(options.path + "_genes.tsv") << bytes.substr(std::min(cut + 1, bytes.size()));
    check(spool, read_matrix_market(*spool, options));
  });
}

void fuzz_side_tables(std::string_view bytes) {
  with_file(bytes, [&](const auto&, const ReadOptions& options) {
    const Sheet sheet = text_sheet(options.path);
    sheet.for_each_entry([&](int64_t, auto cells) { require(cells.size() == sheet.headings.size()); });
  });
  with_file(bytes, [&](const auto&, const ReadOptions& options) {
    BinNames bins;
    if (bytes.size() % 2 == 0) bins.names = {"a", "b", "c"};
    std::vector<std::string> warnings;
    apply_bin_names(options.path, 3, bins, warnings);
    require(bins.names.size() == 3 && (bins.descriptions.empty() || bins.descriptions.size() == 3));
  });
}

}  // namespace aitch
