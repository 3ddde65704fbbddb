#include "core/decompose.hpp"

#include <Eigen/Eigenvalues>

namespace aitch {
namespace {

Eigen::MatrixXd to_matrix(const Points& square) {
  const auto size = static_cast<Eigen::Index>(square.bins);
  return Eigen::Map<const Eigen::MatrixXf>(square.values.data(), size, size).cast<double>();
}

Eigen::MatrixXd to_matrix(const Rows<double>& square) {
  const auto size = static_cast<Eigen::Index>(square.bins);
  return Eigen::Map<const Eigen::MatrixXd>(square.values.data(), size, size);
}

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Eigensystem in_falling_order(const Eigen::VectorXd& rising_values, const Eigen::MatrixXd& vectors) {
  const Eigen::Index size = rising_values.size();
  Eigensystem system{{}, Rows<double>::zeros(size, size)};
  for (Eigen::Index column = 0; column < size; ++column) {
    const auto vector = vectors.col(size - 1 - column);
    const double sign = vector.maxCoeff() >= -vector.minCoeff() ? 1 : -1;
    system.values.push_back(rising_values[size - 1 - column]);
    for (Eigen::Index row = 0; row < size; ++row) system.vectors.values[row * size + column] = sign * vector[row];
  }
  return system;
}

}  // namespace

Eigensystem symmetric_eigensystem(const Points& matrix) {
  const Solver solver(to_matrix(matrix));
  return in_falling_order(solver.eigenvalues(), solver.eigenvectors());
}

Eigensystem symmetric_eigensystem(const Rows<double>& matrix) {
  const Solver solver(to_matrix(matrix));
  return in_falling_order(solver.eigenvalues(), solver.eigenvectors());
}

Eigensystem ritz_pairs(const Rows<double>& gram, const Rows<double>& projected) {
  constexpr double least_independence = 1e-5;  // below it, a Gram matrix of floats holds mostly rounding
  const Eigen::MatrixXd inner = to_matrix(gram);
  const Eigen::VectorXd to_unit = inner.diagonal().cwiseMax(1e-12).cwiseSqrt().cwiseInverse();
  const Solver span(Eigen::MatrixXd(to_unit.asDiagonal() * inner * to_unit.asDiagonal()));
  const Eigen::MatrixXd basis = to_unit.asDiagonal() * span.eigenvectors() *
                                span.eigenvalues().cwiseMax(least_independence).cwiseSqrt().cwiseInverse().asDiagonal();
  const Solver within(Eigen::MatrixXd(basis.transpose() * to_matrix(projected) * basis));
  return in_falling_order(within.eigenvalues(), basis * within.eigenvectors());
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
