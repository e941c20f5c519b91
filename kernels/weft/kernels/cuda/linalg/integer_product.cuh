// Products of integer and `bool` matrices on the GPU, tiled in shared memory.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/small_products.cuh>
#include <weft/kernels/linalg/product_job.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail {
namespace gpu {

/// A block computes a square tile of the result, and a thread `per_thread` rows and columns of it.
struct integer_tile {
  static constexpr int threads_across = 16;
  static constexpr int threads = threads_across * threads_across;
  static constexpr int per_thread = 4;
  static constexpr int side = threads_across * per_thread;
  static constexpr int depth = 32;
};

/// The blocks' work. A long sum with few tiles is cut into slices, whose sums go to `partial`.
template <class T>
struct integer_tiling {
  product_job<T> job;
  int64_t down;
  int64_t across;
  int64_t tiles;
  int64_t slices;
  int64_t slice_depth;
  T* partial;

  /// Adds the slices of one element.
  __device__ void operator()(int64_t position) const {
    T sum{};
    for (int64_t slice = 0; slice < slices; ++slice) {
      sum = math::add(sum, partial[position * slices + slice]);
    }
    job.finish(job.offsets_at(position).of[out_track], sum);
  }
};

/// The padding keeps stores along the depth out of each other's banks.
template <class T>
using integer_panel = math::wrapping_t<T>[integer_tile::depth][integer_tile::side + 1];

/// Loads `lines` x `length` elements, and zeros past them, along the axis that is nearer in memory.
template <class T>
__device__ void load_panel(integer_panel<T>& panel, const T* from, int64_t lines,
                           int64_t line_stride, int64_t length, int64_t depth_stride) {
  using tile = integer_tile;
  const bool along_depth = lines == 1 || llabs(depth_stride) < llabs(line_stride);
#pragma unroll
  for (int first = 0; first < tile::side * tile::depth; first += tile::threads) {
    const int at = first + static_cast<int>(threadIdx.x);
    const int line = along_depth ? at / tile::depth : at % tile::side;
    const int k = along_depth ? at % tile::depth : at / tile::side;
    const T value = line < lines && k < length ? from[line * line_stride + k * depth_stride] : T{};
    panel[k][line] = static_cast<math::wrapping_t<T>>(value);
  }
}

template <class T>
__global__ void __launch_bounds__(integer_tile::threads)
    integer_product_kernel(const __grid_constant__ integer_tiling<T> work) {
  using tile = integer_tile;
  __shared__ integer_panel<T> left;
  __shared__ integer_panel<T> right;
  const product_job<T>& job = work.job;
  const product_plan& plan = job.plan;
  const int own_row = static_cast<int>(threadIdx.x) % tile::threads_across;
  const int own_column = static_cast<int>(threadIdx.x) / tile::threads_across;

  for (int64_t piece = blockIdx.x; piece < work.tiles * work.slices; piece += gridDim.x) {
    const int64_t slice = piece / work.tiles;
    const int64_t first_row = piece % work.down * tile::side;
    const int64_t first_column = piece / work.down % work.across * tile::side;
    const int64_t index = piece % work.tiles / (work.down * work.across);
    const product_offsets at =
        job.offsets_of(plan.batch.offsets_at(index), first_row, first_column);
    const int64_t height = plan.rows.extent - first_row;
    const int64_t width = plan.columns.extent - first_column;
    const int64_t end = ::min(plan.depth.extent, (slice + 1) * work.slice_depth);

    math::wrapping_t<T> sums[tile::per_thread][tile::per_thread] = {};
    for (int64_t first = slice * work.slice_depth; first < end; first += tile::depth) {
      const int64_t* const step = plan.depth.strides;
      gpu::load_panel<T>(left, job.left + at.of[left_track] + first * step[left_track], height,
                         plan.rows.strides[left_track], end - first, step[left_track]);
      gpu::load_panel<T>(right, job.right + at.of[right_track] + first * step[right_track], width,
                         plan.columns.strides[right_track], end - first, step[right_track]);
      __syncthreads();
      if (own_row < height && own_column < width) {
#pragma unroll 8
        for (int k = 0; k < tile::depth; ++k) {
          for (int j = 0; j < tile::per_thread; ++j) {
            for (int i = 0; i < tile::per_thread; ++i) {
              const auto x = left[k][own_row + i * tile::threads_across];
              const auto y = right[k][own_column + j * tile::threads_across];
              sums[j][i] = std::same_as<T, bool> ? sums[j][i] | (x & y) : sums[j][i] + x * y;
            }
          }
        }
      }
      __syncthreads();
    }

#pragma unroll
    for (int own = 0; own < tile::per_thread * tile::per_thread; ++own) {
      const int row = own_row + own % tile::per_thread * tile::threads_across;
      const int column = own_column + own / tile::per_thread * tile::threads_across;
      if (row >= height || column >= width) continue;
      const auto sum = static_cast<T>(sums[own / tile::per_thread][own % tile::per_thread]);
      if (work.slices == 1) {
        job.finish(job.offsets_of(at, row, column).of[out_track], sum);
      } else {
        const int64_t line = index * plan.columns.extent + first_column + column;
        work.partial[(line * plan.rows.extent + first_row + row) * work.slices + slice] = sum;
      }
    }
  }
}

}  // namespace gpu

template <class T>
struct integer_product_routine<device, T> {
  static void run(const char* operation, product_job<T>& job) {
    using tile = gpu::integer_tile;
    const product_plan& plan = job.plan;
    if (gpu::is_small<T>(plan)) return gpu::multiply_small(job);
    constexpr int64_t blocks_to_fill = 1024;
    constexpr int64_t most_blocks = 1 << 20;
    constexpr int64_t shortest_slice = 16 * tile::depth;
    const int64_t down = divide_up(plan.rows.extent, tile::side);
    const int64_t across = divide_up(plan.columns.extent, tile::side);
    const int64_t tiles = plan.batch.count() * down * across;
    const int64_t slice_depth = std::max(
        shortest_slice, divide_up(plan.depth.extent, std::max<int64_t>(blocks_to_fill / tiles, 1)));
    const int64_t slices = divide_up(plan.depth.extent, slice_depth);
    const int64_t sliced_results = slices > 1 ? plan.result_count() : 0;
    const auto partial = allocate<T, device>(operation, shape_t<2>{sliced_results, slices}, no_gpu);
    const gpu::integer_tiling<T> work{
        job, down, across, tiles, slices, slice_depth, partial.elements.data};
    gpu::launch_kernel<gpu::integer_product_kernel<T>>(std::min(tiles * slices, most_blocks),
                                                       tile::threads, work);
    gpu::each_position(sliced_results, work);
  }
};

}  // namespace weft::detail
