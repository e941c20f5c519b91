// A table of matrix products on the GPU: a call of cuBLAS for each of the few large ones, and one
// launch for all the rest. cuBLAS's own grouped GEMM has no complex form.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/linalg/gemm.cuh>
#include <weft/kernels/grouped/jobs.hpp>

namespace weft::detail {
namespace gpu::grouped_products {

using grouped::product;

/// A block computes one piece. In a tile, a thread has `per_thread` rows and columns.
inline constexpr int per_thread = 4;
inline constexpr int threads_across = product::tile / per_thread;
inline constexpr int threads = threads_across * threads_across;
inline constexpr int panel_depth = 16;
inline constexpr int loads = product::tile * panel_depth / threads;

/// One factor, as lines along the depth.
template <class T>
struct factor {
  const T* data;
  int64_t lines;
  int64_t line_stride;
  int64_t depth_stride;

  __device__ plain_t<T> at(int64_t line, int64_t k) const {
    return detail::load_plain(data + line * line_stride + k * depth_stride);
  }

  /// The place in a panel of a thread's `load`th element. Neighbours read neighbours in memory.
  __device__ void find(int load, int& line, int& k) const {
    const int place = load * threads + static_cast<int>(threadIdx.x);
    line = depth_stride == 1 ? place / panel_depth : place % product::tile;
    k = depth_stride == 1 ? place % panel_depth : place / product::tile;
  }
};

/// Parts, since a shared variable may not have a constructor. The padding keeps stores along the
/// depth out of each other's banks.
template <class T>
struct panel {
  real_t<T> parts[parts_in<T>][panel_depth][product::tile + 1];

  __device__ plain_t<T> get(int k, int line) const {
    if constexpr (complex_number<T>) {
      return {parts[0][k][line], parts[1][k][line]};
    } else {
      return parts[0][k][line];
    }
  }

