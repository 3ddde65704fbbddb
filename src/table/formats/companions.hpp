#pragma once

#include <string>
#include <vector>

namespace aitch {

/// A file beside a matrix whose name says that it lists the names of one side.
struct Companion {
  enum class Side { samples, bins, rows, columns };  // the last two are of the matrix as it is stored

  std::string path;
  Side side = Side::samples;
  bool belongs = false;   // its name is the matrix's, but for words such as "barcodes" and "counts"
  bool standard = false;  // it is named just as Cell Ranger or the UCI collection names it
};

/// By their names alone; the likeliest come first.
std::vector<Companion> find_companions(const std::string& matrix_path);

/// The matrix file of a folder such as 10x's; any other path as it is.
std::string matrix_file_of(const std::string& path);

/// The files that reading `path` may open: itself or the matrix in it, and the names beside that.
std::vector<std::string> files_read_for(const std::string& path);

}  // namespace aitch
