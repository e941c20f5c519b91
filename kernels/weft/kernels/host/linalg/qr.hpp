// The host's QR decomposition.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/linalg/matrices.hpp>

template <class T>
struct weft::detail::qr_routine<weft::host, T> {
  static void run(matrices<T> a, T* q, T* r);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
#include <weft/kernels/host/linalg/eigen.hpp>
#include <weft/kernels/host/linalg/reflect.hpp>

namespace weft::detail {

template <class T>
void qr_routine<host, T>::run(matrices<T> a, T* q, T* r) {
  using matrix = cpu::eigen_matrix<T>;
  const int64_t k = std::min(a.rows, a.columns);
  for (int64_t index = 0; index < a.count; ++index) {
    Eigen::Ref<matrix> work = cpu::matrix_at(a, index);
    const Eigen::HouseholderQR<Eigen::Ref<matrix>> factors(work);
    matrix thin = matrix::Identity(a.rows, k);
    cpu::reflect<T>({a[index], 1, a.rows, k}, factors.hCoeffs().conjugate(), 0, thin);
    cpu::matrix_at<T>({q, a.count, k, a.rows}, index) = thin.transpose();
    cpu::matrix_at<T>({r, a.count, a.columns, k}, index) =
        work.topRows(k).transpose().template triangularView<Eigen::Lower>();
  }
}

WEFT_HOST_ROUTINE(qr_routine)

}  // namespace weft::detail
#endif
