// Triangular solves on the host.
#pragma once

#include <cstdint>

#include <weft/kernels/linalg/matrices.hpp>

template <class T>
struct weft::detail::triangular_routine<weft::host, T> {
  static void run(const char* operation, const triangles<T>& t, const batch_map& which,
                  matrices<T> x);
};

// nvcc's device pass warns about Eigen, and needs only the declaration.
#ifndef __CUDA_ARCH__
#include <weft/kernels/host/linalg/blocks.hpp>

namespace weft::detail {
namespace cpu {

template <int Order, class T, class Sides>
void substitute(const triangles<T>& t, int64_t index, Sides x) {
  const Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>> a(
      t.stored[index], t.stored.rows, t.stored.rows);
  if (t.is_lower && t.has_unit_diagonal) {
    a.template triangularView<Eigen::UnitLower>().solveInPlace(x);
  } else if (t.is_lower) {
    a.template triangularView<Eigen::Lower>().solveInPlace(x);
  } else if (t.has_unit_diagonal) {
    a.template triangularView<Eigen::UnitUpper>().solveInPlace(x);
  } else {
    a.template triangularView<Eigen::Upper>().solveInPlace(x);
  }
}

}  // namespace cpu

template <class T>
void triangular_routine<host, T>::run(const char* /*operation*/, const triangles<T>& t,
                                      const batch_map& which, matrices<T> x) {
  using row_major = typename Eigen::Transpose<cpu::eigen_matrix<T>>::PlainObject;
  const int64_t n = x.columns;
  cpu::share_matrices(x.count, n * n * x.rows, [&](int64_t index) {
    const auto solve_for = [&](auto sides) {
      if (t.is_row_major) return cpu::substitute<Eigen::RowMajor>(t, which(index), sides);
      cpu::substitute<Eigen::ColMajor>(t, which(index), sides);
    };
    if (x.rows == 1) return solve_for(Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>>(x[index], n));
    solve_for(Eigen::Map<row_major>(x[index], n, x.rows));
  });
}

WEFT_HOST_ROUTINE(triangular_routine)

}  // namespace weft::detail
#endif
