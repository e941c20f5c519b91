// Calling a functor once for each of a 64-bit count of positions.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/detail/plan/device_tiles.hpp>
#include <weft/kernels/cuda/driver.cuh>

namespace weft::detail::gpu {

/// A grid constant, unlike CUB's copy of a functor, can be indexed at run time where it lies.
template <class Step>
__global__ void each_position_kernel(int64_t count, const __grid_constant__ Step step) {
  const int64_t threads = int64_t{gridDim.x} * block_threads;
  for (int64_t at = int64_t{blockIdx.x} * block_threads + threadIdx.x; at < count; at += threads) {
    step(at);
  }
}

template <class Step>
void each_position(int64_t count, const Step& step) {
  // Enough to fill any GPU several times over. Starting a block for so little work costs more.
  constexpr int64_t most_blocks = 1 << 14;
  if (count == 0) return;
  launch_kernel<each_position_kernel<Step>>(std::min(divide_up(count, block_threads), most_blocks),
                                            block_threads, count, step);
}

}  // namespace weft::detail::gpu
