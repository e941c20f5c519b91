// Stable sorts of rows on the GPU: short ones by merging in a block, and long ones digit by digit.
//
// CUB's radix sort puts negative NaNs first and takes one row, its segmented sorts wait for the
// device or spend a block on each row, and its header would slow every file that includes weft.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/algorithms/scan.cuh>
#include <weft/kernels/sort_job.hpp>

namespace weft::detail::gpu {

/// The elements that a block sorts or distributes.
inline constexpr int sort_tile = tuning::algorithms::sort_tile;
inline constexpr int merge_threads = tuning::algorithms::merge_threads;

/// Sorts `tile_rows` rows a block. An element stays with its thread, and at each doubling of the
/// sorted runs finds its new place by a search in the neighbouring run.
template <class T>
__global__ void __launch_bounds__(merge_threads)
    merge_rows_kernel(sort_job<T> job, int tile_rows, fast_divisor row_length) {
  using key = math::wrapping_t<T>;
  constexpr int items = sort_tile / merge_threads;
  __shared__ key tile[sort_tile];
  const auto length = static_cast<int>(job.length);
  const int64_t first_row = int64_t{blockIdx.x} * tile_rows;
  const int64_t start = first_row * length;
  const int count = static_cast<int>(::min(job.rows - first_row, int64_t{tile_rows})) * length;

  key keys[items];
  int rows[items];
  int places[items];
  const auto each_item = [&](const auto& work) {
#pragma unroll
    for (int item = 0; item < items; ++item) {
      const int index = thread_index() + item * merge_threads;
      if (index < count) work(item, index);
    }
  };
  each_item([&](int item, int index) {
    auto row = static_cast<std::uint32_t>(index);
    places[item] = static_cast<int>(row_length.take_digit(row));
    rows[item] = index - places[item];
    keys[item] = detail::sort_key(job.in[start + index]);
  });
  for (int run = 1; run < length; run *= 2) {
    each_item([&](int item, int) { tile[rows[item] + places[item]] = keys[item]; });
    __syncthreads();
    each_item([&](int item, int) {
      const int other = (places[item] ^ run) & -run;
      const bool is_second = (places[item] & run) != 0;
      // Equal keys of the first run stay first. In the first run, nothing is below a key of 0.
      const key most = keys[item] - (is_second ? 0 : 1);
      const int size = is_second || keys[item] != 0 ? ::min(length - other, run) : 0;
      const int others = rows[item] + other;
      int before = 0;
      for (int step = run; step > 0; step /= 2) {
        if (before + step <= size && tile[others + before + step - 1] <= most) before += step;
      }
      places[item] = (places[item] & ~run) + before;
    });
    __syncthreads();
  }
  each_item([&](int item, int index) {
    tile[rows[item] + places[item]] = static_cast<key>(index - rows[item]);
  });
  __syncthreads();
  each_item([&](int item, int index) {
    const auto origin = static_cast<int>(tile[index]);
    if (job.values != nullptr) job.values[start + index] = job.in[start + rows[item] + origin];
    if (job.order != nullptr) job.order[start + index] = origin;
  });
}

/// This block's tile of a long row. The radix kernels have one thread for each value of a digit.
struct row_tile {
  static constexpr int items = sort_tile / sort_radix;

  __device__ __forceinline__ row_tile(int64_t length, fast_divisor tiles) {
    std::uint32_t row = blockIdx.x;
    index = tiles.take_digit(row);
    row_start = row * length;
    first = int64_t{index} * sort_tile;
    count = static_cast<int>(::min(length - first, int64_t{sort_tile}));
  }

