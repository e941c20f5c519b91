// The host's singular value decomposition.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail {

template <class T>
struct svd_routine<host, T> {
  static unconverged run(matrices<T> a, real_t<T>* s, T* u, T* vh);
};

template <class T>
unconverged svd_routine<host, T>::run(matrices<T> a, real_t<T>* s, T* u, T* vh) {
  using matrix = cpu::eigen_matrix<T>;
  const int64_t k = std::min(a.rows, a.columns);
  for (int64_t index = 0; index < a.count; ++index) {
    const Eigen::BDCSVD<matrix> factors(
        cpu::matrix_at(a, index), u == nullptr ? 0 : Eigen::ComputeThinU | Eigen::ComputeThinV);
    if (factors.info() != Eigen::Success) return index;
    std::copy_n(factors.singularValues().data(), k, s + index * k);
    if (u == nullptr) continue;
    cpu::matrix_at<T>({u, a.count, a.rows, k}, index) = factors.matrixU();
    cpu::matrix_at<T>({vh, a.count, k, a.columns}, index) = factors.matrixV().adjoint();
  }
  return {};
}

WEFT_HOST_ROUTINE(svd_routine)

}  // namespace weft::detail
