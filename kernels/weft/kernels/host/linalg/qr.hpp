// The host's QR decomposition.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail {

template <class T>
struct qr_routine<host, T> {
  static void run(matrices<T> a, T* q, T* r);
};

template <class T>
void qr_routine<host, T>::run(matrices<T> a, T* q, T* r) {
  using matrix = cpu::eigen_matrix<T>;
  const int64_t k = std::min(a.rows, a.columns);
  for (int64_t index = 0; index < a.count; ++index) {
    Eigen::Ref<matrix> work = cpu::matrix_at(a, index);
    const Eigen::HouseholderQR<Eigen::Ref<matrix>> factors(work);
    matrix thin = matrix::Identity(a.rows, k);
    factors.householderQ().applyThisOnTheLeft(thin);
    cpu::matrix_at<T>({q, a.count, k, a.rows}, index) = thin.transpose();
    cpu::matrix_at<T>({r, a.count, a.columns, k}, index) =
        work.topRows(k).transpose().template triangularView<Eigen::Lower>();
  }
}

WEFT_HOST_ROUTINE(qr_routine)

}  // namespace weft::detail
