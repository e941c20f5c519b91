// QR on the GPU: the choice of method, and cuSOLVER's Householder QR, which serves any matrix.
//
// Every method gives R a diagonal that is not negative, so the result does not show the choice.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <tuple>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/block_qr.cuh>
#include <weft/kernels/cuda/linalg/cholesky_qr.cuh>
#include <weft/kernels/cuda/linalg/solver_calls.cuh>

namespace weft::detail {
namespace gpu {

/// Copies a row-major factor out of the matrix on which cuSOLVER works: R, which also notes the
/// signs of its diagonal, or later Q.
template <class T>
struct take_qr_factor {
  matrices<T> a;
  T* factor;
  real_t<T>* signs;
  bool is_r;

  __device__ void operator()(int64_t at) const {
    const int64_t i = at / a.columns, j = at % a.columns;
    const T element = a.data[j * a.rows + i];
    if (!is_r) {
      factor[at] = signs[j] * element;
      return;
    }
    const real_t<T> sign = sign_of_real(a.data[i * a.rows + i]);
    factor[at] = i > j ? T{0} : sign * element;
    if (i == j) signs[i] = sign;
  }
};

/// Factorises matrix `index`.
template <class T>
void householder_qr(const char* operation, libraries& with, matrices<T> a, T* q, T* r,
                    int64_t index) {
  using take = take_qr_factor<to_cuda_t<T>>;
  constexpr auto form_q =
      for_type<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
  constexpr auto size_for_q = for_type<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                          cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
  constexpr cudaDataType type = data_type<T>;
  const int64_t m = a.rows, n = a.columns, k = std::min(m, n);
  T* const own = a[index];
  const spare<T> tau(operation, k);
  const spare<real_t<T>> signs(operation, k);
  // It tells only of bad arguments, as the status does.
  const spare<int> info(operation, 1);

  call_solver(operation, with, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf,
              std::tuple(m, n, type, own, m, type, tau.data(), type), info.data());
  each_position(k * n,
                take{{in_kernel(own), 1, m, n}, in_kernel(r + index * k * n), signs.data(), true});
  if (q == nullptr) return;
  const int rows = vendor_int(operation, m), columns = vendor_int(operation, k);
  int length = 0;
  check(size_for_q(with.solver(), rows, columns, columns, vendor(own), rows, vendor(tau.data()),
                   &length),
        operation);
  auto* const work = static_cast<T*>(with.workspace(static_cast<std::size_t>(length) * sizeof(T)));
  check(form_q(with.solver(), rows, columns, columns, vendor(own), rows, vendor(tau.data()),
               vendor(work), length, info.data()),
        operation);
  each_position(m * k,
                take{{in_kernel(own), 1, m, k}, in_kernel(q + index * m * k), signs.data(), false});
}

template <class T>
bool suits_block_qr(matrices<T> a) {
  // One block is as fast as cuSOLVER at this size. Blocks run side by side, and its calls in turn.
  constexpr int64_t break_even = 64 * 64, side_by_side = 64;
  return std::min(a.rows, a.columns) <= block_qr::most_reflectors &&
         a.rows * a.columns <= break_even * std::min(a.count, side_by_side);
}

/// Does the work of `qr_routine`. `q` may be null.
template <class T>
void factor_qr(const char* operation, libraries& with, matrices<T> a, T* q, T* r) {
  if (suits_block_qr(a)) return block_qr::run(in_kernel(a), in_kernel(q), in_kernel(r));
  // In single precision even a random square matrix is too poorly conditioned.
  if constexpr (std::same_as<real_t<T>, double>) {
    if (q != nullptr && a.rows >= a.columns) {
      for (const int64_t index : cholesky_qr(operation, with, a, q, r)) {
        householder_qr(operation, with, a, q, r, index);
      }
      return;
    }
  }
  for (int64_t index = 0; index < a.count; ++index) householder_qr(operation, with, a, q, r, index);
}

}  // namespace gpu

template <class T>
struct qr_routine<device, T> {
  static void run(matrices<T> a, T* q, T* r) {
    gpu::libraries with("qr");
    gpu::factor_qr("qr", with, a, q, r);
  }
};

}  // namespace weft::detail
