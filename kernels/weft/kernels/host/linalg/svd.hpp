// The host's singular value decomposition.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/linalg/matrices.hpp>

template <class T>
struct weft::detail::svd_routine<weft::host, T> {
  static unconverged run(matrices<T> a, real_t<T>* s, T* u, T* vh);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
#include <weft/kernels/host/linalg/bidiagonal_svd.hpp>
#include <weft/kernels/host/linalg/eigen.hpp>
#include <weft/kernels/host/linalg/reflect.hpp>

namespace weft::detail {

template <class T>
unconverged svd_routine<host, T>::run(matrices<T> a, real_t<T>* s, T* u, T* vh) {
  using matrix = cpu::eigen_matrix<T>;
  const bool is_wide = a.rows < a.columns;
  const int64_t k = std::min(a.rows, a.columns);
  cpu::bidiagonal_svd<real_t<T>> core(k, u != nullptr);
  matrix tall;
  matrix square;
  for (int64_t index = 0; index < a.count; ++index) {
    if (is_wide) {
      tall = cpu::matrix_at(a, index).adjoint();
    } else {
      tall = cpu::matrix_at(a, index);
    }
    // Eigen has no public name for this.
    const Eigen::internal::UpperBidiagonalization<matrix> reduced(tall);
    auto band = reduced.bidiagonal();
    core.compute(band.template diagonal<0>().data(), band.template diagonal<1>().data());
    for (int64_t j = 0; j < k; ++j) *s++ = core.value(j);
    if (u == nullptr) continue;

    tall.setZero();
    square.resize(k, k);
    for (int64_t j = 0; j < k; ++j) {
      std::copy_n(core.left_vector(j), k, &tall(0, j));
      std::copy_n(core.right_vector(j), k, &square(0, j));
    }
    const matrix& packed = reduced.householder();
    auto vectors = cpu::matrix_at<T>({a[index], 1, packed.rows(), k}, 0);
    vectors = packed;
    cpu::reflect<T>(vectors, packed.diagonal().conjugate(), tall);
    vectors.topRows(k) = packed.topRows(k).adjoint();
    cpu::reflect<T>(vectors.middleRows(1, k - 1), packed.template diagonal<1>(),
                    square.bottomRows(k - 1));
    cpu::matrix_at<T>({u, a.count, a.rows, k}, index) = is_wide ? square : tall;
    cpu::matrix_at<T>({vh, a.count, k, a.columns}, index) = (is_wide ? tall : square).adjoint();
  }
  return {};
}

WEFT_HOST_ROUTINE(svd_routine)

}  // namespace weft::detail
#endif
