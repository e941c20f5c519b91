// The host's eigendecomposition of general matrices.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include <weft/kernels/matrices.hpp>

template <class T>
struct weft::detail::eig_routine<weft::host, T> {
  using complex = std::complex<real_t<T>>;
  static unconverged run(matrices<T> a, complex* values, complex* vectors);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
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
unconverged eig_routine<host, T>::run(matrices<T> a, complex* values, complex* vectors) {
  const int64_t n = a.rows;
  cpu::eigen_matrix<complex> balanced(n, vectors == nullptr ? 0 : n);
  for (int64_t index = 0; index < a.count; ++index, values += n) {
    const auto axes = cpu::balance(a, index);
    cpu::eigen_matrix<T> work = cpu::matrix_at(a, index);
    const auto find = [&] {
      return cpu::find_eigenpairs(work, values, vectors == nullptr ? nullptr : balanced.data());
    };
    if (!find()) {
      // Eigen judges an element negligible by its neighbours on the diagonal, and at a low rank
      // those can underflow. A shift keeps them large.
      const real_t<T> shift = work.cwiseAbs().maxCoeff();
      for (int64_t i = 0; i < n; ++i) work(i, i) += shift;
      if (!find()) return index;
      for (int64_t i = 0; i < n; ++i) values[i] -= shift;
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
#endif
