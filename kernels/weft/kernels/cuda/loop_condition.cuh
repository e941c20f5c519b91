// The kernel that counts the steps of a graph's loop, and decides whether another follows.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/for_each.cuh>

namespace weft::detail::gpu {

struct loop_decision {
  cudaGraphConditionalHandle condition;
  const bool* is_done;
  std::int64_t* steps;
  std::int64_t at_most;
  bool is_first;

  __device__ void operator()(std::uint32_t) const {
    const bool stops = *is_done;
    const std::int64_t taken = is_first ? 0 : *steps + 1;
    *steps = taken;
    cudaGraphSetConditional(condition, !stops && taken < at_most ? 1 : 0);
  }
};

}  // namespace weft::detail::gpu