  __device__ void set(int k, int line, plain_t<T> z) {
    if constexpr (complex_number<T>) {
      parts[0][k][line] = z.re;
      parts[1][k][line] = z.im;
    } else {
      parts[0][k][line] = z;
    }
  }
};

template <class Plain>
__device__ void add_product(Plain& sum, Plain x, Plain y) {
  if constexpr (complex_number<Plain>) {
    sum.re = std::fma(-x.im, y.im, std::fma(x.re, y.re, sum.re));
    sum.im = std::fma(x.im, y.re, std::fma(x.re, y.im, sum.im));
  } else {
    sum = std::fma(x, y, sum);
  }
}

/// A thread multiplies some lines of `wide` by each of the few of `narrow`. It reads them from
/// memory for the first, and from the cache after that.
template <class T>
__device__ void multiply_thin(factor<T> narrow, factor<T> wide, int64_t depth, int64_t piece,
                              T* out, int64_t narrow_stride, int64_t wide_stride) {
  constexpr int lines = product::thin_length / threads;
  const int64_t first = piece * product::thin_length + threadIdx.x;
  if (first >= wide.lines) return;
  for (int i = 0; i < narrow.lines; ++i) {
    plain_t<T> sums[lines] = {};
#pragma unroll 2
    for (int k = 0; k < depth; ++k) {
      const plain_t<T> x = narrow.at(i, k);
#pragma unroll
      for (int j = 0; j < lines; ++j) {
        add_product(sums[j], x, wide.at(::min(first + j * threads, wide.lines - 1), k));
      }
    }
#pragma unroll
    for (int j = 0; j < lines; ++j) {
      if (first + j * threads >= wide.lines) break;
      detail::store_plain(out + i * narrow_stride + (first + j * threads) * wide_stride, sums[j]);
    }
  }
}

/// The tile at the first lines of both factors.
template <class T>
__device__ void multiply_tile(const factor<T>& left, const factor<T>& right, int64_t depth, T* out,
                              int64_t row_stride) {
  __shared__ panel<T> panels[2];
  const int own_row = static_cast<int>(threadIdx.x) / threads_across;
  const int own_column = static_cast<int>(threadIdx.x) % threads_across;
  plain_t<T> sums[per_thread][per_thread] = {};
  // The next panels wait in registers while these are multiplied.
  plain_t<T> next[2][loads];
  const auto each_load = [&](const auto& visit) {
#pragma unroll
    for (int load = 0; load < 2 * loads; ++load) {
      const factor<T>& side = load < loads ? left : right;
      int line = 0, k = 0;
      side.find(load % loads, line, k);
      visit(side, panels[load / loads], next[load / loads][load % loads], line, k);
    }
  };
  const auto fetch = [&](int64_t first) {
    each_load([&](const factor<T>& side, panel<T>&, plain_t<T>& z, int line, int k) {
      z = line < side.lines && first + k < depth ? side.at(line, first + k) : plain_t<T>{};
    });
  };

  fetch(0);
  for (int64_t first = 0; first < depth; first += panel_depth) {
    __syncthreads();
    each_load(
        [](const factor<T>&, panel<T>& to, plain_t<T>& z, int line, int k) { to.set(k, line, z); });
    __syncthreads();
    fetch(first + panel_depth);
#pragma unroll 4
    for (int k = 0; k < panel_depth; ++k) {
#pragma unroll
      for (int own = 0; own < per_thread * per_thread; ++own) {
        const int i = own / per_thread, j = own % per_thread;
        add_product(sums[i][j], panels[0].get(k, own_row + i * threads_across),
                    panels[1].get(k, own_column + j * threads_across));
      }
    }
  }
#pragma unroll
  for (int own = 0; own < per_thread * per_thread; ++own) {
    const int i = own / per_thread, j = own % per_thread;
    const int row = own_row + i * threads_across, column = own_column + j * threads_across;
    if (row >= left.lines || column >= right.lines) continue;
    detail::store_plain(out + row * row_stride + column, sums[i][j]);
  }
}

template <class T>
__global__ void __launch_bounds__(threads, complex_number<T> ? 1 : 2)
    kernel(const __grid_constant__ grouped::products_job<T> job) {
  for (int64_t at = blockIdx.x; at < job.size.pieces; at += gridDim.x) {
    const product each =
        grouped::row_of(job.rows + job.size.large, job.size.rows - job.size.large, at);
    const int64_t piece = at - each.first_piece;
    factor<T> left{job.left + each.left, each.rows, each.left_row, each.left_depth};
    factor<T> right{job.right + each.right, each.columns, each.right_column, each.right_depth};
    T* const out = job.out + each.out;
    if (each.is_thin()) {
      if (each.rows <= each.columns) {
        multiply_thin(left, right, each.depth, piece, out, each.columns, 1);
      } else {
        multiply_thin(right, left, each.depth, piece, out, 1, each.columns);
      }
      continue;
    }
    const int64_t across = (each.columns + product::tile - 1) / product::tile;
    const int64_t row = piece / across * product::tile, column = piece % across * product::tile;
    left.data += row * left.line_stride;
    left.lines -= row;
    right.data += column * right.line_stride;
    right.lines -= column;
    multiply_tile(left, right, each.depth, out + row * each.columns + column, each.columns);
  }
}

}  // namespace gpu::grouped_products

template <class T>
struct grouped::product_routine<device, T> {
  static void run(const char* operation, const products_job<T>& job, float_multiplier<T> multiply) {
    constexpr int64_t most_blocks = 1 << 20;
    if (job.size.pieces > 0) {
      gpu::launch_kernel<gpu::grouped_products::kernel<T>>(std::min(job.size.pieces, most_blocks),
                                                           gpu::grouped_products::threads, job);
    }
    // The table serves every precision, so the kernel has added the long sums too, in turn.
    for (int64_t row = 0; row < (single_precision<T> ? job.size.rows : job.size.large); ++row) {
      const product& each = job.host_rows[row];
      if (row >= job.size.large && !is_long_product(each.rows, each.columns, each.depth)) continue;
      auto whole = each.as_job(job.out, job.left, job.right, 0, each.rows);
      multiply(operation, whole);
    }
  }
};

}  // namespace weft::detail
