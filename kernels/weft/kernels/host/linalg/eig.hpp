// The host's eigendecomposition of general matrices.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include <weft/kernels/host/linalg/balance.hpp>
#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail {
namespace cpu {

// Both write the values and, unless that is null, the column-major vectors, or else give false.

template <floating Real>
bool find_eigenpairs(const eigen_matrix<Real>& a, std::complex<Real>* values,
                     std::complex<Real>* vectors) {
  const Eigen::EigenSolver<eigen_matrix<Real>> solver(a, vectors != nullptr);
  if (solver.info() != Eigen::Success) return false;
  const int64_t n = a.rows();
  std::copy_n(solver.eigenvalues().data(), n, values);
  if (vectors == nullptr) return true;
  // Eigen's own unpacking takes a pair that is nearly real for two real values.
  const auto& packed = solver.pseudoEigenvectors();
  for (int64_t j = 0; j < n; ++j) {
    const Real sign = values[j].imag();
    for (int64_t i = 0; i < n; ++i) {
      *vectors++ = {packed(i, sign < 0 ? j - 1 : j), sign > 0   ? packed(i, j + 1)
                                                     : sign < 0 ? -packed(i, j)
                                                                : 0};
    }
  }
  return true;
}

/// `ComplexEigenSolver` does not rescale as it substitutes, and overflows on a defective matrix.
template <complex_number T>
bool find_eigenpairs(const eigen_matrix<T>& a, T* values, T* vectors) {
  using real = real_t<T>;
  const Eigen::ComplexSchur<eigen_matrix<T>> schur(a, vectors != nullptr);
  if (schur.info() != Eigen::Success) return false;
  const int64_t n = a.rows();
  const eigen_matrix<T>& triangle = schur.matrixT();
  for (int64_t j = 0; j < n; ++j) values[j] = triangle(j, j);
  if (vectors == nullptr) return true;

  constexpr real epsilon = std::numeric_limits<real>::epsilon();
  const real negligible = std::max(epsilon * epsilon * triangle.cwiseAbs().maxCoeff(),
                                   std::numeric_limits<real>::min());
  eigen_matrix<T> solved = eigen_matrix<T>::Identity(n, n);
  for (int64_t j = 1; j < n; ++j) {
    const real least_gap = std::max(epsilon * std::abs(values[j]), negligible);
    auto x = solved.col(j);
    for (int64_t i = j; i >= 0; --i) {
      const T gap = values[j] - values[i];
      if (i < j) x(i) /= std::abs(gap) < least_gap ? least_gap : gap;
      if (const real size = std::abs(x(i)); size > 1) x *= T{1 / size};
      x.head(i) += T{x(i)} * triangle.col(i).head(i);
    }
  }
  Eigen::Map<eigen_matrix<T>>(vectors, n, n).noalias() = schur.matrixU() * solved;
  return true;
}

}  // namespace cpu

template <class T>
struct eig_routine<host, T> {
  using complex = std::complex<real_t<T>>;
  static unconverged run(matrices<T> a, complex* values, complex* vectors);
};

template <class T>
unconverged eig_routine<host, T>::run(matrices<T> a, complex* values, complex* vectors) {
  const int64_t n = a.rows;
  cpu::eigen_matrix<complex> balanced(n, vectors == nullptr ? 0 : n);
  for (int64_t index = 0; index < a.count; ++index) {
    const auto axes = cpu::balance(a, index);
    if (!cpu::find_eigenpairs(cpu::eigen_matrix<T>(cpu::matrix_at(a, index)), values + index * n,
                              vectors == nullptr ? nullptr : balanced.data())) {
      return index;
    }
    for (int64_t j = 0; j < balanced.cols(); ++j, vectors += n) {
      const real_t<T> size = balanced.col(j).cwiseAbs().maxCoeff();
      if (!(size > 0) || !balanced.col(j).allFinite()) return index;
      const complex* from = &balanced(0, j);
      for (const cpu::balanced_axis& axis : axes) {
        vectors[axis.origin] = *from++ / size * std::ldexp(real_t<T>{1}, axis.exponent);
      }
    }
  }
  return {};
}

WEFT_HOST_ROUTINE(eig_routine)

}  // namespace weft::detail
