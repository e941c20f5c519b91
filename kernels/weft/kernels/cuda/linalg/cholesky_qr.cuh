// QR of well-conditioned matrices by two Cholesky factorisations, which is all matrix products.
//
// With R^H R = A^H A and Q = A / R, the product Q R is right to rounding at any condition, and Q is
// orthonormal to eps cond(A)^2. If that is nearly so, a second pass makes it so to rounding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/solver_calls.cuh>

namespace weft::detail::gpu {

/// Clears what is left of A^H A around the first factor, and rejects a Q that is far from
/// orthonormal.
template <class T>
struct review_first_pass {
  T* factor;
  const T* gram;
  int64_t order;
  int* verdict;

  __device__ void operator()(int64_t at) const {
    const int64_t i = at % order, j = at / order;
    if (i < j) factor[at] = T{0};
    // Then the eigenvalues of Q^H Q are within a half of 1.
    const double limit = 0.5 / static_cast<double>(order);
    if (!(::cuda::std::abs(i == j ? gram[at] - T{1} : gram[at]) <= limit)) *verdict = 1;
  }
};

/// Writes the row-major factors of matrices that are not wide, and keeps `a`. Waits, and lists the
/// matrices whose condition is too poor.
template <class T>
std::vector<int64_t> cholesky_qr(const char* operation, libraries& with, matrices<T> a, T* q,
                                 T* r) {
  constexpr auto trsm = for_type<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64);
  constexpr auto trmm = for_type<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
  constexpr cudaDataType type = data_type<T>;
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  alignas(vendor_t<T>) const T one{1};
  const int64_t m = a.rows, n = a.columns;
  // The libraries see the transposes of the results.
  const matrices<T> qt{q, a.count, n, m}, rt{r, a.count, n, n};
  const spare<T> second(operation, n * n);
  const spare<int> unread(operation, 1);
  const verdicts outcome(operation, a.count);

  const auto square = [&](int64_t index, T* gram) {
    const matrices<T> x{qt[index], 1, n, m};
    multiply_dense(operation, with, {gram, 1, n, n}, CUBLAS_OP_N, x, CUBLAS_OP_C, x);
  };
  const auto factorise = [&](T* gram, int* info) {
    call_solver(operation, with, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
                std::tuple(lower, n, type, gram, n, type), info);
  };
  const auto divide = [&](int64_t index, const T* factor) {
    check(trsm(with.blas(), CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, m,
               vendor(&one), vendor(factor), n, vendor(qt[index]), n),
          operation);
  };

  copy_matrices(a, q, true);
  for (int64_t index = 0; index < a.count; ++index) {
    square(index, rt[index]);
    factorise(rt[index], outcome.of(index));
  }
  // Most matrices of low rank show here, after a fifth of the work.
  const auto failed = outcome.failures();
  if (std::ssize(failed) == a.count) return failed;
  for (int64_t index = 0; index < a.count; ++index) {
    if (std::ranges::binary_search(failed, index)) continue;
    divide(index, rt[index]);
    square(index, second.data());
    each_position(n * n, review_first_pass<to_cuda_t<T>>{
                             in_kernel(rt[index]), in_kernel(second.data()), n, outcome.of(index)});
    factorise(second.data(), unread.data());
    divide(index, second.data());
    check(trmm(with.blas(), CUBLAS_SIDE_RIGHT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n,
               vendor(&one), vendor(second.data()), n, vendor(rt[index]), n, vendor(rt[index]), n),
          operation);
  }
  return outcome.failures();
}

}  // namespace weft::detail::gpu
