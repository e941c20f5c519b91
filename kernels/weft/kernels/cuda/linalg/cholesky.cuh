// Cholesky factorisation on the GPU.
#pragma once

#include <cstdint>
#include <tuple>

#include <weft/kernels/cuda/linalg/matrix_table.cuh>
#include <weft/kernels/linalg/checks.hpp>
#include <weft/kernels/linalg/spectral_steps.hpp>
#include <weft/kernels/runs.hpp>

namespace weft::detail {
namespace gpu {

/// Puts a zero on the diagonal where cuSOLVER says that it failed.
template <class T>
struct mark_minor_step {
  matrices<T> a;
  const int* minors;

  __device__ void operator()(int64_t index) const {
    if (minors[index] > 0) store_plain(a[index] + (minors[index] - 1) * (a.rows + 1), {});
  }
};

}  // namespace gpu

template <class T>
struct cholesky_routine<device, T> {
  static void run(const char* operation, matrices<T> a) {
    const gpu::spare<int> minors(operation, a.count);
    // cuSOLVER is twice as fast on column-major lower triangles, which repays both turns.
    const by_elements<mirror_step<real_t<T>, parts_in<T>>> turn{
        {detail::parts_at(a.data), a.rows, false}, a.rows};
    gpu::each_position(a.count * a.rows * a.rows, turn);
    (a.count < batched_count ? in_turn : together)(operation, a, minors.data());
    gpu::each_position(a.count * a.rows * a.rows, turn);
    gpu::each_position(a.count, gpu::mark_minor_step<T>{a, minors.data()});
  }

 private:
  /// On an H200 the batched call takes as long as 2 to 5 single ones, from order 8 to 1,024.
  static constexpr int64_t batched_count = 4;

  static void together(const char* operation, matrices<T> a, int* minors) {
    const int n = gpu::vendor_int(operation, a.rows);
    const gpu::matrix_table<T> table(operation, a);
    const auto potrf = gpu::for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                                        cusolverDnCpotrfBatched, cusolverDnZpotrfBatched);
    gpu::libraries libraries(operation);
    gpu::check(potrf(libraries.solver(), CUBLAS_FILL_MODE_LOWER, n, table.data(), n, minors,
                     gpu::vendor_int(operation, a.count)),
               operation);
  }

  static void in_turn(const char* operation, matrices<T> a, int* minors) {
    constexpr auto type = gpu::data_type<T>;
    gpu::libraries libraries(operation);
    for (int64_t index = 0; index < a.count; ++index) {
      gpu::call_solver(operation, libraries, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
                       std::tuple(CUBLAS_FILL_MODE_LOWER, a.rows, type, a[index], a.rows, type),
                       minors + index);
    }
  }
};

}  // namespace weft::detail
