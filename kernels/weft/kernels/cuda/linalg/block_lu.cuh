// LU factorisation of many small matrices, each by one block.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <cuda/std/utility>

#include <weft/detail/plan/narrow.hpp>
#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/tuning.cuh>
#include <weft/kernels/linalg/checks.hpp>

namespace weft::detail::gpu {

inline constexpr int most_lu_threads = 1024;
/// The columns of which a thread loads an element before it stores any.
inline constexpr int lu_columns_at_once = 4;

/// The first row from `k` on with the largest element, found by the block's first warp for lane 0.
template <class T>
__device__ int pivot_row(const T* column, int k, int rows) {
  int best = k;
  real_t<T> most = -1;
  for (int i = k + static_cast<int>(threadIdx.x); i < rows; i += int{warp_size}) {
    if (const auto size = pivot_size(column + i); size > most) {
      best = i;
      most = size;
    }
  }
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
    const int row = __shfl_down_sync(~0U, best, distance);
    const auto size = __shfl_down_sync(~0U, most, distance);
    if (size > most || (size == most && row < best)) {
      best = row;
      most = size;
    }
  }
  return best;
}

/// `down` adjacent threads share a column. A matrix has fewer than 2^31 elements.
template <class T>
__global__ void __launch_bounds__(most_lu_threads)
    block_lu_kernel(matrices<T> all, int64_t* swaps, int down) {
  __shared__ int chosen;
  const auto m = static_cast<int>(all.rows);
  const auto n = static_cast<int>(all.columns);
  const int pivots = ::min(m, n);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  for (int64_t index = blockIdx.x; index < all.count; index += gridDim.x) {
    // Aligned, so that a complex element is one access.
    auto* const a = reinterpret_cast<to_cuda_t<T>*>(all[index]);
    for (int k = 0; k < pivots; ++k) {
      auto* const column = a + k * m;
      if (thread < warp_size) {
        if (const int row = gpu::pivot_row(column, k, m); thread == 0) {
          chosen = row;
          swaps[index * pivots + k] = row + 1;
        }
      }
      __syncthreads();
      for (int j = thread; j < n; j += threads) ::cuda::std::swap(a[j * m + k], a[j * m + chosen]);
      __syncthreads();
      if (pivot_size(column + k) == 0) continue;
      for (int i = k + 1 + thread; i < m; i += threads) {
        if constexpr (complex_number<T>) {
          column[i] = math::divide(column[i], column[k]);
        } else {
          column[i] /= column[k];
        }
      }
      __syncthreads();
      for (int j = k + 1 + thread / down * lu_columns_at_once; j < n;
           j += threads / down * lu_columns_at_once) {
        for (int i = k + 1 + thread % down; i < m; i += down) {
          to_cuda_t<T> updated[lu_columns_at_once];
          for (int c = 0; c < lu_columns_at_once; ++c) {
            const auto* const other = a + ::min(j + c, n - 1) * m;
            updated[c] = math::subtract(other[i], math::multiply(column[i], other[k]));
          }
          for (int c = 0; c < lu_columns_at_once; ++c) {
            if (j + c < n) a[(j + c) * m + i] = updated[c];
          }
        }
      }
      __syncthreads();
    }
  }
}

template <class T>
void block_lu(matrices<T> a, int64_t* swaps) {
  const auto down =
      static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::min(a.rows, warp_size))));
  const int64_t warps = divide_up(down * divide_up(a.columns, lu_columns_at_once), warp_size);
  launch_kernel<block_lu_kernel<T>>(
      std::min<int64_t>(a.count, highest<int>),
      static_cast<int>(std::min<int64_t>(warps * warp_size, most_lu_threads)), a, swaps,
      static_cast<int>(down));
}

}  // namespace weft::detail::gpu
