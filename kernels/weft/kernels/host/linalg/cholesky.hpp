// Cholesky factorisation on the host, by halves, on Eigen's products and triangular solves.
//
// Eigen's own does not say where it failed, and in 3.4 its complex division overflows early.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>

#include <weft/kernels/linalg/matrices.hpp>

template <class T>
struct weft::detail::cholesky_routine<weft::host, T> {
  static void run(const char* operation, matrices<T> a);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
#include <weft/kernels/host/linalg/blocks.hpp>

namespace weft::detail {
namespace cpu {

/// Turns the upper triangle into that of `u`, where the matrix is `u^H u`. It goes on past a
/// failure, which the diagonal shows.
template <class T>
void factor_hermitian(eigen_block<T> a) {
  if (a.rows() <= narrow_panel) {
    for (int64_t j = 0; j < a.rows(); ++j) {
      for (int64_t i = 0; i <= j; ++i) {
        T left = a(i, j);
        for (int64_t k = 0; k < i; ++k) left -= Eigen::numext::conj(a(k, i)) * a(k, j);
        a(i, j) = i < j ? left / std::real(a(i, i)) : T{std::sqrt(std::real(left))};
      }
    }
    return;
  }
  const int64_t done = panel_width(a.rows());
  const int64_t right = a.rows() - done;
  const eigen_block<T> corner = a.topLeftCorner(done, done);
  eigen_block<T> u = a.topRightCorner(done, right);
  eigen_block<T> rest = a.bottomRightCorner(right, right);
  cpu::factor_hermitian<T>(corner);
  corner.adjoint().template triangularView<Eigen::Lower>().solveInPlace(u);
  rest.template selfadjointView<Eigen::Upper>().rankUpdate(u.adjoint(), -1);
  cpu::factor_hermitian<T>(rest);
}

}  // namespace cpu

template <class T>
void cholesky_routine<host, T>::run(const char* /*operation*/, matrices<T> a) {
  cpu::share_matrices(a.count, a.rows * a.rows * a.rows,
                      [&](int64_t index) { cpu::factor_hermitian<T>(cpu::matrix_at(a, index)); });
}

WEFT_HOST_ROUTINE(cholesky_routine)

}  // namespace weft::detail
#endif
