#include "core/decompose.hpp"

#include <Eigen/Eigenvalues>

namespace aitch {
namespace {

Eigen::MatrixXd to_matrix(const Points& square) {
  const auto size = static_cast<Eigen::Index>(square.bins);
  return Eigen::Map<const Eigen::MatrixXf>(square.values.data(), size, size).cast<double>();
}

}  // namespace

Eigensystem symmetric_eigensystem(const Points& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_matrix(matrix));
  const auto size = static_cast<Eigen::Index>(matrix.bins);
  Eigensystem system{{}, Rows<double>::zeros(size, size)};
  for (Eigen::Index column = 0; column < size; ++column) {
    const auto vector = solver.eigenvectors().col(size - 1 - column);
    const double sign = vector.maxCoeff() >= -vector.minCoeff() ? 1 : -1;
    system.values.push_back(solver.eigenvalues()[size - 1 - column]);
    for (Eigen::Index row = 0; row < size; ++row) system.vectors.values[row * size + column] = sign * vector[row];
  }
  return system;
}

Points orthonormalizer(const Points& gram) {
  const Eigen::MatrixXd inner = to_matrix(gram);
  const Eigen::Index size = inner.rows();
  Eigen::MatrixXd combinations = Eigen::MatrixXd::Zero(size, size);
  Eigen::Index kept = 0;
  for (Eigen::Index column = 0; column < size; ++column) {
    const auto earlier = combinations.topLeftCorner(column, kept);
    const Eigen::VectorXd overlaps = earlier.transpose() * inner.col(column).head(column);
    const double rest = inner(column, column) - overlaps.squaredNorm();
    if (!(rest > 2e-5 * inner(column, column))) continue;
    combinations.col(kept).head(column) = earlier * overlaps / -std::sqrt(rest);
    combinations(column, kept++) = 1 / std::sqrt(rest);
  }
  Points result = Points::zeros(size, kept);
  Eigen::Map<Eigen::MatrixXf>(result.values.data(), kept, size) = combinations.leftCols(kept).transpose().cast<float>();
  return result;
}

}  // namespace aitch
