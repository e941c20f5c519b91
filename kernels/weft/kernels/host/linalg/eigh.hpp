// The host's eigendecomposition of Hermitian matrices.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/linalg/matrices.hpp>

template <class T>
struct weft::detail::eigh_routine<weft::host, T> {
  static unconverged run(matrices<T> a, real_t<T>* values, bool with_vectors);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail {

template <class T>
unconverged eigh_routine<host, T>::run(matrices<T> a, real_t<T>* values, bool with_vectors) {
  Eigen::SelfAdjointEigenSolver<cpu::eigen_matrix<T>> solver;
  for (int64_t index = 0; index < a.count; ++index) {
    const int wanted = with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly;
    const auto shift = cpu::solve_or_shift<T>(cpu::matrix_at(a, index), [&] {
      return solver.compute(cpu::matrix_at(a, index), wanted).info();
    });
    if (!shift) return index;
    for (const real_t<T> value : solver.eigenvalues()) *values++ = value - *shift;
    if (with_vectors) std::copy_n(solver.eigenvectors().data(), a.rows * a.rows, a[index]);
  }
  return {};
}

WEFT_HOST_ROUTINE(eigh_routine)

}  // namespace weft::detail
#endif
