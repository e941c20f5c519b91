// Calling a functor once for each index below a 31-bit count.
#pragma once

#include <cstdint>

#include <weft/detail/plan/narrow.hpp>
#include <weft/kernels/cuda/driver.cuh>

namespace weft::detail::gpu {

inline constexpr int indices_a_block = tuning::points::calls_a_thread * block_threads;

/// `cub::DeviceFor::Bulk` does the same, but its launch takes a fifth longer and cannot start
/// early.
template <class Traversal>
__global__ void __launch_bounds__(block_threads)
    for_each_kernel(std::uint32_t count, const __grid_constant__ awaiting<Traversal> launched) {
  launched.await();
  const std::uint32_t first = blockIdx.x * indices_a_block + threadIdx.x;
#pragma unroll
  for (std::uint32_t on = 0; on < indices_a_block; on += block_threads) {
    if (first + on < count) launched.traversal(first + on);
  }
}

/// Calls `traversal(i)` for each `i` below `count`, which is from 1 to `launch_limit`.
template <class Traversal>
void launch(int64_t count, const Traversal& traversal) {
  const int64_t blocks = divide_up(count, indices_a_block);
  launch_kernel<for_each_kernel<Traversal>, launch_time::early>(
      blocks, block_threads, static_cast<std::uint32_t>(count),
      awaiting<Traversal>{traversal, starts_early(blocks)});
}

}  // namespace weft::detail::gpu
