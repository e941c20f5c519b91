// LU factorisation on the GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include <weft/kernels/cuda/linalg/block_lu.cuh>
#include <weft/kernels/cuda/linalg/matrix_table.cuh>
#include <weft/kernels/cuda/linalg/solver_calls.cuh>
#include <weft/kernels/linalg/elements.hpp>

namespace weft::detail {
namespace gpu {

/// Widens cuBLAS's swaps, and puts a zero on the diagonal where it says that there was one.
template <class T>
struct adopt_swaps_step {
  matrices<T> a;
  const int* narrow;
  const int* first_zeros;
  int64_t* swaps;

  __device__ void operator()(int64_t at) const {
    const int64_t k = at % a.rows;
    swaps[at] = narrow[at];
    if (first_zeros[at / a.rows] == k + 1) store_plain(a.data + at * a.rows + k, {});
  }
};

}  // namespace gpu

template <class T>
struct lu_routine<device, T> {
  static void run(const char* operation, matrices<T> a, int64_t* swaps, bool may_stop) {
    if (a.count == 1 ||
        a.rows * a.columns > std::min(batched_elements * a.count, most_batched_elements)) {
      return in_turn(operation, a, swaps);
    }
    // In CUDA 13.0 the batched call goes wrong after a zero pivot, and picks a complex pivot by its
    // square, which overflows or underflows.
    if constexpr (floating<T>) {
      if (may_stop && a.rows == a.columns) return together(operation, a, swaps);
    }
    gpu::block_lu(a, swaps);
  }

 private:
  /// On an H200, one block factorises a matrix in the time of a call of cuSOLVER for each this many
  /// elements.
  static constexpr int64_t batched_elements = 16384;
  /// Beyond this a batch that fills the GPU with blocks is no faster than those calls.
  static constexpr int64_t most_batched_elements = int64_t{1} << 20;

  static void together(const char* operation, matrices<T> a, int64_t* swaps) {
    const int n = gpu::vendor_int(operation, a.rows);
    const int count = gpu::vendor_int(operation, a.count);
    const gpu::matrix_table<T> table(operation, a);
    const gpu::spare<int> statuses(operation, count);
    const gpu::spare<int> narrow(operation, a.count * n);
    const auto getrf = gpu::for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched, nullptr, nullptr);
    gpu::libraries libraries(operation);
    gpu::check(getrf(libraries.blas(), n, table.data(), n, narrow.data(), statuses.data(), count),
               operation);
    gpu::each_position(a.count * n,
                       gpu::adopt_swaps_step<T>{a, narrow.data(), statuses.data(), swaps});
  }

  static void in_turn(const char* operation, matrices<T> a, int64_t* swaps) {
    constexpr auto type = gpu::data_type<T>;
    const gpu::spare<int> status(operation, 1);
    gpu::libraries libraries(operation);
    for (int64_t index = 0; index < a.count; ++index) {
      // The size does not take the swaps.
      const auto getrf = [&](auto solver, auto parameters, auto m, auto n, auto stored, auto data,
                             auto step, auto... rest) {
        return cusolverDnXgetrf(solver, parameters, m, n, stored, data, step,
                                swaps + index * std::min(m, n), rest...);
      };
      gpu::call_solver(operation, libraries, cusolverDnXgetrf_bufferSize, getrf,
                       std::tuple(a.rows, a.columns, type, a[index], a.rows, type), status.data());
    }
  }
};

}  // namespace weft::detail
