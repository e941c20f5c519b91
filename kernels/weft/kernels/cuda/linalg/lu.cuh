// LU factorisation on the GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <weft/kernels/cuda/linalg/matrix_table.cuh>
#include <weft/kernels/direct_steps.hpp>

namespace weft::detail {
namespace gpu {

struct widen_swaps_step {
  const int* narrow;
  int64_t* swaps;

  __device__ void operator()(int64_t at) const { swaps[at] = narrow[at]; }
};

/// A whole matrix in one thread, for the batches that no library takes.
template <class T>
struct eliminate_step {
  matrices<T> all;
  int64_t* swaps;

  __device__ void operator()(int64_t index) const {
    const int64_t m = all.rows;
    const int64_t pivots = m < all.columns ? m : all.columns;
    T* const a = all[index];
    for (int64_t k = 0; k < pivots; ++k) {
      T* const column = a + k * m;
      int64_t best = k;
      for (int64_t i = k + 1; i < m; ++i) {
        if (pivot_size(column + i) > pivot_size(column + best)) best = i;
      }
      swaps[index * pivots + k] = best + 1;
      if (pivot_size(column + best) == 0) continue;
      for (T* other = a; other != all[index + 1]; other += m) {
        const auto moved = read_plain(other + k);
        write_plain(other + k, read_plain(other + best));
        write_plain(other + best, moved);
      }
      for (int64_t i = k + 1; i < m; ++i) {
        auto multiplier = read_plain(column + i);
        if constexpr (complex_number<T>) {
          multiplier = math::divide(multiplier, read_plain(column + k));
        } else {
          multiplier /= column[k];
        }
        write_plain(column + i, multiplier);
        for (T* other = column + m; other != all[index + 1]; other += m) {
          write_plain(other + i, math::subtract(read_plain(other + i),
                                                math::multiply(multiplier, read_plain(other + k))));
        }
      }
    }
  }
};

}  // namespace gpu

template <class T>
struct lu_routine<device, T> {
  static void run(const char* operation, matrices<T> a, int64_t* swaps) {
    const int64_t pivots = std::min(a.rows, a.columns);
    if (a.rows == a.columns && a.count > 1 && a.rows <= 32 * a.count && a.rows <= 512) {
      together(operation, a, swaps);
    } else if (a.count > 1 && a.rows * a.columns * pivots <= 1000 * a.count) {
      gpu::each_position(a.count, gpu::eliminate_step<T>{a, swaps});
    } else {
      in_turn(operation, a, swaps);
    }
  }

  static void together(const char* operation, matrices<T> a, int64_t* swaps) {
    const int n = gpu::vendor_int(operation, a.rows);
    const int count = gpu::vendor_int(operation, a.count);
    const gpu::matrix_table<T> table(operation, a);
    const gpu::spare<int> statuses(operation, count);
    const gpu::spare<int> narrow(operation, a.count * n);
    const auto getrf = gpu::for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched,
                                        cublasCgetrfBatched, cublasZgetrfBatched);
    gpu::libraries libraries(operation);
    gpu::check(getrf(libraries.blas(), n, table.data(), n, narrow.data(), statuses.data(), count),
               operation);
    gpu::each_position(a.count * n, gpu::widen_swaps_step{narrow.data(), swaps});
  }

  static void in_turn(const char* operation, matrices<T> a, int64_t* swaps) {
    constexpr auto type = gpu::data_type<T>;
    const gpu::spare<int> status(operation, 1);
    gpu::libraries libraries(operation);
    std::size_t bytes = 0;
    std::size_t host_bytes = 0;
    gpu::check(
        cusolverDnXgetrf_bufferSize(libraries.solver(), libraries.parameters(), a.rows, a.columns,
                                    type, a.data, a.rows, type, &bytes, &host_bytes),
        operation);
    void* const workspace = libraries.workspace(bytes);
    std::vector<std::byte> host_workspace(host_bytes);
    for (int64_t index = 0; index < a.count; ++index) {
      gpu::check(
          cusolverDnXgetrf(libraries.solver(), libraries.parameters(), a.rows, a.columns, type,
                           a[index], a.rows, swaps + index * std::min(a.rows, a.columns), type,
                           workspace, bytes, host_workspace.data(), host_bytes, status.data()),
          operation);
    }
  }
};

}  // namespace weft::detail
