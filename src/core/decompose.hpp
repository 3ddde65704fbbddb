#pragma once

#include <vector>

#include "core/rows.hpp"

namespace aitch {

struct Eigensystem {
  std::vector<double> values;  // falling
  Rows<double> vectors;        // one in each column, with its largest entry positive
};

/// Of a small, dense, symmetric matrix.
Eigensystem symmetric_eigensystem(const Points& matrix);

Eigensystem symmetric_eigensystem(const Rows<double>& matrix);

/// The Rayleigh-Ritz step. For columns X and a symmetric A, takes X'X and X'AX, and gives the orthonormal combinations
/// of the columns that come nearest to eigenvectors of A. Where the columns are all but dependent, some come out short.
Eigensystem ritz_pairs(const Rows<double>& gram, const Rows<double>& projected);

/// Given the Gram matrix of some columns, the matrix that turns them into orthonormal ones by Gram-Schmidt. Columns
/// that lie in the span of earlier ones, to float precision, are dropped.
Points orthonormalizer(const Points& gram);

}  // namespace aitch
