// Triangular solves on the GPU.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/linalg/matrix_table.cuh>

namespace weft::detail {

template <class T>
struct triangular_routine<device, T> {
  /// On an H200 a batched call takes as long as 3 to 10 on single vectors, but under 2 on matrices.
  static constexpr int64_t batched_vectors = 6;

  static void run(const char* operation, const triangles<T>& t, const batch_map& which,
                  matrices<T> x) {
    const int n = gpu::vendor_int(operation, x.columns);
    const int sides = gpu::vendor_int(operation, x.rows);
    const auto fill =
        t.is_lower == t.is_row_major ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    const auto diagonal = t.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    // cuBLAS sees the transpose of the system, unless the right side is one column.
    const bool is_vector = sides == 1;
    const auto side = is_vector ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    const auto form = t.is_row_major == is_vector ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int rows = is_vector ? n : sides;
    const int columns = is_vector ? 1 : n;
    const auto one = gpu::for_type<T>(1.0F, 1.0, cuComplex{1, 0}, cuDoubleComplex{1, 0});
    gpu::libraries libraries(operation);
    if (x.count >= (is_vector ? batched_vectors : 2)) {
      const gpu::matrix_table<const T> divisors(operation, t.stored, which, x.count);
      const gpu::matrix_table<T> results(operation, x);
      const auto trsm = gpu::for_type<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched,
                                         cublasZtrsmBatched);
      return gpu::check(
          trsm(libraries.blas(), side, fill, form, diagonal, rows, columns, &one, divisors.data(),
               n, results.data(), rows, gpu::vendor_int(operation, x.count)),
          operation);
    }
    const auto trsv = gpu::for_type<T>(cublasStrsv, cublasDtrsv, cublasCtrsv, cublasZtrsv);
    const auto trsm = gpu::for_type<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm);
    for (int64_t index = 0; index < x.count; ++index) {
      const auto* const a = gpu::vendor(t.stored[which(index)]);
      auto* const b = gpu::vendor(x[index]);
      gpu::check(is_vector ? trsv(libraries.blas(), fill, form, diagonal, n, a, n, b, 1)
                           : trsm(libraries.blas(), side, fill, form, diagonal, rows, columns, &one,
                                  a, n, b, rows),
                 operation);
    }
  }
};

}  // namespace weft::detail