  unsigned index;
  int count;
  int64_t row_start;
  int64_t first;
};

template <class T>
__global__ void __launch_bounds__(sort_radix)
    count_digits_kernel(sort_pass<T> pass, int64_t length, fast_divisor tiles, int64_t* counts) {
  __shared__ unsigned counters[sort_radix];
  const row_tile tile(length, tiles);
  counters[threadIdx.x] = 0;
  T values[row_tile::items];
#pragma unroll
  for (int item = 0, k = thread_index(); item < row_tile::items; ++item, k += sort_radix) {
    if (k < tile.count) values[item] = pass.from[tile.row_start + tile.first + k];
  }
  __syncthreads();
#pragma unroll
  for (int item = 0, k = thread_index(); item < row_tile::items; ++item, k += sort_radix) {
    if (k < tile.count) atomicAdd(&counters[detail::sort_digit(values[item], pass.shift)], 1U);
  }
  __syncthreads();
  counts[int64_t{blockIdx.x} * sort_radix + threadIdx.x] = counters[threadIdx.x];
}

inline constexpr unsigned every_lane = ~0U;

/// The sum of `value` over the block's earlier threads. `totals` has a place for each warp.
template <class Count>
__device__ __forceinline__ Count sum_of_earlier_threads(Count value, Count* totals) {
  const unsigned lane = threadIdx.x % warp_size;
  Count sum = value;
  for (unsigned step = 1; step < warp_size; step *= 2) {
    const Count earlier = __shfl_up_sync(every_lane, sum, step);
    if (lane >= step) sum += earlier;
  }
  if (lane == warp_size - 1) totals[threadIdx.x / warp_size] = sum;
  __syncthreads();
  for (unsigned warp = 0; warp < threadIdx.x / warp_size; ++warp) sum += totals[warp];
  return sum - value;
}

/// The lanes of this warp that have the same digit. Votes are faster than `__match_any_sync`.
__device__ __forceinline__ unsigned lanes_with_digit(unsigned value) {
  unsigned lanes = every_lane;
#pragma unroll
  for (int bit = 0; bit < sort_digit_bits; ++bit) {
    const bool is_set = (value >> bit & 1U) != 0;
    lanes &= __ballot_sync(every_lane, is_set) ^ (is_set ? 0 : every_lane);
  }
  return lanes;
}

/// Orders a tile by one digit in shared memory, so that its stores go out in runs. `counts` has,
/// for each tile and digit, the elements of the row up to the end of that tile.
template <class T>
__global__ void __launch_bounds__(sort_radix, 3)
    distribute_kernel(sort_pass<T> pass, int64_t length, fast_divisor tiles,
                      const int64_t* counts) {
  constexpr int items = row_tile::items;
  constexpr int warps = sort_radix / warp_size;
  __shared__ union {
    T values[sort_tile];
    int64_t order[sort_tile];
  } staged;
  __shared__ unsigned starts[warps][sort_radix];
  __shared__ int64_t moves[sort_radix];
  __shared__ unsigned tile_totals[warps];
  __shared__ int64_t row_totals[warps];
  const row_tile tile(length, tiles);
  const int64_t start = tile.row_start + tile.first;
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int first = warp * warp_size * items + lane;

  T values[items];
#pragma unroll
  for (int item = 0, k = first; item < items; ++item, k += warp_size) {
    values[item] = k < tile.count ? pass.from[start + k] : T{};
  }
  counts += int64_t{blockIdx.x - tile.index} * sort_radix + threadIdx.x;
  const int64_t in_row = counts[int64_t{tiles.divisor() - 1} * sort_radix];
  const int64_t in_earlier_tiles =
      tile.index > 0 ? counts[int64_t{tile.index - 1} * sort_radix] : 0;
  for (int value = lane; value < sort_radix; value += warp_size) starts[warp][value] = 0;
  __syncwarp();

  // The places past the row's end take the last digit, and so stay past it.
  unsigned places[items];
#pragma unroll
  for (int item = 0, k = first; item < items; ++item, k += warp_size) {
    const unsigned value =
        k < tile.count ? detail::sort_digit(values[item], pass.shift) : sort_radix - 1;
    const unsigned peers = lanes_with_digit(value);
    const auto earlier = static_cast<unsigned>(__popc(peers & ((1U << lane) - 1)));
    places[item] = starts[warp][value] + earlier;
    __syncwarp();
    if (earlier == 0) starts[warp][value] = places[item] + static_cast<unsigned>(__popc(peers));
    __syncwarp();
  }
  __syncthreads();

  unsigned in_tile = 0;
  for (int other = 0; other < warps; ++other) in_tile += starts[other][threadIdx.x];
  unsigned next = gpu::sum_of_earlier_threads(in_tile, tile_totals);
  moves[threadIdx.x] =
      tile.row_start + gpu::sum_of_earlier_threads(in_row, row_totals) + in_earlier_tiles - next;
  for (int other = 0; other < warps; ++other) {
    const unsigned in_warp = starts[other][threadIdx.x];
    starts[other][threadIdx.x] = next;
    next += in_warp;
  }
  __syncthreads();

#pragma unroll
  for (int item = 0, k = first; item < items; ++item, k += warp_size) {
    if (k >= tile.count) break;
    places[item] += starts[warp][detail::sort_digit(values[item], pass.shift)];
    staged.values[places[item]] = values[item];
  }
  __syncthreads();
  unsigned digits[items];
#pragma unroll
  for (int item = 0, k = thread_index(); item < items; ++item, k += sort_radix) {
    if (k >= tile.count) break;
    digits[item] = detail::sort_digit(staged.values[k], pass.shift);
    if (pass.to != nullptr) pass.to[moves[digits[item]] + k] = staged.values[k];
  }
  if (pass.to_order == nullptr) return;

  __syncthreads();
#pragma unroll
  for (int item = 0, k = first; item < items; ++item, k += warp_size) {
    if (k < tile.count) {
      staged.order[places[item]] =
          pass.from_order != nullptr ? __ldg(pass.from_order + start + k) : tile.first + k;
    }
  }
  __syncthreads();
#pragma unroll
  for (int item = 0, k = thread_index(); item < items; ++item, k += sort_radix) {
    if (k < tile.count) pass.to_order[moves[digits[item]] + k] = staged.order[k];
  }
}

template <class T>
void radix_sort_rows(const char* operation, const sort_job<T>& job) {
  const int64_t count = job.rows * job.length;
  const int64_t tiles = divide_up(job.length, sort_tile);
  const int64_t blocks = job.rows * tiles;
  const line_extents digit_lines{job.rows, tiles, sort_radix};
  const auto counts = allocate<int64_t, device>(operation, shape_t<1>{digit_lines.count()}, no_gpu);
  const auto spare =
      allocate<T, device>(operation, shape_t<2>{job.values != nullptr ? 1 : 2, count}, no_gpu);
  const auto spare_order =
      allocate<int64_t, device>(operation, shape_t<1>{job.order != nullptr ? count : 0}, no_gpu);
  T* const values[] = {job.values != nullptr ? job.values : spare.elements.data + count,
                       spare.elements.data};
  int64_t* const orders[] = {job.order, spare_order.elements.data};

  sort_pass<T> pass{job.in, nullptr, nullptr, nullptr, 0};
  for (int64_t remaining = divide_up(job.bits, sort_digit_bits); remaining-- > 0;) {
    pass.to = remaining > 0 ? values[remaining % 2] : job.values;
    pass.to_order = orders[remaining % 2];
    launch_kernel<count_digits_kernel<T>>(blocks, sort_radix, pass, job.length, fast_divisor(tiles),
                                          counts.elements.data);
    gpu::sum_in_place(operation, counts.elements.data, digit_lines);
    launch_kernel<distribute_kernel<T>>(blocks, sort_radix, pass, job.length, fast_divisor(tiles),
                                        static_cast<const int64_t*>(counts.elements.data));
    pass = {pass.to, pass.to_order, nullptr, nullptr, pass.shift + sort_digit_bits};
  }
}

template <class T>
void sort_rows(const char* operation, const sort_job<T>& job) {
  // A merge is one launch, but where long rows keep the whole GPU busy, four digits are faster: on
  // an H100, 0.6 ms against 1.5 for 2^24 floats.
  constexpr int64_t many_rows = 128;
  const bool prefers_digits = job.bits <= 4 * sort_digit_bits && job.rows >= many_rows;
  if (job.length > (prefers_digits ? sort_tile / 2 : sort_tile)) {
    return gpu::radix_sort_rows(operation, job);
  }
  const auto tile_rows = static_cast<int>(sort_tile / job.length);
  launch_kernel<merge_rows_kernel<T>>(divide_up(job.rows, tile_rows), merge_threads, job, tile_rows,
                                      fast_divisor(job.length));
}

}  // namespace weft::detail::gpu
