// Cholesky factorisation on the GPU.
#pragma once

#include <cstdint>
#include <tuple>

#include <weft/kernels/cuda/linalg/matrix_table.cuh>
#include <weft/kernels/direct_steps.hpp>

namespace weft::detail {
namespace gpu {

/// Puts a zero on the diagonal where cuSOLVER says that it failed.
template <class T>
struct mark_minor_step {
  matrices<T> a;
  const int* minors;

  __device__ void operator()(int64_t index) const {
    if (minors[index] > 0) write_plain(a[index] + (minors[index] - 1) * (a.rows + 1), {});
  }
};

}  // namespace gpu

template <class T>
struct cholesky_routine<device, T> {
  static void run(const char* operation, matrices<T> a) {
    const gpu::spare<int> minors(operation, a.count);
    (a.count > 1 && a.rows <= 64 * a.count ? together : in_turn)(operation, a, minors.data());
    gpu::each_position(a.count, gpu::mark_minor_step<T>{a, minors.data()});
  }

  static void together(const char* operation, matrices<T> a, int* minors) {
    const int n = gpu::vendor_int(operation, a.rows);
    const gpu::matrix_table<T> table(operation, a);
    const auto potrf = gpu::for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                                        cusolverDnCpotrfBatched, cusolverDnZpotrfBatched);
    gpu::libraries libraries(operation);
    gpu::check(potrf(libraries.solver(), CUBLAS_FILL_MODE_UPPER, n, table.data(), n, minors,
                     gpu::vendor_int(operation, a.count)),
               operation);
  }

  static void in_turn(const char* operation, matrices<T> a, int* minors) {
    constexpr auto type = gpu::data_type<T>;
    gpu::libraries libraries(operation);
    for (int64_t index = 0; index < a.count; ++index) {
      gpu::call_solver(operation, libraries, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
                       std::tuple(CUBLAS_FILL_MODE_UPPER, a.rows, type, a[index], a.rows, type),
                       minors + index);
    }
  }
};

}  // namespace weft::detail
