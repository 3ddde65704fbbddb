// NumPy's .npz: one of its arrays, or a sparse matrix as SciPy saves it.
#include <cmath>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/archive.hpp"
#include "table/formats/array_values.hpp"
#include "table/formats/matrix_names.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

class SparseNpz {
 public:
  SparseNpz(Archive& archive, const ReadOptions& options, const std::string& folder)
      : archive_(archive), options_(options), folder_(folder) {}

  Contents read(Spool& spool) {
    const std::string format = open("format").next_text();
    if (format != "csr" && format != "csc" && format != "coo") {
      fail(fmt::format("the matrix is of the kind {}; save its tocsr()", shown(format)));
    }
    ArrayValues shape = open("shape"), values = open("data");
    if (shape.size() != 2) fail("the matrix does not have two axes");
    const int64_t rows = next_index(shape, max_rows + 1), columns = next_index(shape, max_rows + 1);
    const MatrixNames names(options_, rows, columns, false);
    const bool turned = names.samples_in_columns();
    Contents contents{.rows = turned ? columns : rows,
                      .bins = static_cast<size_t>(turned ? rows : columns),
                      .sparse = true,
                      .samples_in_columns = turned};
    check_shape(options_.path, contents.rows, static_cast<int64_t>(contents.bins));
    check_filling(options_.path, contents.rows, values.size());
    const auto add = [&](int64_t row, int64_t column) {
      spool.add_entry(turned ? column : row, turned ? row : column, values.next());
    };
    if (format == "coo") {
      read_coordinates(rows, columns, values.size(), add);
    } else if (format == "csr") {
      read_compressed(rows, columns, values.size(), add);
    } else {
      read_compressed(columns, rows, values.size(), [&](int64_t column, int64_t row) { add(row, column); });
    }
    names.read(spool, contents);
    return contents;
  }

 private:
  using Add = std::function<void(int64_t, int64_t)>;

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", options_.path, cause));
  }
  ArrayValues open(const std::string& name) { return ArrayValues(archive_.unpack(name + ".npy", folder_)); }

  int64_t next_index(ArrayValues& array, int64_t end) const {
    const double index = array.next();
    if (index >= 0 && index < static_cast<double>(end) && index == std::floor(index))
      return static_cast<int64_t>(index);
    fail(fmt::format("the index or size {} is out of range; save the matrix again", index));
  }

  void read_coordinates(int64_t rows, int64_t columns, int64_t entries, const Add& add) {
    ArrayValues row_indices = open("row"), column_indices = open("col");
    if (row_indices.size() != entries || column_indices.size() != entries) fail("its arrays differ in length");
    for (int64_t entry = 0; entry < entries; ++entry) {
      const int64_t row = next_index(row_indices, rows);
      add(row, next_index(column_indices, columns));
    }
  }

  void read_compressed(int64_t lines, int64_t width, int64_t entries, const Add& add) {
    ArrayValues offsets = open("indptr"), indices = open("indices");
    if (offsets.size() != lines + 1 || indices.size() != entries) fail("its arrays do not fit its shape");
    int64_t entry = next_index(offsets, 1);
    for (int64_t line = 0; line < lines; ++line) {
      const int64_t end = next_index(offsets, entries + 1);
      if (end < entry) fail("indptr falls; save the matrix again");
      for (; entry < end; ++entry) add(line, next_index(indices, width));
    }
  }

  Archive& archive_;
  const ReadOptions& options_;
  const std::string& folder_;
};

}  // namespace

Contents read_npz(Spool& spool, const ReadOptions& options) {
  Archive archive(options.path);
  if (options.dataset.empty() && archive.has("format.npy") && archive.has("shape.npy")) {
    return SparseNpz(archive, options, options.unpacking_folder).read(spool);
  }
  std::vector<std::string> arrays = archive.members();
  const std::string member = options.dataset.empty() && arrays.size() == 1 ? arrays[0] : options.dataset + ".npy";
  if (!archive.has(member)) {
    for (std::string& name : arrays) name = name.substr(0, name.rfind(".npy"));
    throw InputError(fmt::format("{} holds the arrays {}; choose one with `{}dataset`", options.path, shown(arrays),
                                 options.setting_prefix));
  }
  ReadOptions unpacked = options;
  unpacked.path = archive.unpack(member, options.unpacking_folder);
  return read_array(spool, unpacked);
}

}  // namespace aitch
